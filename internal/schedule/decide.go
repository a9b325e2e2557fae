package schedule

import (
	"strings"
	"time"
)

// Each process measures these on its own monotonic clock, so they hold however the clocks differ.
const (
	renewEvery = 10 * time.Second
	// An owner that cannot renew cancels its run after giveUpAfter, well before others take over.
	giveUpAfter   = 40 * time.Second
	takeOverAfter = 55 * time.Second
	watchEvery    = 5 * time.Second
	// newsDelay is how long a process waits to be told of a timing that another has stored. After
	// that it takes the other to have been out of date, and stores its own again.
	newsDelay = 5 * time.Minute
)

// decide returns the record to propose. If that is rec itself, it also says when to look again;
// the zero time is never.
func (r *runner) decide(rec record, now time.Time) (record, time.Time) {
	w := r.order.get()
	if !r.removed() {
		if next := w.applyTo(rec); next != rec {
			return next, now
		}
		r.order.said(w)
	}
	if rec.timing == w.timing {
		r.differs = time.Time{}
	}
	if rec.Owner == r.id {
		return r.hold(rec, w, now)
	}
	if r.running {
		r.attempt.cancel() // it was taken over
		return rec, time.Time{}
	}
	r.attempt, r.asked = nil, sighting{}

	switch due := rec.due(); {
	case r.ctx.Err() != nil:
		if r.removed() && (rec.timing == w.timing || w.unsaid) {
			rec.timing = timing{} // or else, should the job come back, this would look like downtime
		}
		return rec, now
	case w.away:
		return rec, time.Time{}
	case rec.Owner != "":
		return r.watch(rec, now)
	case rec.timing != w.timing:
		return rec, r.awaitNews(now)
	case due.IsZero() || due.After(now):
		return rec, due
	}
	return r.ask(rec.claimed(r.id, now), now)
}

func (r *runner) ask(rec record, now time.Time) (record, time.Time) {
	r.asked = sighting{rec.Beat, now}
	return rec, now
}

// hold takes a claim of this runner's through starting, renewing and ending.
func (r *runner) hold(rec record, w wish, now time.Time) (record, time.Time) {
	confirmed := rec.Beat == r.asked.beat
	// The wall clock counts too, since the other may stand still while a laptop sleeps.
	age := max(now.Sub(r.asked.at), now.Round(0).Sub(r.asked.at))
	switch {
	case r.running:
		if confirmed {
			r.attempt.fence.Reset(giveUpAfter - now.Sub(r.asked.at))
		}
		if !confirmed || age >= renewEvery {
			rec.Beat++
			return r.ask(rec, now)
		}
	case r.attempt != nil:
		return rec.ended(r.attempt.finished, r.attempt.err), now
	case r.ctx.Err() != nil || rec.Paused || rec.timing != w.timing:
		return rec.ended(now, errInterrupted), now
	case !confirmed || age > giveUpAfter/2:
		return r.ask(rec.claimed(r.id, now), now) // rec may be stale by now: make sure before starting
	default:
		r.attempt, r.running = startAttempt(r.ctx, w.run, r.asked.at.Add(giveUpAfter), r.log), true
	}
	return rec, r.asked.at.Add(renewEvery)
}

// watch ends another's run once its process is gone, or its claim has stood still for too long.
func (r *runner) watch(rec record, now time.Time) (record, time.Time) {
	if r.watched.beat != rec.Beat {
		r.watched = sighting{rec.Beat, now}
	}
	if process, _, _ := strings.Cut(rec.Owner, " "); now.Sub(r.watched.at) >= takeOverAfter || r.gone != nil && r.gone(process) {
		return rec.ended(now, errInterrupted), now
	}
	return rec, now.Add(watchEvery)
}

func (r *runner) awaitNews(now time.Time) time.Time {
	if r.differs.IsZero() {
		r.differs = now
	}
	if now.Sub(r.differs) >= newsDelay {
		r.order.repeat()
		return now
	}
	return now.Add(watchEvery)
}
