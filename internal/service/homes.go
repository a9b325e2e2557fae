package service

import (
	"context"
	"errors"
	"strings"
	"sync"

	"go.uber.org/zap"

	"sluice/internal/peers"
	"sluice/internal/schedule"
	"sluice/internal/store"
	"sluice/internal/worker"
)

// homes starts and stops a table's background work as its home comes to this process, or leaves it.
type homes struct {
	*worker.Loop
	// These belong to the loop. They are what it last settled on.
	running *running
	roster  *peers.Roster
	taken   map[string]bool
}

// job is scheduled work for a table.
type job struct {
	schedule.Job
	table string // the id
}

// home returns the process that does a table's work, or "" if there is no worker.
func (s *Service) home(id string) string { return s.peers.Roster().Home(s.engine.Key(id)) }

func (s *Service) here(id string) bool { return s.home(id) == s.peers.ID }

func (s *Service) hereFunc(id string) func() bool { return func() bool { return s.here(id) } }

// gone takes the name that a process gives its scheduler. One with the same data folder has had its lock.
func (s *Service) gone(name string) bool {
	folder, id, _ := strings.Cut(name, "/")
	return folder == s.process && id != s.peers.ID || s.peers.Gone(id)
}

func (s *Service) settleIn(ctx context.Context) error {
	h, roster := &s.homes, s.peers.Roster()
	if h.running == s.running.Load() && h.roster == roster {
		return nil
	}
	s.configuring.Lock()
	r := s.running.Load()
	s.setJobs(r)
	s.configuring.Unlock()
	if h.roster != nil && len(h.roster.Others) != len(roster.Others) {
		s.log.Info("the processes have changed", zap.Int("processes", len(roster.Others)+1))
	}
	var coming []string
	for id := range h.taken {
		if !s.here(id) || !r.ids[id] {
			delete(h.taken, id)
			if t := r.byID[id]; t != nil && t.Dataset != nil {
				t.Dataset.follow()
			}
		} else if h.roster != roster || len(roster.Others) > 0 {
			s.wake(r, id) // its home may have been elsewhere for a moment
		}
	}
	for id := range r.ids {
		if !h.taken[id] && s.here(id) {
			coming = append(coming, id)
		}
	}
	var mu sync.Mutex
	err := worker.Together(coming, func(id string) error {
		err := s.takeUp(ctx, r, id)
		mu.Lock()
		defer mu.Unlock()
		if err == nil {
			h.taken[id] = true
		}
		return err
	})
	if err == nil {
		h.running, h.roster = r, roster
	}
	return err
}

// setJobs needs configuring held.
func (s *Service) setJobs(r *running) {
	jobs := make([]schedule.Job, len(r.jobs))
	for i, j := range r.jobs {
		jobs[i], jobs[i].Away = j.Job, !s.here(j.table)
	}
	s.scheduler.Set(jobs)
}

// takeUp reads the table first, since its last home may have died between a commit and the notice of it.
func (s *Service) takeUp(ctx context.Context, r *running, id string) (err error) {
	if own := s.tables.Lazy(id); own.Opened() {
		_, err = own.Refresh(ctx)
	} else {
		err = own.Open(ctx)
	}
	if errors.Is(err, store.ErrUnavailable) || ctx.Err() != nil {
		return err // any other fault is the table's alone, and shows in its own work
	}
	s.tables.Lazy(id).ExpectOrphans()
	s.wake(r, id)
	if t := r.byID[id]; t != nil && t.Dataset != nil {
		if heard := t.heard.Swap(nil); heard != nil {
			t.Dataset.pullError.Store(heard.Pull)
			t.Dataset.retentionError.Store(heard.Retention)
		}
		t.Dataset.Wake()
		t.Dataset.follow()
		if t.Dataset.pullAtOnce(); t.Dataset.failing() {
			t.Dataset.retryLater()
		}
	}
	return nil
}

// wake has all that follows a table's log look at it.
func (s *Service) wake(r *running, id string) {
	s.engine.Wake(id)
	s.keeper.Wake(id)
	for _, c := range r.followers[id] {
		c.Wake()
	}
	s.publish(r, id)
}

// publish has a table's events and Delta log brought up to date.
func (s *Service) publish(r *running, id string) {
	if t := r.byID[id]; t != nil {
		t.announcer.Wake()
		t.delta.Wake()
	} else if id == activityID {
		s.activity.announcer.Wake()
	}
}
