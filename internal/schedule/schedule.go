// Package schedule runs jobs at their slots, once, in any one of the processes that share a store.
//
// A job's whole state is one record in the store. Every process that does not leave the job to
// another wakes at its slots, and the one that gets its name into the record runs it. That process renews the record
// while the others watch. A run that was cut short is done again, so jobs must be safe to repeat.
package schedule

import (
	"context"
	"fmt"
	"sync"
	"time"

	"go.uber.org/zap"

	"sluice/config"
	"sluice/internal/store"
)

// Job is work to do on a schedule.
type Job struct {
	Folder   string // a prefix in the store, ending in "/", that is the job's own
	Schedule config.Schedule
	// Away leaves the job to another process. A run that is under way ends first.
	Away bool
	// Run must return soon after its context ends: another process may be about to take over.
	Run func(context.Context) error
}

// Status is a job's latest run, if it has had one, and when the next is due.
type Status struct {
	Last *Run
	Next time.Time // a slot or a retry, and never in the past; zero while paused
}

// Run is one attempt at a job.
type Run struct {
	Started  time.Time `json:"started"`
	Finished time.Time `json:"finished,omitzero"` // zero while it runs
	Error    string    `json:"error,omitempty"`
}

// Scheduler runs this process's share of the jobs. It is safe for concurrent use.
type Scheduler struct {
	ctx     context.Context
	cancel  context.CancelFunc
	store   store.Store
	process Process
	log     *zap.Logger
	working sync.WaitGroup

	mu      sync.Mutex
	runners map[string]*runner // by folder; one whose job was removed stays until it has wound up
}

// Process is the one that a scheduler runs in.
type Process struct {
	Name string // with no space
	// Gone, if set, reports whether another is known to have ended. Its runs are then taken over at once.
	Gone func(name string) bool
}

// Start returns a scheduler that has no jobs yet.
func Start(ctx context.Context, s store.Store, process Process, log *zap.Logger) *Scheduler {
	ctx, cancel := context.WithCancel(ctx)
	return &Scheduler{ctx: ctx, cancel: cancel, store: s, process: process, log: log, runners: map[string]*runner{}}
}

// Set replaces the set of jobs, without waiting for the store. A job that is left out has its run
// cancelled, and counts as new if it comes back. Every process should be given the same jobs.
func (s *Scheduler) Set(jobs []Job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return
	}
	kept := make(map[string]bool, len(jobs))
	for _, job := range jobs {
		kept[job.Folder] = true
		if r := s.runners[job.Folder]; r != nil && r.ctx.Err() == nil {
			r.order.update(job)
		} else {
			s.add(job, r)
		}
	}
	for folder, r := range s.runners {
		if !kept[folder] {
			r.cancel(errRemoved)
		}
	}
}

func (s *Scheduler) add(job Job, previous *runner) {
	r := newRunner(s.ctx, journal{Store: s.store, Folder: job.Folder}, job, s.process, s.log)
	s.runners[job.Folder] = r
	s.working.Go(func() {
		if previous != nil {
			<-previous.done
		}
		r.loop()
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.runners[job.Folder] == r {
			delete(s.runners, job.Folder)
		}
	})
}

// Status reads a job's state from the store. It is zero for a job that was never set.
func (s *Scheduler) Status(ctx context.Context, folder string) (Status, error) {
	// Taken before the read, so that a change which is just being stored shows in one or the other.
	var w wish
	s.mu.Lock()
	if r := s.runners[folder]; r != nil && r.ctx.Err() == nil {
		w = r.order.get()
	}
	s.mu.Unlock()

	rec, _, err := journal{Store: s.store, Folder: folder}.Load(ctx)
	if err != nil {
		return Status{}, fmt.Errorf("read schedule: %w", err)
	}
	rec = w.applyTo(rec)
	status := Status{Next: rec.due()}
	if !status.Next.IsZero() {
		status.Next = later(status.Next, time.Now().UTC())
	}
	if !rec.Last.Started.IsZero() {
		status.Last = &rec.Last
	}
	return status, nil
}

// Stop cancels the runs that are under way, waits for them, and leaves them to be done again.
func (s *Scheduler) Stop() {
	s.mu.Lock()
	s.cancel()
	s.mu.Unlock()
	s.working.Wait()
}
