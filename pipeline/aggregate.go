package pipeline

import (
	"fmt"
	"slices"

	"sluice/config"
	"sluice/internal/column"
	"sluice/internal/expr"
)

// aggregate gives one row for each group, keyed and so ordered by the group's values. Without
// columns to group by there is always exactly one row, as in SQL.
type aggregate struct {
	by      []int
	calls   []expr.Call
	outputs []*expr.Expr // on the group's values, then the calls' results
}

func (p *planner) aggregate(definition config.Aggregate) error {
	by, err := p.findAll(p.current, definition.By)
	if err != nil {
		return err
	}
	sources := make([]string, len(definition.Columns))
	for i, pair := range definition.Columns {
		sources[i] = pair.Value.Value
	}
	calls, outputs, failed, err := expr.CompileAggregates(sources, p.current.Columns, by)
	if err != nil {
		pair := definition.Columns[failed]
		return p.errorf(pair.Value.Line, "column %q: %v", pair.Name.Value, err)
	}
	_, columns := p.keep(by)
	for i, pair := range definition.Columns {
		columns = append(columns, column.Field{Name: pair.Name.Value, Type: outputs[i].Type()})
		if err := p.distinct(columns, pair.Name.Line); err != nil {
			return err
		}
	}
	p.push(&aggregate{by, calls, outputs}, columns, []column.Type{column.Of(column.Binary)})
	return nil
}

func (l *aggregate) demands(s *step) []demand {
	d := s.inputs[0].noDemand()
	d.add(l.by...)
	for _, call := range l.calls {
		if call.Arg != nil {
			d.add(call.Arg.Columns()...)
		}
	}
	return []demand{d}
}

func (l *aggregate) origin(c int) (int, bool) {
	if c < len(l.by) {
		return l.by[c], true
	}
	return 0, false
}

func (l *aggregate) start(s *step) operator {
	a := &aggregator{aggregate: l, step: s}
	for _, at := range l.by {
		a.values.Columns = append(a.values.Columns, column.New(s.inputs[0].Columns[at].Type))
	}
	for _, call := range l.calls {
		a.totals = append(a.totals, newTotal(call))
	}
	return a
}

// aggregator keeps running totals. When a run first touches a group it emits the group's row as
// removed, and at the end it emits the row that the group has then.
type aggregator struct {
	*aggregate
	step    *step
	groups  column.Index
	values  column.Frame // of each group
	rows    []int64
	totals  []total
	marked  []bool
	touched []int32
	started bool
}

func (a *aggregator) apply(in []input, out emitter) error {
	if !a.started && len(a.by) == 0 {
		a.touch(a.number(column.Frame{Len: 1}))
	}
	err := in[0].change(func(f column.Frame, removed bool) error {
		groups := a.number(f)
		if err := a.emit(a.touch(groups), true, out); err != nil {
			return err
		}
		for _, g := range groups {
			a.rows[g] += sign(removed)
		}
		for i := range a.totals {
			if err := a.feed(i, f, groups, removed); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		err = a.redoStale(in[0])
	}
	if err != nil {
		return err
	}
	touched := a.touched
	for _, g := range touched {
		a.marked[g] = false
	}
	a.touched, a.started = nil, true
	return a.emit(touched, false, out)
}

func sign(removed bool) int64 {
	if removed {
		return -1
	}
	return 1
}

// number returns each row's group, making those that are new.
func (a *aggregator) number(f column.Frame) []int32 {
	by := column.Frame{Columns: f.Pick(a.by)}
	groups := a.groups.Add(by.Columns, f.Len)
	if a.groups.Len() == len(a.rows) {
		return groups
	}
	for row, g := range groups {
		if int(g) == a.values.Len {
			a.values.AppendRows(by, row, row+1)
		}
	}
	a.rows, a.marked = grown(a.rows, a.values.Len), grown(a.marked, a.values.Len)
	for _, t := range a.totals {
		t.grow(a.values.Len)
	}
	return groups
}

func grown[T any](s []T, n int) []T { return append(s, make([]T, n-len(s))...) }

// touch returns the groups that this run had not touched yet.
func (a *aggregator) touch(groups []int32) []int32 {
	before := len(a.touched)
	for _, g := range groups {
		if !a.marked[g] {
			a.marked[g], a.touched = true, append(a.touched, g)
		}
	}
	return a.touched[before:]
}

func (a *aggregator) feed(call int, f column.Frame, groups []int32, removed bool) (err error) {
	var v *column.Vector
	if arg := a.calls[call].Arg; arg != nil {
		if v, err = arg.Eval(f); err != nil {
			return err
		}
	}
	a.totals[call].add(groups, v, removed)
	return nil
}

// redoStale rescans the groups whose minimum or maximum was removed.
func (a *aggregator) redoStale(in input) error {
	stale := map[int]map[int32]bool{} // by call
	var all []int32
	for call, t := range a.totals {
		if e, ok := t.(*extreme); ok {
			for _, g := range e.resetStale(a.touched) {
				if stale[call] == nil {
					stale[call] = map[int32]bool{}
				}
				stale[call][g], all = true, append(all, g)
			}
		}
	}
	if len(all) == 0 {
		return nil
	}
	return in.after(keyFilter(a.by, a.values.Take(all).Columns, len(all), nil), func(f column.Frame) error {
		groups := a.number(f)
		for call, wanted := range stale {
			rows := f.Where(func(row int) bool { return wanted[groups[row]] })
			if err := a.feed(call, rows, a.number(rows), false); err != nil {
				return err
			}
		}
		return nil
	})
}

// emit emits the rows that groups have at this moment, in order.
func (a *aggregator) emit(groups []int32, removed bool, out emitter) error {
	if out == nil {
		return nil
	}
	groups = slices.DeleteFunc(slices.Clone(groups), func(g int32) bool { return a.rows[g] == 0 && len(a.by) > 0 })
	if a.step.demand.key && !removed {
		slices.SortFunc(groups, func(g, h int32) int { return column.CompareRows(a.values.Columns, int(g), a.values.Columns, int(h)) })
	}
	for part := range slices.Chunk(groups, frameRows) {
		f, err := a.results(part)
		if err == nil {
			err = out(f, removed)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *aggregator) results(groups []int32) (f column.Frame, err error) {
	inner := a.values.Take(groups)
	f = column.Frame{Len: inner.Len, Columns: grown(slices.Clone(inner.Columns), len(a.step.Columns))}
	if a.step.demand.key {
		f.Key = []*column.Vector{column.Keys(inner.Columns, inner.Len)}
	}
	for _, t := range a.totals {
		v, err := t.result(groups)
		if err != nil {
			return f, err
		}
		inner.Columns = append(inner.Columns, v)
	}
	for i, output := range a.outputs {
		if c := len(a.by) + i; a.step.demand.columns[c] {
			if f.Columns[c], err = output.Eval(inner); err != nil {
				return f, fmt.Errorf("column %q: %w", a.step.Columns[c].Name, err)
			}
		}
	}
	return a.step.demand.only(f), nil
}
