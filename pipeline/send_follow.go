package pipeline

import (
	"context"
	"maps"

	"sluice/config"
	"sluice/internal/table"
)

// follow brings the view of a send_to step to the given versions. Each version that the step acts
// on gets a run to itself, so that the run's change is what that version did and nothing else.
// deliver is called after each run.
func (v *view) follow(ctx context.Context, own *table.Table, heads versions, deliver func() error) error {
	reach := func(inputs versions, cause table.Cause) (bool, error) {
		if root := inputs[v.inputs[0]]; own.Head().View == nil && v.appends() && root.Rows > 0 {
			cause.Arrivals = max(cause.Arrivals, 1) // what was there when the step was defined counts as one
		}
		if err := v.advance(ctx, own, inputs, cause); err != nil {
			return false, err
		}
		return v.current(own.Head(), inputs), deliver()
	}
	for {
		before, at, err := v.nextStop(ctx, own.Head(), heads)
		if err != nil {
			return err
		}
		if at == nil {
			_, err := reach(heads, table.Cause{})
			return err
		}
		// This run may stop, as when the arrival brings a column that a step needs.
		if _, err := reach(before, table.Cause{}); err != nil {
			return err
		}
		reached, err := reach(at, v.cause(1))
		if err != nil {
			return err
		}
		if reached {
			continue
		}
		// The version that stops the view may have been taken back since.
		owed, err := v.owed(ctx, own.Head(), heads)
		if err == nil && !v.stoppedAt(heads) {
			_, err = reach(heads, v.cause(owed))
		}
		return err
	}
}

func (n *node) appends() bool {
	return n.send.Update == config.SendCombine || n.send.Update == config.SendAddNew
}

func (v *view) cause(n int) table.Cause {
	if v.appends() {
		return table.Cause{Arrivals: n}
	}
	return table.Cause{Retention: n > 0}
}

// actsOn reports whether the step acts on an entry of the input at that place.
func (v *view) actsOn(input int, e *table.Entry) bool {
	if v.appends() {
		return input == 0 && e.Dataset.Landed != 0
	}
	return e.Action == table.ActionRetention && !e.Change.Empty()
}

// pending calls each for the entries that the step has yet to act on, until it returns false.
func (v *view) pending(ctx context.Context, s *table.State, input int, head pinned, each func(*table.Entry) bool) error {
	for e, err := range head.Walk(ctx, max(v.consumed(s, head.ID), head.Floor()), head.Version) {
		if err != nil || v.actsOn(input, e) && !each(e) {
			return err
		}
	}
	return nil
}

// consumed returns the version of an input that the view, standing at s, goes on from.
func (v *view) consumed(s *table.State, id string) int64 {
	if s.View == nil {
		return v.since[id]
	}
	return max(v.since[id], s.View.Inputs[id])
}

// nextStop returns the versions just before and at the next entry to act on, or nil if there is none.
func (v *view) nextStop(ctx context.Context, s *table.State, heads versions) (before, at versions, err error) {
	before = maps.Clone(heads)
	var first string
	for i, name := range v.inputs {
		var next int64
		err := v.pending(ctx, s, i, heads[name], func(e *table.Entry) bool {
			next = e.Version
			return false
		})
		if err == nil && next > 0 {
			first = name
			before[name], err = heads[name].at(ctx, next-1)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	if first == "" {
		return nil, nil, nil
	}
	at = maps.Clone(before)
	at[first], err = before[first].at(ctx, before[first].Version+1)
	return before, at, err
}

// owed counts the entries yet to be acted on, without arrivals that have been taken back.
func (v *view) owed(ctx context.Context, s *table.State, heads versions) (n int, err error) {
	for i, name := range v.inputs {
		err := v.pending(ctx, s, i, heads[name], func(e *table.Entry) bool {
			if b := heads[name].Batch(e.Dataset.Landed); !v.appends() || b != nil && b.Counts() {
				n++
			}
			return true
		})
		if err != nil {
			return 0, err
		}
	}
	return n, nil
}

func (p pinned) at(ctx context.Context, version int64) (pinned, error) {
	s, err := p.At(ctx, version)
	return pinned{p.Table, s}, err
}
