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

func (window) cost() string {
	return "it works out each partition that changed as a whole, since one row can move the values of all the others"
}

func (l window) start(s *step) operator {
	return l.partitioning.start(s, func(rows *groupedRows, out emitter) error {
		var old, now partitions
		for i, group := range rows.touched {
			old.add(rows.of(group, true))
			now.add(rows.of(group, false))
			if len(old.rows)+len(now.rows) < frameRows && i < len(rows.touched)-1 {
				continue
			}
			if err := l.redo(s, rows, old, now, out); err != nil {
				return err
			}
			old, now = partitions{}, partitions{}
		}
		return nil
	})
}

// redo emits the rows of some partitions that came, went or have other results now.
func (l window) redo(s *step, rows *groupedRows, old, now partitions, out emitter) error {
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
	slices.SortFunc(chosen, func(a, b int32) int { return int(all[a] - all[b]) })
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
