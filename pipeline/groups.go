package pipeline

import (
	"slices"

	"sluice/internal/column"
)

// groupedRows keeps an input's rows by group. During a run it knows both the old and the new
// version; settle forgets the old.
type groupedRows struct {
	rows   column.Frame
	next   []int32 // the next row of the same group, or -1
	dead   []bool
	groups []rowGroup
	live   int

	born     int32   // the first row added in this run
	touched  []int32 // the groups that changed in this run
	removals column.Index
}

type rowGroup struct {
	first, last int32
	// before and after count the group's rows in the old and the new version.
	before, after int32
	touched       bool
	loses         bool
}

// version picks among the rows of a run.
type version uint8

const (
	oldRows version = iota
	newRows
	removedRows
	addedRows
)

// versionOf returns the version that removed or added rows belong to.
func versionOf(removed bool) version {
	if removed {
		return oldRows
	}
	return newRows
}

func (s *groupedRows) has(row int32, v version) bool {
	switch v {
	case oldRows:
		return row < s.born
	case newRows:
		return !s.dead[row]
	case removedRows:
		return s.dead[row]
	}
	return row >= s.born
}

// appendRows appends the rows that a group has in a version.
func (s *groupedRows) appendRows(rows []int32, group int32, v version) []int32 {
	for row := s.groups[group].first; row >= 0; row = s.next[row] {
		if s.has(row, v) {
			rows = append(rows, row)
		}
	}
	return rows
}

func (s *groupedRows) grow(groups int) {
	for len(s.groups) < groups {
		s.groups = append(s.groups, rowGroup{first: -1, last: -1})
	}
}

// take notes part of a change, whose rows are in the given groups. Call mark after the last.
func (s *groupedRows) take(f column.Frame, groups []int32, removed bool) {
	for _, number := range groups {
		g := &s.groups[number]
		if !g.touched {
			g.touched, s.touched = true, append(s.touched, number)
		}
		if removed {
			g.after, g.loses = g.after-1, true
			s.live--
			continue
		}
		s.link(g, int32(len(s.next)))
		s.next, s.dead = append(s.next, -1), append(s.dead, false)
		g.after++
		s.live++
	}
	if removed {
		s.removals.Add(f.Key, f.Len)
	} else {
		s.rows.Append(f)
	}
}

func (s *groupedRows) link(g *rowGroup, row int32) {
	if g.first < 0 {
		g.first = row
	} else {
		s.next[g.last] = row
	}
	g.last = row
}

// mark finds the rows that take was told are removed.
func (s *groupedRows) mark() {
	var candidates []int32
	for _, number := range s.touched {
		if s.groups[number].loses {
			candidates = s.appendRows(candidates, number, oldRows)
		}
	}
	if len(candidates) > 0 {
		keys := column.Frame{Key: s.rows.Key}.Take(candidates)
		for i, number := range s.removals.Find(keys.Key, keys.Len) {
			s.dead[candidates[i]] = number >= 0
		}
	}
	s.removals = column.Index{}
}

// settle makes the new version the old one.
func (s *groupedRows) settle() {
	var rows []int32
	for _, number := range s.touched {
		g := &s.groups[number]
		if g.loses {
			rows = s.appendRows(rows[:0], number, newRows)
			g.first = -1
			for _, row := range rows {
				s.link(g, row)
				s.next[row] = -1
			}
		}
		g.before, g.touched, g.loses = g.after, false, false
	}
	s.born, s.touched = int32(len(s.next)), nil
	if len(s.next) > 2*s.live+1024 {
		s.compact()
	}
}

// compact frees the rows that were removed.
func (s *groupedRows) compact() {
	kept, next := make([]int32, 0, s.live), make([]int32, 0, s.live)
	for number := range s.groups {
		g, first := &s.groups[number], int32(len(kept))
		if kept = s.appendRows(kept, int32(number), newRows); g.first < 0 {
			continue
		}
		g.first, g.last = first, int32(len(kept)-1)
		for row := first; row < g.last; row++ {
			next = append(next, row+1)
		}
		next = append(next, -1)
	}
	var rows column.Frame
	rows.Append(s.rows.Take(kept))
	s.rows, s.next, s.dead, s.born = rows, next, make([]bool, len(kept)), int32(len(kept))
}

// emptyFrame returns no rows, in the shape that s emits.
func (s *step) emptyFrame() column.Frame {
	f := column.Frame{Columns: make([]*column.Vector, len(s.Columns))}
	for c, field := range s.Columns {
		if s.demand.columns[c] {
			f.Columns[c] = column.New(field.Type)
		}
	}
	if s.demand.key {
		for _, t := range s.Key {
			f.Key = append(f.Key, column.New(t))
		}
	}
	return f
}

// none returns n times the row -1, which Take turns into nulls.
func none(n int) []int32 { return slices.Repeat([]int32{-1}, n) }
