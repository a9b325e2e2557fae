package schedule

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestSlots(t *testing.T) {
	for day, want := range map[string]string{"2000-03-25": "01:30 01:00 00:30", "2000-10-28": "00:30 00:30 01:30"} {
		simulate(t, "three processes in Berlin from "+day, func(w *world) {
			from, _ := time.Parse(time.DateOnly, day)
			pass(time.Until(from))
			job := w.job("30 2 * * *")
			job.Schedule.Timezone = "Europe/Berlin"
			for range 3 {
				w.start(job)
			}
			pass(72 * time.Hour)
			w.expect(want)
		})
	}
	for up, want := range map[time.Duration]string{0: "00:20 01:00", time.Hour: "01:00 01:20 02:00"} {
		simulate(t, fmt.Sprint("a day of downtime after ", up), func(w *world) {
			p := w.start()
			p.Set([]Job{w.job("@hourly")})
			if up > 0 {
				pass(up)
			}
			p.Stop()
			pass(24*time.Hour + 20*time.Minute)
			for range 3 {
				w.start(w.job("@hourly"))
			}
			pass(time.Hour)
			w.expect(want)
		})
	}
	simulate(t, "slots during a long run collapse", func(w *world) {
		w.work = firstTakes(210 * time.Minute)
		w.start(w.job("@hourly"))
		w.start(w.job("@hourly"))
		pass(5 * time.Hour)
		w.expect("01:00 04:30 05:00")
	})
	simulate(t, "objects stay few", func(w *world) {
		for range 3 {
			w.start(w.job("@every 1s"))
		}
		pass(200 * time.Second)
		if keys, _ := w.memory.List(w.Context(), ""); len(keys) > 5 || len(w.runs()) != 200 {
			w.Errorf("%d runs left %v", len(w.runs()), keys)
		}
	})
	simulate(t, "idle jobs leave the store alone", func(w *world) {
		jobs := make([]Job, 1000)
		for i := range jobs {
			jobs[i] = w.job("@hourly")
			jobs[i].Folder = fmt.Sprintf("jobs/%d/", i)
		}
		p := w.start(jobs...)
		p.calls.Store(0)
		p.set(jobs...)
		pass(59 * time.Minute)
		if p.Stop(); p.calls.Load() != 0 {
			w.Errorf("%d calls", p.calls.Load())
		}
	})
}

func TestSet(t *testing.T) {
	simulate(t, "a change or a resume does not catch up", func(w *world) {
		p := w.start(w.job("@daily"))
		pass(150 * time.Minute)
		p.set(w.job("@hourly"))
		pass(time.Hour)
		p.set(paused(w.job("@hourly")))
		pass(3 * time.Hour)
		p.set(w.job("@hourly"))
		pass(time.Hour)
		w.expect("03:00 07:00")
	})
	simulate(t, "a pause that the store never saw", func(w *world) {
		p := w.start(w.job("@hourly"))
		p.cutOff()
		p.set(paused(w.job("@hourly")))
		pass(90 * time.Minute)
		p.set(w.job("@hourly"))
		p.reconnect()
		pass(time.Hour)
		w.expect("02:00")
	})
	simulate(t, "a run outlives changes, and the next takes the new function", func(w *world) {
		w.work = firstTakes(150 * time.Minute)
		job := w.job("@hourly")
		p := w.start(job)
		pass(70 * time.Minute)
		p.set(paused(job))
		pass(2 * time.Hour)
		p.set(job)
		pass(30 * time.Minute)
		if last := w.status(p).Last; last.Error != "" || last.Finished.Sub(last.Started) != 150*time.Minute {
			w.Errorf("got %+v", last)
		}
		job.Schedule.Spec.Line, job.Run = 7, func(context.Context) error { return errors.New("new") }
		p.set(job)
		pass(20 * time.Minute)
		if w.expect("01:00"); w.status(p).Last.Error != "new" {
			w.Error("the new function did not run")
		}
	})
	simulate(t, "a removed job is cancelled, and comes back as new", func(w *world) {
		w.work = firstTakes(time.Hour)
		p := w.start(w.job("@hourly"))
		pass(70 * time.Minute)
		if p.set(); w.busy.Load() || !w.status(p).Next.IsZero() {
			w.Error("the job goes on")
		}
		pass(2 * time.Hour)
		p.set(w.job("@hourly"))
		pass(time.Hour)
		w.expect("01:00 04:00")
	})
	simulate(t, "a process that hears late of a pause does not run", func(w *world) {
		p, late := w.start(w.job("@hourly")), w.start(w.job("@hourly"))
		p.set(paused(w.job("@hourly")))
		pass(62 * time.Minute)
		late.set(paused(w.job("@hourly")))
		pass(2 * time.Hour)
		w.expect("")
	})
	simulate(t, "a process that was out of date leaves no lasting mark", func(w *world) {
		w.start(w.job("@hourly"))
		w.start(w.job("@yearly")).Stop()
		pass(2 * time.Hour)
		w.expect("01:05 02:00")
	})
}

func TestFailures(t *testing.T) {
	simulate(t, "retries back off until the next slot", func(w *world) {
		w.work = func(_ context.Context, nth int) error {
			if nth > 12 {
				return nil
			}
			return errors.New("private" + strings.Repeat("é", 5000))
		}
		p := w.start(w.job("@hourly"))
		w.start(w.job("@hourly"))
		pass(time.Hour)
		if got := w.status(p); time.Until(got.Next) != firstRetry || len(got.Last.Error) > maxError+3 || got.Last.Error == "" {
			w.Errorf("got %v, %+v", got.Next, got.Last)
		}
		pass(90 * time.Minute)
		w.expect("01:00 01:00:05 01:00:15 01:00:35 01:01:15 01:02:35 01:05:15 01:10:35 01:21:15 01:36:15 01:51:15 02:00 02:00:05")
		if logged := fmt.Sprint(w.logged.All()); strings.Contains(logged, "private") || w.logged.Len() != 12 {
			w.Errorf("logged %s", logged)
		}
	})
	simulate(t, "a panic is a failure", func(w *world) {
		w.work = func(context.Context, int) error { panic("oops") }
		p := w.start(w.job("@hourly"))
		pass(time.Hour + firstRetry)
		if w.expect("01:00 01:00:05"); !strings.Contains(w.status(p).Last.Error, "oops") {
			w.Errorf("got %+v", w.status(p).Last)
		}
	})
}

func TestStatus(t *testing.T) {
	simulate(t, "from a process without the job", func(w *world) {
		w.work = firstTakes(time.Minute)
		reader := w.start()
		if got := w.status(reader); got != (Status{}) {
			w.Errorf("unknown: got %+v", got)
		}
		p := w.start()
		p.Set([]Job{w.job("@hourly")})
		if got := w.status(p); got.Last != nil || time.Until(got.Next) != time.Hour {
			w.Errorf("new: got %+v", got)
		}
		pass(time.Hour)
		if got := w.status(reader); time.Since(got.Last.Started) != 0 || !got.Last.Finished.IsZero() || time.Until(got.Next) != time.Hour {
			w.Errorf("running: got %v, %+v", got.Next, got.Last)
		}
		pass(time.Minute)
		p.set(paused(w.job("@hourly")))
		if got := w.status(reader); time.Since(got.Last.Finished) != 0 || !got.Next.IsZero() {
			w.Errorf("paused: got %v, %+v", got.Next, got.Last)
		}
	})
}
