package pipeline

import (
	"fmt"
	"slices"

	"sluice/internal/column"
)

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

func (a *aggregator) size() int {
	size := a.groups.Size() + a.values.Size() + 16*len(a.rows)
	for _, t := range a.totals {
		size += t.size()
	}
	return size
}

func (a *aggregator) apply(_ *flow, in []input, out emitter) error {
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
	for _, t := range a.totals {
		t.settle()
	}
	touched := a.touched
	for _, g := range touched {
		a.marked[g] = false
	}
	a.touched, a.started = nil, true
	return a.emit(touched, false, out)
}

// number returns each row's group, making those that are new.
func (a *aggregator) number(f column.Frame) []int32 {
	by := column.Frame{Columns: f.Pick(a.by)}
	groups := a.groups.Add(by.Columns, f.Len)
	if a.groups.Len() == len(a.rows) {
		return groups
	}
	var firsts []int32
	for row, g := range groups {
		if int(g) == len(a.rows)+len(firsts) {
			firsts = append(firsts, int32(row))
		}
	}
	a.values.Append(by.Take(firsts))
	a.rows, a.marked = grown(a.rows, a.values.Len), grown(a.marked, a.values.Len)
	for _, t := range a.totals {
		t.grow(a.values.Len)
	}
	return groups
}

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

func (a *aggregator) feed(i int, f column.Frame, groups []int32, removed bool) error {
	if only := a.calls[i].only; only != nil {
		rows, err := only.Select(f)
		if err != nil {
			return err
		}
		f, groups = f.Keep(rows), column.Gather(groups, rows)
	}
	in, taken, err := arguments(a.calls[i].Call, f)
	if err != nil {
		return err
	}
	if taken != nil {
		groups = column.Gather(groups, taken)
	}
	a.totals[i].add(groups, in, 0, removed)
	return nil
}

// redoStale rescans the groups whose least, greatest, first or last row was removed.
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
	var wanted column.Index
	wanted.Add(a.values.Take(all).Columns, len(all))
	const why = "a group lost the row that gave its min, max, first or last"
	return in.after(why, keyFilter(a.by, &wanted, nil), func(f column.Frame) error {
		groups := a.groups.Find(f.Pick(a.by), f.Len)
		for call, redone := range stale {
			rows := slices.DeleteFunc(column.Sequence(f.Len), func(row int32) bool { return !redone[groups[row]] })
			if err := a.feed(call, f.Keep(rows), column.Gather(groups, rows), false); err != nil {
				return err
			}
		}
		return nil
	})
}

// emit emits the rows that groups have at this moment.
func (a *aggregator) emit(groups []int32, removed bool, out emitter) error {
	if out == nil {
		return nil
	}
	groups = slices.DeleteFunc(slices.Clone(groups), func(g int32) bool { return a.rows[g] == 0 && len(a.by) > 0 })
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
	values := a.values.Take(groups)
	f = column.Frame{Len: values.Len, Columns: grown(slices.Clone(values.Columns), len(a.step.Columns))}
	if a.step.demand.key {
		f.Key = []*column.Vector{column.Keys(values.Columns, values.Len)}
	}
	results := make([]*column.Vector, len(a.totals))
	for i, t := range a.totals {
		results[i] = column.New(a.calls[i].Type)
		for _, g := range groups {
			if err := t.appendResult(results[i], g); err != nil {
				return f, err
			}
		}
	}
	for i, o := range a.outputs {
		if c := len(a.by) + i; a.step.demand.columns[c] {
			inner := column.Frame{Len: f.Len, Columns: slices.Concat(values.Columns, results[o.first:])}
			if f.Columns[c], err = o.Eval(inner); err != nil {
				return f, fmt.Errorf("column %q: %w", a.step.Columns[c].Name, err)
			}
		}
	}
	return a.step.demand.only(f), nil
}
