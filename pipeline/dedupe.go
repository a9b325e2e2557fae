package pipeline

import (
	"slices"

	"sluice/config"
	"sluice/internal/column"
)

// dedupe keeps the first or the last row of each group, in the place that it had.
type dedupe struct {
	partitioning
	last bool
}

func (p *planner) dedupe(definition config.Dedupe) (err error) {
	l := dedupe{partitioning{by: p.current.positions()}, definition.KeepLast}
	if definition.Keys != nil {
		if l.by, err = p.findAll(p.current, definition.Keys); err != nil {
			return err
		}
	}
	if l.order, err = p.ordering(definition.OrderBy); err == nil {
		p.push(l, p.current.Columns, p.current.Key)
	}
	return err
}

func (l dedupe) demands(s *step) []demand { return []demand{l.demand(s)} }
func (dedupe) cost() string               { return "it chooses again only for the keys that changed" }

func (l dedupe) start(s *step) operator {
	shape := func(f column.Frame) (column.Frame, error) { return s.demand.only(l.order.strip(f)), nil }
	choose := func(rows *groupedRows, out emitter) error {
		var removed, added []int32
		for _, group := range rows.touched {
			if was, is := l.chosen(rows.of(group, true)), l.chosen(rows.of(group, false)); !slices.Equal(was, is) {
				removed, added = append(removed, was...), append(added, is...)
			}
		}
		if err := rows.emit(removed, true, shape, out); err != nil {
			return err
		}
		return rows.emit(added, false, shape, out)
	}
	return l.partitioning.start(s, func() redo { return choose })
}

func (l dedupe) chosen(rows []int32) []int32 {
	if l.last {
		return lastOf(rows)
	}
	return rows[:min(len(rows), 1)]
}

func lastOf(rows []int32) []int32 { return rows[max(len(rows)-1, 0):] }
