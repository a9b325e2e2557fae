package pipeline

import (
	"context"
	"errors"
	"fmt"

	"sluice/internal/column"
	"sluice/internal/table"
)

// instance is a step with its operator. A tree of them is a view's cache: it stands at the input
// versions that it last ran to.
type instance struct {
	*step
	operator operator
	inputs   []*instance
}

func (s *step) instantiate() *instance {
	in := &instance{step: s}
	if s.logic != nil {
		in.operator = s.logic.start(s)
	}
	for _, input := range s.inputs {
		in.inputs = append(in.inputs, input.instantiate())
	}
	return in
}

func (in *instance) warnings() (all []string) {
	for _, input := range in.inputs {
		all = append(all, input.warnings()...)
	}
	if w, ok := in.operator.(warner); ok {
		for _, warning := range w.warnings() {
			all = append(all, in.label+": "+warning)
		}
	}
	return all
}

// pinned is a table at one version.
type pinned struct {
	*table.Table
	*table.State
}

// versions has a view's inputs, by name.
type versions map[string]pinned

// flow takes instances from one set of versions to another.
type flow struct {
	ctx      context.Context
	from, to versions // from is nil for a start from nothing
	changes  map[string]table.Changes
	meter    *meter
	memory   *lease
	// replay says that the rows have been judged before, and may be only some of them.
	replay bool
	// revised is set by a join whose right side has changed rows that stay on its left.
	revised bool
	// sample, if set, is a source of which only the first rows are read.
	sample *sample
}

type sample struct {
	source *step
	rows   int
}

// fromNothing returns the flow that adds every row of the given versions.
func (f flow) fromNothing(to versions) *flow {
	f.from, f.to, f.changes = nil, to, map[string]table.Changes{}
	for name, t := range to {
		f.changes[name] = t.Everything(t.State)
	}
	return &f
}

// stream is an instance within a flow.
type stream struct {
	*flow
	*instance
	reader string // the label of what it emits into
	filter *table.Filter
}

// stepError is a failure with the step that it happened in.
type stepError struct {
	label string
	cause error
}

func (e *stepError) Error() string { return fmt.Sprintf("%s: %v", e.label, e.cause) }
func (e *stepError) Unwrap() error { return e.cause }

// errEnough ends a scan early.
var errEnough = errors.New("enough rows")

func (s stream) change(out emitter) error {
	s.meter.enter(s.label)
	defer s.meter.enter(s.reader)
	var emit emitter
	var later error // from a step after this one
	if out != nil {
		emit = func(f column.Frame, removed bool) error {
			if later = s.ctx.Err(); later == nil && f.Len > 0 {
				s.meter.pass(s.label, s.reader, f.Len)
				later = out(f, removed)
				s.meter.enter(s.label)
			}
			return later
		}
	}
	if s.logic == nil {
		return s.read(emit)
	}
	inputs := make([]input, len(s.inputs))
	for i, in := range s.inputs {
		inputs[i] = stream{s.flow, in, s.label, nil}
	}
	inputs[0] = stream{s.flow, s.inputs[0], s.label, s.pushDown()}
	err := s.operator.apply(s.flow, inputs, emit)
	if _, labelled := errors.AsType[*stepError](err); err == nil || later != nil || labelled {
		return err
	}
	return &stepError{s.label, err}
}

func (s stream) read(out emitter) error {
	if out == nil {
		return nil
	}
	sel := table.Selection{Layout: s.to[s.table].Layout, Need: s.demand.columns, NoKey: !s.demand.key, Filter: s.filter}
	sel.Columns = s.Columns // an old version is read as the plan expects it
	if s.sample == nil || s.sample.source != s.step {
		return s.changes[s.table].Read(s.ctx, sel, out)
	}
	sel.Filter, sel.NoKey = nil, false
	rows := s.to[s.table].Merge(s.to[s.table].Files, sel, nil)
	defer rows.Close()
	left := s.sample.rows
	err := rows.Each(s.ctx, func(f column.Frame) error {
		f = f.Slice(0, min(f.Len, left))
		if err := out(s.demand.only(f), false); err != nil {
			return err
		}
		if left -= f.Len; left == 0 {
			return errEnough
		}
		return nil
	})
	if left == 0 {
		return nil
	}
	return err
}

// pushDown returns the stream's filter in terms of its first input, or nil if that cannot be.
func (s stream) pushDown() *table.Filter {
	if s.filter == nil {
		return nil
	}
	below := &table.Filter{Match: s.filter.Match}
	for _, c := range s.filter.Columns {
		origin, ok := s.logic.origin(c)
		if !ok {
			return nil
		}
		below.Columns = append(below.Columns, origin)
	}
	return below
}

func (s stream) before(why string, filter *table.Filter, out func(column.Frame) error) error {
	if s.from == nil {
		return nil
	}
	return s.scan(s.from, why, filter, out)
}

func (s stream) after(why string, filter *table.Filter, out func(column.Frame) error) error {
	return s.scan(s.to, why, filter, out)
}

func (s stream) scan(at versions, why string, filter *table.Filter, out func(column.Frame) error) error {
	s.meter.scanned(s.reader, why)
	f := s.fromNothing(at)
	f.replay, f.memory = true, s.memory.pool.lease()
	defer f.memory.release()
	err := stream{f, s.instantiate(), s.reader, filter}.change(func(f column.Frame, _ bool) error { return out(f) })
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}
