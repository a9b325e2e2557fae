package schedule

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"go.uber.org/zap"
)

const (
	stepLimit    = 30 * time.Second
	partingLimit = 5 * time.Second
	// nap bounds each sleep. Timers do not follow the wall clock when it jumps, or a laptop sleeps.
	nap = 30 * time.Second
)

var errRemoved = errors.New("the job was removed")

// runner looks after one job in one process. The fields after done belong to its goroutine.
type runner struct {
	ctx     context.Context // ends when the job is removed or the scheduler stops
	cancel  context.CancelCauseFunc
	id      string
	gone    func(process string) bool
	journal journal
	order   *order
	log     *zap.Logger
	done    chan struct{}

	attempt *attempt // until its outcome is stored
	running bool
	asked   sighting  // the latest beat that it proposed; zero if it holds no claim
	watched sighting  // the latest beat of another's run
	differs time.Time // since when the record has had another timing
}

type sighting struct {
	beat int64
	at   time.Time
}

func newRunner(ctx context.Context, j journal, job Job, process Process, log *zap.Logger) *runner {
	ctx, cancel := context.WithCancelCause(ctx)
	return &runner{
		ctx: ctx, cancel: cancel, id: process.Name + " " + rand.Text(), gone: process.Gone, journal: j, order: newOrder(job),
		log: log.With(zap.String("job", job.Folder)), done: make(chan struct{}),
	}
}

// loop outlasts a cancelled run, and renews its claim until the run has returned.
func (r *runner) loop() {
	defer close(r.done)
	for failures := 0; r.ctx.Err() == nil || r.running; {
		leaving := r.ctx.Err() != nil
		if r.away() {
			r.sleep(time.Time{}, leaving)
			continue
		}
		wake, err := r.step()
		if err == nil {
			failures = 0
		} else {
			if failures == 0 && r.ctx.Err() == nil {
				r.log.Warn("cannot reach a job's schedule in the store; will keep trying", zap.Error(err))
			}
			// Others are probably cut off too, so their silence meanwhile says nothing.
			r.watched, r.differs = sighting{}, time.Time{}
			wake = time.Now().Add(backoff(time.Second, renewEvery, failures))
			failures++
		}
		r.sleep(wake, leaving)
	}
	if r.asked.beat != 0 || r.order.get().unsaid && !r.away() || r.removed() {
		if _, err := r.step(); err != nil {
			r.log.Warn("cannot store a job's last state", zap.Error(err))
		}
	}
}

func (r *runner) away() bool { return r.order.get().away && !r.running && r.asked.beat == 0 }

func (r *runner) removed() bool { return errors.Is(context.Cause(r.ctx), errRemoved) }

// step changes the record until nothing is left to change, and returns when to look again.
func (r *runner) step() (time.Time, error) {
	parent, limit := r.ctx, stepLimit
	if parent.Err() != nil {
		parent, limit = context.WithoutCancel(parent), partingLimit
	}
	ctx, cancel := context.WithTimeout(parent, limit)
	defer cancel()
	for ctx.Err() == nil {
		rec, versions, err := r.journal.Load(ctx)
		if err != nil {
			return time.Time{}, err
		}
		next, wake := r.decide(rec, time.Now())
		if next == rec {
			return wake, nil
		}
		if err := r.journal.Propose(ctx, next, versions); err != nil {
			return time.Time{}, err
		}
	}
	return time.Time{}, ctx.Err()
}

// sleep waits until wake, if that is not zero, or until something happens in this process.
func (r *runner) sleep(wake time.Time, leaving bool) {
	var stopped, finished <-chan struct{}
	if !leaving {
		stopped = r.ctx.Done()
	}
	if r.running {
		finished = r.attempt.done
	}
	for {
		var alarm <-chan time.Time
		if !wake.IsZero() {
			alarm = time.After(min(time.Until(wake), nap))
		}
		select {
		case <-alarm:
			if time.Until(wake) > 0 {
				continue
			}
		case <-finished:
			r.running = false
		case <-r.order.changed:
		case <-stopped:
		}
		return
	}
}
