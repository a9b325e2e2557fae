// Package pipeline keeps views current. Each step is written once, as a function from the changes
// of its inputs to its own; a rebuild is the same code with every row added.
package pipeline

import (
	"slices"

	"sluice/internal/column"
	"sluice/internal/expr"
	"sluice/internal/table"
)

// frameRows is about how many rows an operator that makes rows emits at a time.
const frameRows = 64 << 10

// step is one node of a plan. A source has a table and no logic.
type step struct {
	table.Layout
	label  string // where it stands in the definition
	table  string
	logic  logic
	inputs []*step
	demand demand
	// spill is how the step keeps within the memory budget. Runs find that out.
	spill spillPlan
}

// demand is what the steps after one read of it. The rest is never computed.
type demand struct {
	columns []bool
	key     bool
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
	// cost says what an incremental run of the step does.
	cost() string
}

// operator is a step with whatever it remembers between runs. After an error it is thrown away.
type operator interface {
	// apply reads each input's change once, and emits its own. If out is nil, it only catches up.
	apply(f *flow, in []input, out emitter) error
}

// warner is an operator that may have something to say about its rows as a whole.
type warner interface{ warnings() []string }

// emitter takes part of a change. Removed rows are ones that the old version had, added rows ones
// that the new version has, and parts come in any order.
type emitter func(f column.Frame, removed bool) error

// input is an operator's view of a step before it.
type input interface {
	// change emits the change. If out is nil, the input only catches up.
	change(out emitter) error
	// before and after work out the rows of the old and the new version from the tables, which
	// costs a scan; why is for the user. They may leave out rows that the filter does not match.
	before(why string, filter *table.Filter, out func(column.Frame) error) error
	after(why string, filter *table.Filter, out func(column.Frame) error) error
}

// watched is an input whose change passes through a function on its way.
type watched struct {
	input
	around func(f column.Frame, removed bool, out emitter) error
}

func (w watched) change(out emitter) error {
	return w.input.change(func(f column.Frame, removed bool) error { return w.around(f, removed, out) })
}

// rowWise is the operator of a step that looks at one row at a time, and so passes changes through.
type rowWise func(f column.Frame, emit func(column.Frame) error) error

func (each rowWise) apply(_ *flow, in []input, out emitter) error {
	if out == nil {
		return in[0].change(nil)
	}
	return in[0].change(func(f column.Frame, removed bool) error {
		return each(f, func(f column.Frame) error { return out(f, removed) })
	})
}

// byRow is for the logic of row-wise steps to embed.
type byRow struct{}

func (byRow) cost() string { return "it works on each changed row alone" }

// opaque is for logic to embed if no filter can be pushed through it.
type opaque struct{}

func (opaque) origin(int) (int, bool) { return 0, false }

func sign(removed bool) int64 {
	if removed {
		return -1
	}
	return 1
}

func (s *step) noDemand() demand { return demand{columns: make([]bool, len(s.Columns))} }

// passed returns the step's demand on the first input's columns, for a step that keeps their places.
func (s *step) passed() demand {
	d := s.inputs[0].noDemand()
	copy(d.columns, s.demand.columns)
	d.key = s.demand.key
	return d
}

func (d demand) add(columns ...int) {
	for _, c := range columns {
		d.columns[c] = true
	}
}

// read adds what expressions read. They may be nil.
func (d demand) read(expressions ...*expr.Expr) {
	for _, e := range expressions {
		if e != nil {
			d.add(e.Columns()...)
		}
	}
}

// only returns f without what is not in demand.
func (d demand) only(f column.Frame) column.Frame {
	f.Columns = slices.Clone(f.Columns[:len(d.columns)])
	for c, wanted := range d.columns {
		if !wanted {
			f.Columns[c] = nil
		}
	}
	if !d.key {
		f.Key = nil
	}
	return f
}

// prune passes a demand down from s to the sources.
func (s *step) prune(d demand) {
	if s.demand = d; s.logic != nil {
		for i, d := range s.logic.demands(s) {
			s.inputs[i].prune(d)
		}
	}
}

// all returns s and every step before it, inputs first.
func (s *step) all() []*step {
	var steps []*step
	for _, in := range s.inputs {
		steps = append(steps, in.all()...)
	}
	return append(steps, s)
}

func (s *step) positions() []int {
	all := make([]int, len(s.Columns))
	for i := range all {
		all[i] = i
	}
	return all
}

// without returns the positions of the other columns.
func (s *step) without(positions []int) []int {
	return slices.DeleteFunc(s.positions(), func(at int) bool { return slices.Contains(positions, at) })
}

// nulls returns n rows of nulls, in the shape that s emits.
func (s *step) nulls(n int) column.Frame {
	f := column.Frame{Len: n, Columns: make([]*column.Vector, len(s.Columns))}
	for c, field := range s.Columns {
		if s.demand.columns[c] {
			f.Columns[c] = column.AllNull(field.Type, n)
		}
	}
	if s.demand.key {
		for _, t := range s.Key {
			f.Key = append(f.Key, column.AllNull(t, n))
		}
	}
	return f
}

func grown[T any](s []T, n int) []T { return append(column.Room(s, n-len(s)), make([]T, n-len(s))...) }

var (
	integerType = column.Of(column.Integer)
	doubleType  = column.Of(column.Double)
	textType    = column.Of(column.Text)
	binaryType  = column.Of(column.Binary)
)

// integers returns rows as a vector.
func integers(rows []int32) *column.Vector {
	values := make([]int64, len(rows))
	for i, row := range rows {
		values[i] = int64(row)
	}
	return column.FromInts(integerType, values)
}
