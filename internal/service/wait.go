package service

import (
	"context"

	"sluice/internal/worker"
)

// Wait returns once all that was accepted before the call has landed, every view has caught up or
// stopped, and their events and Delta logs are written.
func (s *Service) Wait(ctx context.Context) error {
	s.waits.Add(1)
	defer s.waits.Add(-1)
	if err := s.catchUp(ctx); err != nil {
		return err
	}
	if err := worker.Together(s.running.Load().tables, func(t *Table) error { return s.atHome(ctx, errandPublish, t.ID) }); err != nil {
		return err
	}
	if err := s.activity.Sync(ctx); err != nil {
		return err
	}
	return s.atHome(ctx, errandPublish, activityID)
}

func (s *Service) awaited() bool { return s.waits.Load() > 0 }

func (s *Service) catchUp(ctx context.Context) error {
	if err := s.syncDatasets(ctx); err != nil {
		return err
	}
	return s.engine.Sync(ctx)
}

func (s *Service) syncDatasets(ctx context.Context) error {
	return worker.Together(s.running.Load().tables, func(t *Table) error {
		if t.Dataset == nil {
			return nil
		}
		return s.atHome(ctx, errandSettle, t.ID)
	})
}
