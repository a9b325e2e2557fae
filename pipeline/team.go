package pipeline

import (
	"context"
	"errors"

	"go.uber.org/zap"

	"sluice/internal/table"
)

// pass takes a team's views, in order, to one set of versions of the tables outside it.
func (e *Engine) pass(ctx context.Context, t *team) error {
	s := e.setup.Load()
	pins := versions{}
	release, err := e.hold(ctx, s, t.views...)
	if err != nil {
		return err
	}
	defer release()
	// Requests are taken before anything is pinned, so that none is met with older versions.
	due := make([]bool, len(t.views))
	for i, v := range t.views {
		edited := v.edited.Swap(false) && !v.made(e.tables.Lazy(v.id).Head())
		due[i] = v.due.Swap(false) || edited
	}
	for i, v := range t.views {
		before, unsent := v.stopped.Load(), v.unsent.Load()
		own, err := e.tables.Get(ctx, v.id)
		if err == nil {
			err = e.turn(ctx, s, v, own, pins, due[i])
		}
		if err != nil {
			for later := i; later < len(due); later++ {
				if due[later] {
					t.views[later].due.Store(true)
				}
			}
			if ctx.Err() == nil && !errors.Is(err, table.ErrConflict) {
				e.log.Warn("cannot run a view; will try again", zap.String("view", v.owner), zap.Error(err))
			}
			return err
		}
		if now := v.stopped.Load(); now != before {
			if now != nil && now.status == Failed && (before == nil || before.status != Failed) {
				e.log.Warn("a view failed; see its status for the cause", zap.String("view", v.owner))
				e.failed(v.owner, errors.New(now.reason))
			} else if now == nil && before.status == Failed {
				e.failed(v.owner, nil)
			}
			e.wakeReaders(v.id)
		}
		if now := v.unsent.Load(); now != "" && unsent == "" {
			e.failed(v.owner, errors.New(now))
		} else if now == "" && unsent != "" {
			e.failed(v.owner, nil)
		}
		if v.stopped.Load() != before || v.unsent.Load() != unsent {
			e.peers.Changed()
		}
		pins[v.name] = pinned{own, own.Head()}
	}
	return nil
}

func (e *Engine) turn(ctx context.Context, s *setup, v *view, own *table.Table, pins versions, due bool) error {
	inputs, ready, err := e.pin(ctx, s, v, pins)
	if err != nil {
		return err
	}
	if due && !ready {
		v.due.Store(true)
	}
	deliver := func() error { return nil }
	if v.send != nil {
		target, err := e.tables.Get(ctx, s.catalog.Tables[v.send.Dataset.Value].ID)
		if err != nil {
			return err
		}
		deliver = func() error {
			return v.deliver(ctx, own, target, new(s.catalog.Definitions.Datasets[v.send.Dataset.Value]), inputs, due)
		}
	}
	switch {
	case !ready, !due && (v.stoppedAt(inputs) || v.resting(own.Head())):
	case v.inline != nil:
		return v.follow(ctx, own, inputs, deliver)
	default:
		if err := v.advance(ctx, own, inputs, table.Cause{}); err != nil {
			return err
		}
	}
	return deliver()
}

// resting reports whether a view is paused with no edit to carry out.
func (v *view) resting(s *table.State) bool { return v.paused() && (s.View == nil || v.made(s)) }

// pin returns a view's inputs, adding to pins those that the team has not read yet. They are not
// ready while one has yet to be built for its definition.
func (e *Engine) pin(ctx context.Context, s *setup, v *view, pins versions) (inputs versions, ready bool, err error) {
	inputs, ready = versions{}, true
	for _, name := range v.inputs {
		if _, ok := pins[name]; !ok {
			t, err := e.tables.Get(ctx, s.catalog.Tables[name].ID)
			if err != nil {
				return nil, false, err
			}
			pins[name] = pinned{t, t.Head()}
		}
		inputs[name] = pins[name]
		if above := s.views[name]; above != nil && !above.made(pins[name].State) && above.stopped.Load() == nil && !above.resting(pins[name].State) {
			ready = false
		}
	}
	return inputs, ready, nil
}
