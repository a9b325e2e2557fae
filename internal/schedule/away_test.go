package schedule

import (
	"testing"
	"time"
)

func away(job Job) Job {
	job.Away = true
	return job
}

func TestJobsThatAreAway(t *testing.T) {
	simulate(t, "cost the store nothing, and go on from the record when they come here", func(w *world) {
		home, standby := w.start(w.job("@hourly")), w.start(away(w.job("@hourly")))
		pass(90 * time.Minute)
		if calls := standby.calls.Load(); calls > 0 {
			w.Errorf("the other process made %d calls", calls)
		}
		home.set(away(w.job("@hourly")))
		pass(time.Hour)
		standby.set(w.job("@hourly"))
		pass(time.Hour)
		w.expect("01:00 02:30 03:00")
	})
	simulate(t, "finish the run that is under way", func(w *world) {
		w.work = firstTakes(10 * time.Minute)
		p := w.start(w.job("@hourly"))
		pass(time.Hour)
		p.set(away(w.job("@hourly")))
		w.start(w.job("@hourly"))
		pass(30 * time.Minute)
		if last := w.status(p).Last; last.Error != "" || last.Finished.Sub(last.Started) != 10*time.Minute {
			w.Errorf("the run was %+v", last)
		}
		w.expect("01:00")
	})
}
