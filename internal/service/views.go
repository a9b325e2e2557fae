package service

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"

	"sluice/config"
	"sluice/internal/access"
	"sluice/internal/catalog"
	"sluice/internal/column"
	"sluice/internal/table"
	"sluice/internal/wire"
	"sluice/pipeline"
)

// View is Table for a name that must be a view's.
func (s *Service) View(ctx context.Context, name string) (*Table, error) {
	t, err := s.Table(ctx, name)
	if err == nil && t.Dataset != nil {
		return nil, NotFound(fmt.Sprintf("%s is a dataset, not a view", name))
	}
	return t, err
}

// Run runs a view once on all that was accepted before the call, even if it is paused or has failed.
func (s *Service) Run(ctx context.Context, view *Table, full bool) error {
	if err := s.syncDatasets(ctx); err != nil {
		return err
	}
	s.activity.note(ctx, view.Name, "asked", "asked for a run")
	return s.engine.Run(ctx, view.Name, full)
}

// Verify compares a view with a rebuild, and emits the rows that differ.
func (s *Service) Verify(ctx context.Context, view *Table, emit func(column.Schema, column.Frame, bool)) (*table.State, error) {
	return s.engine.Verify(ctx, view.Name, emit)
}

// Explain says what a view's latest run did.
func (s *Service) Explain(ctx context.Context, view *Table) (wire.Explanation, error) {
	head, steps, err := s.engine.Explain(ctx, view.Name)
	if err != nil {
		return wire.Explanation{}, err
	}
	return wire.Explanation{View: view.Name, Version: head.Version, LastRun: lastRun(head), Steps: steps}, nil
}

// RepeatedKeys lists the keys that repeat on the right side of a view's join.
func (s *Service) RepeatedKeys(ctx context.Context, view *Table, step int) (pipeline.Result, error) {
	if err := permitViews(access.Of(ctx), map[string]config.View{view.Name: s.catalog.Head().Definitions.Views[view.Name]}); err != nil {
		return pipeline.Result{}, err
	}
	return s.engine.RepeatedKeys(ctx, view.Name, step)
}

// Preview works out a view's first rows as if a document, which may be empty, had been applied.
func (s *Service) Preview(ctx context.Context, name string, document []byte, steps int, limit int64) (pipeline.Result, error) {
	c, grant := s.catalog.Head(), access.Of(ctx)
	if len(bytes.TrimSpace(document)) > 0 {
		definitions, err := config.Parse(document)
		if err == nil {
			err = grant.NeedRole(access.Editor, "previewing definitions")
		}
		if err == nil {
			err = permit(grant, definitions, c.Definitions)
		}
		if err != nil {
			return pipeline.Result{}, err
		}
		p, err := catalog.Propose(c, definitions)
		if err != nil {
			return pipeline.Result{}, err
		}
		c = p.After
	}
	if c.Kind(name) != catalog.KindView {
		return pipeline.Result{}, NotFound(fmt.Sprintf("there is no view %q%s", name, config.Hint(name, grant.Reached(slices.Sorted(maps.Keys(c.Definitions.Views))))))
	}
	if err := permitViews(grant, map[string]config.View{name: c.Definitions.Views[name]}); err != nil {
		return pipeline.Result{}, err // an early step would show its inputs
	}
	return s.engine.Preview(ctx, c, name, steps, limit)
}

func lastRun(head *table.State) *wire.Run {
	if head.View == nil {
		return nil
	}
	run := head.View.Run
	out := &wire.Run{Mode: "incremental", Reason: run.Reason, RowsRead: run.RowsRead, RowsWritten: run.RowsWritten, Seconds: run.Seconds}
	if run.Full {
		out.Mode = "full"
	}
	return out
}
