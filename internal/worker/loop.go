// Package worker has the two shapes of concurrency that Sluice uses: a loop that catches up when
// woken, and parallel work whose results stay in order.
package worker

import (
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
	patience   = 30 * time.Second
)

// Loop runs a pass whenever it has been woken, one at a time. A pass that fails is tried again.
type Loop struct {
	pass   func(context.Context) error
	wake   chan struct{}
	hurry  chan struct{}
	cancel context.CancelFunc
	done   chan struct{}

	mu      sync.Mutex
	waiting []waiter
	err     error
}

type waiter struct {
	since  time.Time
	result chan error
}

// Start runs the first pass at once. If pace is not nil, it says how long to put off each pass
// that nobody is waiting for.
func Start(ctx context.Context, pass func(context.Context) error, pace func() time.Duration) *Loop {
	ctx, cancel := context.WithCancel(ctx)
	l := &Loop{pass: pass, cancel: cancel, wake: make(chan struct{}, 1), hurry: make(chan struct{}, 1), done: make(chan struct{})}
	l.Wake()
	go l.run(ctx, pace)
	return l
}

// Wake makes sure that a pass starts after this call.
func (l *Loop) Wake() { signal(l.wake) }

// Sync waits until a pass that started after this call has succeeded. If passes keep failing for
// longer than patience, it returns the latest error.
func (l *Loop) Sync(ctx context.Context) error {
	w := waiter{time.Now(), make(chan error, 1)}
	l.mu.Lock()
	l.waiting = append(l.waiting, w)
	signal(l.hurry)
	l.mu.Unlock()
	select {
	case err := <-w.result:
		return err
	case <-l.done:
		select {
		case err := <-w.result:
			return err
		default:
			return ErrStopped
		}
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

// Stop cancels the pass that is running and waits for it.
func (l *Loop) Stop() {
	l.cancel()
	<-l.done
}

func (l *Loop) run(ctx context.Context, pace func() time.Duration) {
	defer close(l.done)
	for {
		select {
		case <-ctx.Done():
			return
		case <-l.hurry:
		case <-l.wake:
			if pace != nil {
				l.pause(ctx, pace())
			}
		}
		for delay := firstRetry; ctx.Err() == nil && l.once(ctx) != nil; delay = min(2*delay, lastRetry) {
			l.pause(ctx, delay)
		}
	}
}

func (l *Loop) once(ctx context.Context) error {
	l.mu.Lock()
	served := len(l.waiting)
	drain(l.wake)
	drain(l.hurry)
	l.mu.Unlock()

	err := l.pass(ctx)

	l.mu.Lock()
	defer l.mu.Unlock()
	for l.err = err; served > 0 && (err == nil || ctx.Err() == nil && time.Since(l.waiting[0].since) > patience); served-- {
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
