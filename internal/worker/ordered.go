package worker

import (
	"fmt"
	"runtime/debug"
)

// Ordered runs jobs on all cores and hands their results on in the order in which they were
// submitted. It is used from one goroutine, and results are handed on in that goroutine.
type Ordered[T any] struct {
	handle  func(T) error
	pending []chan outcome[T]
}

type outcome[T any] struct {
	value T
	err   error
}

// NewOrdered returns a queue whose results go to handle. Defer Abandon.
func NewOrdered[T any](handle func(T) error) *Ordered[T] { return &Ordered[T]{handle: handle} }

// Submit starts a job, after handling earlier results until few enough are outstanding.
func (o *Ordered[T]) Submit(job func() (T, error)) error {
	for len(o.pending) >= mostJobs() {
		if err := o.next(); err != nil {
			return err
		}
	}
	result := make(chan outcome[T], 1)
	o.pending = append(o.pending, result)
	go func() {
		var out outcome[T]
		defer func() { result <- out }()
		defer Recover(&out.err)
		out.value, out.err = job()
	}()
	return nil
}

// Finish handles every outstanding result.
func (o *Ordered[T]) Finish() error {
	for len(o.pending) > 0 {
		if err := o.next(); err != nil {
			return err
		}
	}
	return nil
}

// Abandon waits for outstanding jobs and drops their results.
func (o *Ordered[T]) Abandon() {
	for _, result := range o.pending {
		<-result
	}
	o.pending = nil
}

func (o *Ordered[T]) next() error {
	out := <-o.pending[0]
	o.pending = o.pending[1:]
	if out.err != nil {
		return out.err
	}
	return o.handle(out.value)
}

// Recover, when deferred, turns a panic into an error, so that a bug met by one table does not
// stop the others.
func Recover(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("internal error: %v\n%s", cause, debug.Stack())
	}
}
