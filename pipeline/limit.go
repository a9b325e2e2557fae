package pipeline

import (
	"cmp"
	"slices"
	"sort"

	"sluice/internal/column"
)

// limit keeps the first rows.
type limit struct {
	opaque
	rows int
}

func (p *planner) limit(rows int64) {
	p.push(limit{rows: int(min(rows, 1<<30))}, p.current.Columns, p.current.Key)
}

func (limit) demands(s *step) []demand {
	d := s.passed()
	d.key = true
	return []demand{d}
}

func (limit) cost() string {
	return "it keeps the first rows and some spare ones, and compares the changed rows with them"
}

func (l limit) start(s *step) operator {
	return &keyed{step: s, columns: [][]int{nil}, create: func() remembering {
		return &limiter{limit: l, step: s, first: firstRows{most: l.rows + l.rows/4 + 1024}}
	}}
}

// firstRows gathers the rows with the lowest keys.
type firstRows struct {
	rows column.Frame
	most int
	// bound is one key, or nil. Rows above it have been let go, so none above it may be taken.
	bound []*column.Vector
}

func (t *firstRows) add(f column.Frame) {
	if t.bound != nil {
		f = f.Where(func(row int) bool { return column.CompareRows(f.Key, row, t.bound, 0) <= 0 })
	}
	if t.rows.Append(f); t.rows.Len > 2*t.most {
		t.trim()
	}
}

// trim sorts the rows and lets go of those that are too many.
func (t *firstRows) trim() {
	sorted := t.rows.Sorted()
	keep := min(sorted.Len, t.most)
	if t.bound != nil {
		keep = sort.Search(keep, func(row int) bool { return column.CompareRows(sorted.Key, row, t.bound, 0) > 0 })
	}
	t.rows = column.Frame{}
	if t.rows.Append(sorted.Slice(0, keep)); keep == t.most && keep < sorted.Len {
		t.bound = t.rows.Slice(keep-1, keep).Key
	}
}

type limiter struct {
	limit
	step  *step
	first firstRows
}

func (l *limiter) size() int { return l.first.rows.Size() }

func (l *limiter) output() column.Frame { return l.first.rows.Slice(0, min(l.rows, l.first.rows.Len)) }

func (l *limiter) apply(_ *flow, in []input, out emitter) error {
	before, old := l.output(), l.first.rows
	next := firstRows{most: l.first.most, bound: l.first.bound}
	var removals column.Index
	err := in[0].change(func(f column.Frame, removed bool) error {
		if removed {
			removals.Add(f.Key, f.Len)
		} else {
			next.add(f)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if next.rows.Len == 0 && removals.Len() == 0 {
		return nil
	}
	added := next.rows
	next.rows = column.Frame{}
	if old.Len > 0 {
		gone := removals.Find(old.Key, old.Len)
		next.rows.Append(old.Where(func(row int) bool { return gone[row] < 0 }))
	}
	next.rows.Append(added)
	if next.trim(); next.rows.Len < l.rows && next.bound != nil {
		next = firstRows{most: next.most}
		err := in[0].after("more of the first rows were removed than it had spare", nil, func(f column.Frame) error {
			next.add(f)
			return nil
		})
		if next.trim(); err != nil {
			return err
		}
	}
	if l.first = next; out == nil {
		return nil
	}
	return l.emit(before, l.output(), out)
}

// emit emits the rows that only one of two outputs has.
func (l *limiter) emit(before, after column.Frame, out emitter) error {
	if before.Len > 0 && after.Len > 0 {
		blank := column.AllNull(integerType, max(before.Len, after.Len))
		before, after = column.Differences(filled(before, blank), filled(after, blank))
	}
	for side, f := range []column.Frame{before, after} {
		if f.Len > 0 {
			if err := out(l.step.demand.only(f), side == 0); err != nil {
				return err
			}
		}
	}
	return nil
}

// filled puts blanks in the columns that were not computed, so that rows can be compared.
func filled(f column.Frame, blank *column.Vector) column.Frame {
	f.Columns, blank = slices.Clone(f.Columns), blank.Slice(0, f.Len)
	for c, v := range f.Columns {
		f.Columns[c] = cmp.Or(v, blank)
	}
	return f
}
