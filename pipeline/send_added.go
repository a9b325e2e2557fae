package pipeline

import (
	"maps"

	"sluice/internal/column"
	"sluice/internal/table"
)

// copyAdded copies the rows that a version's arrivals added. Usually that is its change. If the run
// did more, as when a type widened or it caught up after a failure, it is what the version has
// beyond the output that there would be without the arrivals.
func (s *sender) copyAdded(e *table.Entry, at *table.State) ([]*table.File, error) {
	previous, err := s.own.At(s.ctx, e.Version-1)
	if err != nil {
		return nil, err
	}
	if previous.View == nil || !s.made(at) {
		return s.copy(at.Layout, e.Change.Added, nil)
	}
	root := s.tables[s.inputs[0]]
	from := max(previous.View.Inputs[root.ID], s.since[root.ID])
	alone := maps.Clone(previous.View.Inputs)
	if alone[root.ID]++; e.Action != table.ActionRun || !e.View.Run.Full && maps.Equal(alone, e.View.Inputs) {
		return s.copy(at.Layout, e.Change.Added, nil)
	}
	without, err := s.buildWithoutArrivals(e, from)
	if retryable(s.ctx, err) {
		return nil, err
	}
	if err != nil {
		return s.copy(at.Layout, e.Change.Added, nil) // the steps cannot run without them
	}
	defer s.own.Discard(s.ctx, without)
	return s.write(at.Layout, func(write func(column.Frame) error) error {
		return s.own.Diff(s.ctx, at.Layout, without, at.Files, func(f column.Frame, removed bool) error {
			if removed {
				return nil
			}
			return write(f)
		})
	})
}

// buildWithoutArrivals builds an entry's output as it would be if no row had come to the first
// input after its version from.
func (s *sender) buildWithoutArrivals(e *table.Entry, from int64) (files []*table.File, err error) {
	inputs, name := versions{}, s.inputs[0]
	for name, t := range s.tables {
		if inputs[name], err = t.at(s.ctx, e.View.Inputs[t.ID]); err != nil {
			return nil, err
		}
	}
	earlier, err := inputs[name].at(s.ctx, from)
	if err != nil {
		return nil, err
	}
	root := *inputs[name].State
	root.Files = table.Only(root.Files, table.Ranges{{0, earlier.LastRow}})
	inputs[name] = pinned{earlier.Table, &root}
	p, err := s.plan(inputs.layouts())
	if err != nil {
		return nil, err
	}
	r := newRun(s.ctx, p, inputs, s.pool)
	r.replay = true
	defer r.dropCache()
	err = r.attempt(func() (err error) {
		files, err = r.build(s.own)
		return err
	})
	return files, err
}
