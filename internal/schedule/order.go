package schedule

import (
	"context"
	"sync"
	"time"
)

// wish is what this process was told about a job.
type wish struct {
	run    func(context.Context) error
	timing timing
	since  time.Time // when it was told of timing
	// unsaid holds until the record has shown timing. After that, a record that differs is more
	// likely to be news which has not reached this process yet.
	unsaid  bool
	changes int // of timing, while unsaid
	away    bool
}

// applyTo puts a new timing into rec, and writes off the slots before it. A record that has the
// timing already keeps its slots, unless the timing changed and changed back unrecorded.
func (w wish) applyTo(rec record) record {
	if w.unsaid && (rec.timing != w.timing || w.changes > 1) {
		rec.timing, rec.Through, rec.Retry = w.timing, later(rec.Through, w.since), time.Time{}
	}
	return rec
}

// order passes a wish from Set to the job's runner.
type order struct {
	changed chan struct{}
	mu      sync.Mutex
	wish    wish
}

func newOrder(job Job) *order {
	w := wish{run: job.Run, timing: timingOf(job.Schedule), since: time.Now().UTC(), unsaid: true, away: job.Away}
	return &order{changed: make(chan struct{}, 1), wish: w}
}

func (o *order) get() wish {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.wish
}

func (o *order) update(job Job) {
	o.mu.Lock()
	defer o.mu.Unlock()
	was := o.wish
	o.wish.run, o.wish.away = job.Run, job.Away
	if t := timingOf(job.Schedule); t != was.timing {
		o.wish = wish{job.Run, t, time.Now().UTC(), true, was.changes + 1, job.Away}
	}
	if job.Away {
		o.wish.changes = min(o.wish.changes, 1) // another process records each
	}
	if o.wish.timing != was.timing || o.wish.away != was.away {
		select {
		case o.changed <- struct{}{}:
		default:
		}
	}
}

// said notes that the record shows w. Changes that came after w remain to be stored.
func (o *order) said(w wish) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.wish.changes -= w.changes
	o.wish.unsaid = o.wish.changes > 0
}

// repeat has the wish stored again.
func (o *order) repeat() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.wish.unsaid = true
}
