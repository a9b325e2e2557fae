// Package worker has the two shapes of concurrency that Sluice uses: a loop that catches up when
// woken, and parallel work whose results stay in order.
package worker

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"
)

// ErrStopped is what Sync returns when the loop was stopped first.
var ErrStopped = errors.New("sluice is shutting down")

const (
	firstRetry = 50 * time.Millisecond
	lastRetry  = 5 * time.Second
)

// Patience is how long a caller waits for work that keeps failing.
const Patience = 30 * time.Second

// Loop runs a pass whenever it has been woken, one at a time. A pass that fails is tried again. It has
// a goroutine only while it has work.
type Loop struct {
	ctx     context.Context
	cancel  context.CancelFunc
	pass    func(context.Context) error
	options Options
	wake    chan struct{}
	hurry   chan struct{}
	active  sync.WaitGroup

	mu      sync.Mutex
	running bool
	waiting []waiter
	err     error
	// woken is the time of the first wake that no pass has taken up, and owed that of the first
	// for which none has succeeded.
	woken, owed time.Time
}

// Options are for the passes that nobody is waiting for. Either may be nil.
type Options struct {
	// Pace says how long to put one off.
	Pace func() time.Duration
	// Here says whether they are this process's work.
	Here func() bool
}

type waiter struct {
	since  time.Time
	result chan error
}

// New returns a loop that has yet to be woken.
func New(ctx context.Context, pass func(context.Context) error, options Options) *Loop {
	l := &Loop{pass: pass, options: options, wake: make(chan struct{}, 1), hurry: make(chan struct{}, 1)}
	l.ctx, l.cancel = context.WithCancel(ctx)
	return l
}

// Wake makes sure that a pass starts after this call, unless that is another process's work.
func (l *Loop) Wake() {
	if l.options.Here != nil && !l.options.Here() {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.woken.IsZero() {
		l.woken = time.Now()
	}
	l.rouse(l.wake)
}

// rouse needs mu held.
func (l *Loop) rouse(why chan struct{}) {
	if signal(why); !l.running && l.ctx.Err() == nil {
		l.running = true
		l.active.Go(l.run)
	}
}

// Sync waits until a pass that started after this call has succeeded. If passes keep failing for
// longer than Patience, it returns the latest error.
func (l *Loop) Sync(ctx context.Context) error {
	w := waiter{time.Now(), make(chan error, 1)}
	l.mu.Lock()
	l.waiting = append(l.waiting, w)
	l.rouse(l.hurry)
	l.mu.Unlock()
	select {
	case err := <-w.result:
		return err
	case <-l.ctx.Done():
		return ErrStopped
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Err returns why the latest pass failed, or nil.
func (l *Loop) Err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.err
}

// Lag returns how long the oldest wake has been waiting for a pass to succeed.
func (l *Loop) Lag() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	if since := cmp.Or(l.owed, l.woken); !since.IsZero() {
		return time.Since(since)
	}
	return 0
}

// Stop cancels the pass that is running and waits for it.
func (l *Loop) Stop() {
	l.mu.Lock()
	l.cancel()
	l.mu.Unlock()
	l.active.Wait()
}

func (l *Loop) run() {
	for l.due() {
		if l.options.Pace != nil && len(l.hurry) == 0 {
			l.pause(l.ctx, l.options.Pace())
		}
		for delay := firstRetry; l.ctx.Err() == nil && l.once(l.ctx) != nil; delay = min(2*delay, lastRetry) {
			l.pause(l.ctx, delay)
		}
	}
}

func (l *Loop) due() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.running = len(l.wake)+len(l.hurry) > 0 && l.ctx.Err() == nil
	return l.running
}

func (l *Loop) once(ctx context.Context) error {
	l.mu.Lock()
	served := len(l.waiting)
	drain(l.wake)
	drain(l.hurry)
	l.owed, l.woken = cmp.Or(l.owed, l.woken), time.Time{}
	l.mu.Unlock()

	err := l.pass(ctx)

	l.mu.Lock()
	defer l.mu.Unlock()
	if err == nil {
		l.owed = time.Time{}
	}
	for l.err = err; served > 0 && (err == nil || ctx.Err() == nil && time.Since(l.waiting[0].since) > Patience); served-- {
		l.waiting[0].result <- err
		l.waiting = l.waiting[1:]
	}
	return err
}

func (l *Loop) pause(ctx context.Context, d time.Duration) {
	if d <= 0 {
		return
	}
	select {
	case <-ctx.Done():
	case <-l.hurry:
	case <-time.After(d):
	}
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func drain(c chan struct{}) {
	select {
	case <-c:
	default:
	}
}
