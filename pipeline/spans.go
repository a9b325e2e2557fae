package pipeline

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"sluice/config"
	"sluice/internal/column"
	"sluice/internal/expr"
)

// span is a key that matches where the left row's low to high overlaps the right row's start to
// end. For a range the right side is one point, and for between the left is.
type span struct {
	left       int
	low, high  *expr.Expr
	start, end int
	open       bool // a null start or end has no limit; otherwise it matches nothing
	as         column.Type
}

func (p *planner) span(right *step, key config.Key) (s span, err error) {
	if s.left, err = p.find(p.current, key.Left); err != nil {
		return s, err
	}
	ends := []config.Text{key.Right, key.Right}
	if s.open = key.Between != nil; s.open {
		ends = key.Between
	}
	at, err := p.findAll(right, ends)
	if err != nil {
		return s, err
	}
	s.start, s.end = at[0], at[1]
	field := p.current.Columns[s.left]
	compared := holding(field.Type, holding(right.Columns[s.start].Type, right.Columns[s.end].Type))
	if !compared.IsNumber() && !compared.IsTime() && compared.Kind != column.Null {
		return s, p.errorf(key.Left.Line, "a range needs numbers on both sides, or dates and timestamps, but %q is a %s and %q is a %s",
			field.Name, field.Type.Name(), right.Columns[s.start].Name, right.Columns[s.start].Type.Name())
	}
	low, high := expr.Quote(field.Name), expr.Quote(field.Name)
	if r := key.Range; r != nil && field.Type.Kind != column.Null {
		amount := "%s"
		switch {
		case r.Unit != "" && field.Type.IsNumber():
			return s, p.errorf(key.Left.Line, "%q is a number, so its range takes no unit", field.Name)
		case r.Unit == "" && field.Type.Kind == column.Timestamp:
			return s, p.errorf(key.Left.Line, "%q is a timestamp, so its range needs a unit, such as minutes", field.Name)
		case field.Type.IsTime():
			amount = "INTERVAL '%s " + cmp.Or(r.Unit, "days") + "'"
		}
		low, high = low+" - "+fmt.Sprintf(amount, r.Below), high+" + "+fmt.Sprintf(amount, r.Above)
	}
	if s.low, err = expr.Compile(low, p.current.Columns); err == nil {
		s.high, err = expr.Compile(high, p.current.Columns)
	}
	if err != nil {
		return s, p.errorf(key.Left.Line, "the range of %q: %v", field.Name, err)
	}
	s.as = holding(compared, holding(s.low.Type(), s.high.Type()))
	return s, nil
}

// leftBounds returns each span's low and high, one after the other.
func (m matching) leftBounds(f column.Frame) (bounds []*column.Vector, err error) {
	for _, s := range m.spans {
		for _, e := range []*expr.Expr{s.low, s.high} {
			v, err := e.Eval(f)
			if err == nil {
				v, err = coerce(v, s.as)
			}
			if err != nil {
				return nil, err
			}
			bounds = append(bounds, v)
		}
	}
	return bounds, nil
}

// rightBounds returns each span's start and end, one after the other.
func (m matching) rightBounds(f column.Frame) (bounds []*column.Vector, err error) {
	for _, s := range m.spans {
		for _, at := range []int{s.start, s.end} {
			v, err := coerce(f.Columns[at], s.as)
			if err != nil {
				return nil, err
			}
			bounds = append(bounds, v)
		}
	}
	return bounds, nil
}

// spanEntry is a right row under the number of its equal keys.
type spanEntry struct{ key, row int32 }

// spanTree finds the right rows whose first span overlaps a left row's, in logarithmic time. Its
// entries are sorted by key and start. The middle of each run of them is a node, which knows the
// row with the latest end in that run, and the one that comes last in the table.
type spanTree struct {
	entries      []spanEntry
	latest, last []int32
}

func newSpanTree(entries []spanEntry, bounds []*column.Vector, rows *groupedRows) spanTree {
	starts, ends := bounds[0], bounds[1]
	slices.SortFunc(entries, func(a, b spanEntry) int {
		if a.key != b.key {
			return int(a.key - b.key)
		}
		order := column.Compare(starts, int(a.row), starts, int(b.row))
		if starts.IsNull(int(a.row)) || starts.IsNull(int(b.row)) {
			return -order // an open start comes first
		}
		return order
	})
	t := spanTree{entries, make([]int32, len(entries)), make([]int32, len(entries))}
	var build func(from, to int) int
	build = func(from, to int) int {
		node := (from + to) / 2
		t.latest[node], t.last[node] = entries[node].row, entries[node].row
		for _, side := range [2][2]int{{from, node}, {node + 1, to}} {
			if side[0] == side[1] {
				continue
			}
			child := build(side[0], side[1])
			if column.Compare(ends, int(t.latest[child]), ends, int(t.latest[node])) > 0 {
				t.latest[node] = t.latest[child]
			}
			if rows.compare(t.last[child], t.last[node]) > 0 {
				t.last[node] = t.last[child]
			}
		}
		return node
	}
	if len(entries) > 0 {
		build(0, len(entries))
	}
	return t
}

// spanSearch is one left row, to be matched with right rows.
type spanSearch struct {
	left, right []*column.Vector // bounds
	row         int
	found       []int32
	// wanted picks among the rows that match. With only set, just the last of them is found.
	wanted   func(row int32) bool
	only     *groupedRows
	from, to int // the entries with its key that start in time
}

// startsInTime and endsInTime test a right row on the span whose bounds are at i. Compare puts a
// null last, which is right for an open end.
func (q *spanSearch) startsInTime(i int, row int32) bool {
	return q.right[i].IsNull(int(row)) || column.Compare(q.right[i], int(row), q.left[i+1], q.row) <= 0
}

func (q *spanSearch) endsInTime(i int, row int32) bool {
	return column.Compare(q.right[i+1], int(row), q.left[i], q.row) >= 0
}

// search adds the rows with that key that match on every span to q.found.
func (t spanTree) search(q *spanSearch, key int32) {
	q.from = sort.Search(len(t.entries), func(i int) bool { return t.entries[i].key >= key })
	rest := t.entries[q.from:]
	q.to = q.from + sort.Search(len(rest), func(i int) bool { return rest[i].key > key || !q.startsInTime(0, rest[i].row) })
	t.visit(q, 0, len(t.entries))
}

func (t spanTree) visit(q *spanSearch, from, to int) {
	node := (from + to) / 2
	if max(from, q.from) >= min(to, q.to) || !q.endsInTime(0, t.latest[node]) || q.beaten(t.last[node]) {
		return
	}
	// The side with the later rows goes first, since it may rule out the other.
	sides := [2][2]int{{from, node}, {node + 1, to}}
	if q.only != nil && node+1 < to && t.last[node] == t.last[(node+1+to)/2] {
		sides[0], sides[1] = sides[1], sides[0]
	}
	t.visit(q, sides[0][0], sides[0][1])
	row := t.entries[node].row
	matches := node >= q.from && node < q.to && !q.beaten(row) && (q.wanted == nil || q.wanted(row))
	for i := 0; matches && i < len(q.left); i += 2 {
		matches = q.endsInTime(i, row) && (i == 0 || q.startsInTime(i, row))
	}
	if matches && q.only != nil {
		q.found = q.found[:0]
	}
	if matches {
		q.found = append(q.found, row)
	}
	t.visit(q, sides[1][0], sides[1][1])
}

func (q *spanSearch) beaten(row int32) bool {
	return q.only != nil && len(q.found) > 0 && q.only.compare(row, q.found[0]) <= 0
}

// spanForest is trees that halve in size, so that adding rows rebuilds little.
type spanForest []spanTree

func (f spanForest) with(entries []spanEntry, bounds []*column.Vector, rows *groupedRows) spanForest {
	if len(entries) == 0 {
		return f
	}
	for ; len(f) > 0 && len(f[len(f)-1].entries) <= 2*len(entries); f = f[:len(f)-1] {
		entries = append(f[len(f)-1].entries, entries...)
	}
	return append(f, newSpanTree(entries, bounds, rows))
}
