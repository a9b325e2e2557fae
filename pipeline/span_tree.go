package pipeline

import (
	"cmp"
	"math"
	"slices"

	"sluice/internal/column"
)

// spanEntry is a right row under the number of its equal keys.
type spanEntry struct {
	key, row int32
	// These are of the row's first span and of its subtree. Being rough, they can only rule rows out.
	start, end, latest float64
	// last is the subtree's row that comes last in the table.
	last int32
}

// spanTree finds the right rows whose first span overlaps a left row's, in logarithmic time. Its
// entries are sorted by key and start, and the middle of each run of them is a node.
type spanTree []spanEntry

// roughly returns a bound as a double, which keeps its order. A null is the given end of all values.
func roughly(v *column.Vector, row, nullSign int) float64 {
	switch {
	case v.IsNull(row):
		return math.Inf(nullSign)
	case v.Type != doubleType:
		return v.Exact(row).Float(0)
	case math.IsNaN(v.Floats[row]):
		return math.Inf(1)
	}
	return v.Floats[row]
}

func newSpanTree(entries []spanEntry, bounds []*column.Vector, rows *groupedRows) spanTree {
	for i, e := range entries {
		entries[i].start, entries[i].end = roughly(bounds[0], int(e.row), -1), roughly(bounds[1], int(e.row), 1)
	}
	slices.SortFunc(entries, func(a, b spanEntry) int { return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.start, b.start)) })
	if len(entries) > 0 {
		spanTree(entries).summarize(rows)
	}
	return entries
}

// summarize fills in what each node knows of its subtree, and returns the root.
func (t spanTree) summarize(rows *groupedRows) *spanEntry {
	node := &t[len(t)/2]
	node.latest, node.last = node.end, node.row
	for _, side := range []spanTree{t[:len(t)/2], t[len(t)/2+1:]} {
		if len(side) == 0 {
			continue
		}
		child := side.summarize(rows)
		if node.latest = max(node.latest, child.latest); rows.compare(child.last, node.last) > 0 {
			node.last = child.last
		}
	}
	return node
}

// spanSearch is one left row, to be matched with right rows.
type spanSearch struct {
	left, right []*column.Vector // bounds
	row         int
	found       []int32
	// wanted picks among the rows that match. With only set, just the last of them is found.
	wanted func(row int32) bool
	only   *groupedRows

	key       int32
	low, high float64
}

// search adds the rows with that key that match on every span to q.found.
func (t spanTree) search(q *spanSearch, key int32) {
	if len(t) > 0 {
		q.key, q.low, q.high = key, roughly(q.left[0], q.row, 1), roughly(q.left[1], q.row, 1)
		t.visit(q)
	}
}

func (t spanTree) visit(q *spanSearch) {
	for len(t) > 0 {
		node, before, after := &t[len(t)/2], t[:len(t)/2], t[len(t)/2+1:]
		switch {
		case node.latest < q.low || q.beaten(node.last):
			return
		case node.key < q.key:
			t = after
		case node.key > q.key || node.start > q.high:
			t = before
		default:
			// The side with the later rows goes first, since it may rule out the other.
			if q.only != nil && len(after) > 0 && node.last == after[len(after)/2].last {
				before, after = after, before
			}
			if before.visit(q); node.end >= q.low {
				q.try(node.row)
			}
			t = after
		}
	}
}

// try compares exactly. Compare puts a null last, which is right for an open end.
func (q *spanSearch) try(row int32) {
	if q.beaten(row) || q.wanted != nil && !q.wanted(row) {
		return
	}
	for i := 0; i < len(q.left); i += 2 {
		start, end := q.right[i], q.right[i+1]
		if column.Compare(end, int(row), q.left[i], q.row) < 0 || !start.IsNull(int(row)) && column.Compare(start, int(row), q.left[i+1], q.row) > 0 {
			return
		}
	}
	if q.only != nil {
		q.found = q.found[:0]
	}
	q.found = append(q.found, row)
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
	for ; len(f) > 0 && len(f[len(f)-1]) <= 2*len(entries); f = f[:len(f)-1] {
		entries = append(f[len(f)-1], entries...)
	}
	return append(f, newSpanTree(entries, bounds, rows))
}
