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
	rowsRead *int64
}

// fromNothing returns the flow that adds every row of the given versions.
func (f *flow) fromNothing(to versions) *flow {
	start := &flow{ctx: f.ctx, to: to, changes: map[string]table.Changes{}, rowsRead: f.rowsRead}
	for name, t := range to {
		start.changes[name] = t.Everything(t.State)
	}
	return start
}

// stream is an instance within a flow.
type stream struct {
	*flow
	*instance
	filter *table.Filter
}

// stepError is a failure with the step that it happened in.
type stepError struct {
	label string
	cause error
}

func (e *stepError) Error() string { return fmt.Sprintf("%s: %v", e.label, e.cause) }
func (e *stepError) Unwrap() error { return e.cause }

func (s stream) change(out emitter) error {
	if s.logic == nil {
		return s.read(out)
	}
	inputs := make([]input, len(s.instance.inputs))
	for i, in := range s.instance.inputs {
		inputs[i] = stream{flow: s.flow, instance: in}
	}
	inputs[0] = stream{s.flow, s.instance.inputs[0], s.pushDown()}
	var emit emitter
	var later error // from a step after this one
	if out != nil {
		emit = func(f column.Frame, removed bool) error {
			if f.Len > 0 {
				later = out(f, removed)
			}
			return later
		}
	}
	err := s.operator.apply(inputs, emit)
	var labelled *stepError
	if err == nil || later != nil || errors.As(err, &labelled) {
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
	return s.changes[s.table].Read(s.ctx, sel, func(f column.Frame, removed bool) error {
		*s.rowsRead += int64(f.Len)
		return out(f, removed)
	})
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

func (s stream) before(filter *table.Filter, out func(column.Frame) error) error {
	if s.from == nil {
		return nil
	}
	return s.scan(s.from, filter, out)
}

func (s stream) after(filter *table.Filter, out func(column.Frame) error) error {
	return s.scan(s.to, filter, out)
}

func (s stream) scan(at versions, filter *table.Filter, out func(column.Frame) error) error {
	return stream{s.fromNothing(at), s.instantiate(), filter}.change(func(f column.Frame, _ bool) error { return out(f) })
}
