package service

import (
	"context"
	"time"

	"go.uber.org/zap"
)

// Notices can be lost, so the store and the inbox are also looked at by the clock. That takes the
// same few requests however many tables there are.
const (
	patrolEvery = 5 * time.Second
	sweepEvery  = 10 * time.Second
	sweptTables = 8
)

func (s *Service) startPatrols() {
	s.every(patrolEvery, s.lookAtInbox)
	s.every(patrolEvery, s.lookAtDefinitions)
	s.every(s.scrubEvery(), s.scrubInbox)
	next := 0
	s.every(sweepEvery, func(ctx context.Context) { next = s.sweep(ctx, next) })
}

func (s *Service) every(period time.Duration, do func(context.Context)) {
	s.background.Go(func() {
		for tick := time.Tick(period); ; {
			select {
			case <-s.ctx.Done():
				return
			case <-tick:
				do(s.ctx)
			}
		}
	})
}

func (s *Service) lookAtInbox(ctx context.Context) {
	if s.reports.missed.Load() {
		s.reports.Wake()
	}
	backlog, _ := s.bus.Backlog(ctx) // a failure starts the probe
	for id := range backlog {
		if t := s.running.Load().byID[id]; t != nil && t.Dataset != nil {
			t.Dataset.Wake()
		}
	}
}

func (s *Service) lookAtDefinitions(ctx context.Context) {
	limited, cancel := context.WithTimeout(ctx, probeTime)
	defer cancel()
	if err := s.refresh(limited); err != nil && ctx.Err() == nil {
		s.log.Warn("cannot check the store for changes", zap.Error(err))
		s.health.store.Wake()
	}
}

// sweep reads a few of this process's tables from the store, and returns where to go on.
func (s *Service) sweep(ctx context.Context, next int) int {
	r, ids := s.running.Load(), []string{activityID}
	for range r.tables {
		if next = (next + 1) % len(r.tables); s.here(r.tables[next].ID) {
			if ids = append(ids, r.tables[next].ID); len(ids) > sweptTables {
				break
			}
		}
	}
	for _, id := range ids {
		if _, err := s.tables.Lazy(id).Refresh(ctx); err == nil {
			s.wake(r, id)
		}
	}
	return next
}

// scrubEvery has a request that landed leave JetStream's files before its rows can be due for erasing.
func (s *Service) scrubEvery() time.Duration {
	return min(max((s.settings.KeepChanges+s.settings.Grace)/2, time.Second), time.Hour)
}

func (s *Service) scrubInbox(ctx context.Context) {
	if !s.here(activityID) {
		return
	}
	if err := s.bus.Scrub(ctx); err != nil && ctx.Err() == nil {
		s.log.Warn("cannot clear landed requests from JetStream's files; will try again", zap.Error(err))
	}
}
