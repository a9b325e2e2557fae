package deliver

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"sluice/internal/store"
	"sluice/internal/table"
	"sluice/internal/worker"
)

const (
	firstRetry = 100 * time.Millisecond
	lastRetry  = time.Minute
	// lookEvery is how often a courier that another process has claimed looks again.
	lookEvery = time.Second
)

// Route is what a courier delivers, and where to.
type Route interface {
	// Deliver brings the destination from the shift's position to the table's head.
	Deliver(ctx context.Context, s *Shift) error
}

// Order is what a courier is to do.
type Order struct {
	Table *table.Table
	Name  string // the table's
	// Folder keeps the position, and Process is the same whenever this process is started.
	Folder, Process string
	Start           Position
	Route           Route
	// Follow says that it delivers each change without being asked, with a rest between two deliveries
	// if Rest is set.
	Follow, Rest bool
	// Here, if set, says whether following is this process's work. Wake must be called when it becomes so.
	Here func() bool
	// Columns says that a change to the columns alone is delivered too.
	Columns bool
	// One that follows also delivers when nothing is new: at its start with Recheck, and at each tick of Patrol.
	Recheck bool
	Patrol  time.Duration
	// Failed is told when delivery begins to fail, and of nil when it works again.
	Failed func(error)
}

// latest returns the last version that is to be delivered.
func (o *Order) latest(head *table.State) int64 {
	if o.Columns {
		return max(head.Changed, head.LaidOut)
	}
	return head.Changed
}

// Courier serves one subscription or export. Any number of processes may have one for it: one at a
// time has the claim. It takes no lock that other work needs, so one that is stuck holds up none.
type Courier struct {
	Order
	journal store.Journal[record]
	wake    chan struct{}
	asked   chan chan error
	stop    func()
	stopped chan struct{}
	// delivered is a version that the destination is known to have. It belongs to serve.
	delivered int64

	mu        sync.Mutex
	interrupt func()
	owedSince time.Time // zero while it has nothing to deliver
	failing   bool
}

// Start starts a courier.
func Start(ctx context.Context, order Order) *Courier {
	c := &Courier{
		Order: order, journal: store.Journal[record]{Store: order.Table.Store(), Folder: order.Folder},
		wake: make(chan struct{}, 1), asked: make(chan chan error), delivered: -1, interrupt: func() {},
	}
	ctx, cancel := context.WithCancel(ctx)
	stopped := make(chan struct{})
	c.stop = func() {
		cancel()
		<-stopped
	}
	go func() {
		defer close(stopped)
		c.serve(ctx)
	}()
	c.stopped = stopped
	return c
}

// Stop ends the delivery under way, which is made again later.
func (c *Courier) Stop() { c.stop() }

// Wake has the courier look at the store, where another process may have moved the position.
func (c *Courier) Wake() {
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

// Run delivers now, even if the courier does not follow, and returns why it could not.
func (c *Courier) Run(ctx context.Context) error {
	result := make(chan error, 1)
	for asked := c.asked; ; asked = nil {
		select {
		case asked <- result:
		case err := <-result:
			return err
		case <-c.stopped:
			return worker.ErrStopped
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (c *Courier) serve(ctx context.Context) {
	var pause <-chan time.Time // while it is set, changes wait
	var waiting []chan error
	recheck, patrol := c.Recheck, time.Tick(c.Patrol)
	for failures := 0; ctx.Err() == nil; {
		select {
		case result := <-c.asked: // on a busy table, the wait below may never come
			waiting, pause = append(waiting, result), nil
		default:
		}
		head, changed := c.Table.Watch()
		owed := c.Follow && (c.Here == nil || c.Here()) && (recheck || c.latest(head) > c.delivered)
		if c.noteOwed(owed); pause != nil || waiting == nil && !owed {
			select {
			case <-ctx.Done():
			case <-changed:
			case <-c.wake:
				c.delivered = -1
			case <-patrol:
				recheck = true
			case <-pause:
				pause = nil
			case result := <-c.asked:
				waiting, pause = append(waiting, result), nil
			}
			continue
		}
		began := time.Now()
		err := c.shift(ctx, waiting != nil || recheck)
		recheck = recheck && err != nil
		c.noteShift(began, err)
		switch {
		case errors.Is(err, errClaimed):
			pause = time.After(lookEvery)
			continue
		case errors.Is(err, errMoved) || ctx.Err() != nil:
			continue
		case err != nil:
			failures++
			pause = time.After(retryDelay(err, failures))
		case c.Rest:
			failures, pause = 0, time.After(max(time.Second, time.Since(began)))
		default:
			failures = 0
		}
		if progressed, ok := errors.AsType[*afterProgress](err); ok {
			failures, pause = 1, time.After(retryDelay(progressed, 1))
		}
		for _, result := range waiting {
			result <- err
		}
		waiting = nil
	}
}

// afterProgress is a failure that came after something had been delivered.
type afterProgress struct{ error }

func (e *afterProgress) Unwrap() error { return e.error }

// Failure is why a destination did not take a delivery. It has no secret.
type Failure struct {
	Cause string
	// RetryAfter is how long the destination asked to be left alone.
	RetryAfter time.Duration
}

func (f *Failure) Error() string { return f.Cause }

func retryDelay(err error, failures int) time.Duration {
	delay := min(firstRetry<<min(failures-1, 20), lastRetry)
	if f, ok := errors.AsType[*Failure](err); ok {
		delay = max(delay, min(f.RetryAfter, time.Hour))
	}
	return delay
}

// shift takes the claim and delivers, unless there is nothing new and nobody has asked for it again.
func (c *Courier) shift(ctx context.Context, again bool) (err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	c.mu.Lock()
	c.interrupt = func() { cancel(errMoved) }
	c.mu.Unlock()
	if err := c.Table.Open(ctx); err != nil {
		return err
	}
	s, err := c.claim(ctx, again)
	if s == nil {
		return err
	}
	before := s.record
	end := s.renew(ctx, cancel)
	func() {
		defer worker.Recover(&err)
		err = c.Route.Deliver(ctx, s)
	}()
	if end(); ctx.Err() != nil {
		if errors.Is(context.Cause(ctx), context.Canceled) {
			s.leave(ctx)
		}
		return context.Cause(ctx)
	} else if errors.Is(err, errMoved) {
		return err
	}
	if s.Error = ""; err != nil {
		s.Error = strings.ToValidUTF8(err.Error()[:min(len(err.Error()), 1000)], "")
	}
	if (s.Error == "") != (before.Error == "") {
		c.Failed(err)
	}
	if saved := s.save(ctx); err == nil {
		return saved
	} else if s.Position != before.Position {
		return &afterProgress{err}
	}
	return err
}

// Rewind moves the position, so that what follows is delivered again under new ids.
func (c *Courier) Rewind(ctx context.Context, to Position) error {
	_, err := c.update(ctx, func(r *record) error {
		to.Round = r.Round + 1
		r.Position, r.Owner, r.Error = to, "", ""
		return nil
	})
	c.mu.Lock()
	c.interrupt()
	c.mu.Unlock()
	c.Wake()
	return err
}
