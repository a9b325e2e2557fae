package pipeline

import (
	"fmt"
	"slices"

	"sluice/config"
	"sluice/internal/column"
	"sluice/internal/expr"
)

// window adds a column for each call. Rows keep their places.
type window struct {
	partitioning
	calls []expr.Call
}

// window plans the calls, and then the expressions around them as a step of its own.
func (p *planner) window(definition config.Window) (err error) {
	var l window
	if l.by, err = p.findAll(p.current, definition.PartitionBy); err != nil {
		return err
	}
	if l.order, err = p.ordering(definition.OrderBy); err != nil {
		return err
	}
	calls, outputs, failed, err := expr.CompileWindows(sourcesOf(definition.Columns), p.current.Columns)
	if err != nil {
		return p.columnError(definition.Columns[failed], err)
	}
	l.calls = calls
	placed, columns := p.keep(p.current.positions())
	inner := slices.Clone(columns)
	for i, call := range calls {
		if len(l.order) > 0 && (call.Func == "median" || call.Func == "string_agg") {
			return p.errorf(definition.Columns[0].Name.Line, "%s cannot run along order_by; put it in a window step without one", call.Func)
		}
		inner = append(inner, column.Field{Name: fmt.Sprint(column.Reserved, i), Type: call.Type})
	}
	p.push(l, inner, p.current.Key)
	for i, pair := range definition.Columns {
		placed, columns = place(placed, columns, column.Field{Name: pair.Name.Value, Type: outputs[i].Type()}, computed(outputs[i]))
	}
	p.push(placed, columns, p.current.Key)
	return nil
}

func (l window) demands(s *step) []demand {
	d := l.demand(s)
	readCalls(d, l.calls)
	return []demand{d}
}

func (l window) cost() string {
	if l.looksBack() {
		return "rows at the end of a large partition carry on from its totals; small partitions, and those that change elsewhere, are worked out again"
	}
	return "it works out each partition that changed as a whole, since one row can move the values of all the others"
}

// looksBack reports whether later rows leave the results of earlier ones alone.
func (l window) looksBack() bool {
	return len(l.order) > 0 && !slices.ContainsFunc(l.calls, func(c expr.Call) bool {
		return c.Func == "lead" || c.Func == "ntile" || c.Func == "percent_rank" || c.Func == "cume_dist"
	})
}

// carryRows is the size from which a partition's totals are worth keeping. Tests make it small.
var carryRows = 512

// carry is where the calls stand at the end of one partition.
type carry struct {
	totals      []total // for each call that is an aggregate
	denseNumber int64
}

func (l window) start(s *step) operator {
	return l.partitioning.start(s, func() redo { return (&windower{l, s, map[int32]*carry{}}).redo })
}

type windower struct {
	window
	step    *step
	carries map[int32]*carry
}

func (w *windower) redo(rows *groupedRows, out emitter) error {
	var old, now partitions // small ones are worked out together
	for _, group := range rows.touched {
		var err error
		if was, is := rows.of(group, true), rows.of(group, false); len(is) >= carryRows && w.looksBack() {
			err = w.redoLarge(rows, group, was, is, out)
		} else {
			delete(w.carries, group)
			old.add(was)
			now.add(is)
		}
		if err == nil && len(old.rows)+len(now.rows) >= frameRows {
			err = w.compare(rows, old, now, out)
			old, now = partitions{}, partitions{}
		}
		if err != nil {
			return err
		}
	}
	return w.compare(rows, old, now, out)
}

func (w *windower) redoLarge(rows *groupedRows, group int32, was, is []int32, out emitter) error {
	c, n := w.carries[group], len(was)
	extended := c != nil && len(is) > n && (&is[0] == &was[0] || slices.Equal(is[:n], was))
	if order := rows.rows.Key[:1]; !extended || column.CompareRows(order, int(is[n-1]), order, int(is[n])) == 0 {
		w.carries[group] = &carry{totals: make([]total, len(w.calls))}
		var old partitions
		old.add(was)
		return w.compare(rows, old, partitions{rows: is, ends: []int{len(is)}, carry: w.carries[group]}, out)
	}
	context := 0
	for _, call := range w.calls {
		context = max(context, int(min(call.Offset, int64(n))))
	}
	tail := is[n-context:]
	results, err := w.evaluate(w.step, rows, partitions{rows: tail, ends: []int{len(tail)}, carry: c, skipped: n - context, done: context})
	if err != nil {
		return err
	}
	return w.emit(w.step, rows, is[n:], results, column.Sequence(len(is)-n), false, out)
}

// compare emits the rows of some partitions that came, went or have other results now.
func (w *windower) compare(rows *groupedRows, old, now partitions, out emitter) error {
	l, s := w.window, w.step
	before, err := l.evaluate(s, rows, old)
	if err != nil {
		return err
	}
	after, err := l.evaluate(s, rows, now)
	if err != nil {
		return err
	}
	// The rows that stay are in the same order on both sides.
	var removed, added []int32
	for i, j := 0, 0; i < len(old.rows) || j < len(now.rows); {
		goes := i < len(old.rows) && !rows.inNew(old.rows[i])
		comes := !goes && !rows.inOld(now.rows[j])
		differs := goes || comes || column.CompareRows(before.Columns, i, after.Columns, j) != 0
		if !comes {
			if i++; differs {
				removed = append(removed, int32(i-1))
			}
		}
		if !goes {
			if j++; differs {
				added = append(added, int32(j-1))
			}
		}
	}
	if err := l.emit(s, rows, old.rows, before, removed, true, out); err != nil {
		return err
	}
	return l.emit(s, rows, now.rows, after, added, false, out)
}

func (l window) emit(s *step, rows *groupedRows, all []int32, results column.Frame, chosen []int32, removed bool, out emitter) error {
	arrivals := make([]uint32, len(chosen))
	for i, at := range chosen {
		arrivals[i] = uint32(all[at])
	}
	_, chosen = column.SortByRank(arrivals, chosen)
	for part := range slices.Chunk(chosen, frameRows) {
		stored := make([]int32, len(part))
		for i, at := range part {
			stored[i] = all[at]
		}
		f := l.order.strip(rows.rows.Take(stored))
		f.Columns = append(f.Columns, results.Take(part).Columns...)
		if err := out(s.demand.only(f), removed); err != nil {
			return err
		}
	}
	return nil
}
