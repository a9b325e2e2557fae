// Package pipeline keeps views current. Each step is written once, as a function from the changes
// of its inputs to its own; a rebuild is the same code with every row added.
package pipeline

import (
	"sluice/internal/column"
	"sluice/internal/table"
)

// step is one node of a plan. A source has a table and no logic.
type step struct {
	table.Layout
	label  string // where it stands in the definition, for errors
	table  string
	logic  logic
	inputs []*step
	demand demand
}

// demand is what the steps after one read of it. The rest is never computed.
type demand struct {
	columns []bool
	key     bool
}

func (s *step) noDemand() demand { return demand{columns: make([]bool, len(s.Columns))} }

func (d demand) add(columns ...int) {
	for _, c := range columns {
		d.columns[c] = true
	}
}

// logic is what a kind of step does.
type logic interface {
	// demands returns what it reads of each input to meet s.demand.
	demands(s *step) []demand
	// origin returns the column of the first input that an output column repeats, if leaving out
	// input rows by its value only leaves out the output rows with that value.
	origin(c int) (int, bool)
	// start returns an operator that has seen no rows.
	start(s *step) operator
}

// operator is a step with whatever it remembers between runs. After an error it is thrown away.
type operator interface {
	// apply reads each input's change once, and emits its own. If out is nil, it only catches up.
	apply(in []input, out emitter) error
}

// emitter takes part of a change. Removed rows are ones that the old version had, added rows ones
// that the new version has, and parts come in any order.
type emitter func(f column.Frame, removed bool) error

// input is an operator's view of a step before it.
type input interface {
	// change emits the change. If out is nil, the input only catches up.
	change(out emitter) error
	// before and after work out the rows of the old and the new version from the tables, which
	// costs a scan. They may leave out rows that the filter does not match.
	before(filter *table.Filter, out func(column.Frame) error) error
	after(filter *table.Filter, out func(column.Frame) error) error
}

// rowWise is the operator of a step that looks at one row at a time, and so passes changes through.
type rowWise func(column.Frame) (column.Frame, error)

func (each rowWise) apply(in []input, out emitter) error {
	if out == nil {
		return in[0].change(nil)
	}
	return in[0].change(func(f column.Frame, removed bool) error {
		f, err := each(f)
		if err != nil {
			return err
		}
		return out(f, removed)
	})
}

// prune passes a demand down from s to the sources.
func (s *step) prune(d demand) {
	if s.demand = d; s.logic != nil {
		for i, d := range s.logic.demands(s) {
			s.inputs[i].prune(d)
		}
	}
}

// sources returns the steps that read tables.
func (s *step) sources() []*step {
	if s.logic == nil {
		return []*step{s}
	}
	var all []*step
	for _, in := range s.inputs {
		all = append(all, in.sources()...)
	}
	return all
}
