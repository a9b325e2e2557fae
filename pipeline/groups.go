package pipeline

import (
	"slices"

	"sluice/internal/column"
)

// groupedRows keeps an input's rows by group, each group in the order of the rows' keys. A run
// calls take for each part of the change, then mark. From then until settle it knows both the old
// and the new version.
type groupedRows struct {
	rows   column.Frame
	states []rowState
	groups rowLists
	live   int

	born      int32    // the first row added in this run
	addedIn   []uint32 // the group of each row from born on
	removals  column.Frame
	removedIn []int32 // the group of each of the removals
	dying     []int32
	touched   []int32 // the groups that changed in this run
	isTouched []bool
	old       map[int32][]int32 // what those of them had that were not empty
}

type rowState uint8

const (
	alive rowState = iota
	dying
	gone
)

// inOld and inNew report whether a version has a row.
func (s *groupedRows) inOld(row int32) bool { return row < s.born && s.states[row] != gone }
func (s *groupedRows) inNew(row int32) bool { return s.states[row] == alive }

// of returns a group's rows in the old or the new version. They must not be changed.
func (s *groupedRows) of(group int32, old bool) []int32 {
	if old && s.isTouched[group] {
		return s.old[group]
	}
	return s.groups.get(group)
}

func (s *groupedRows) size() int {
	return s.rows.Size() + s.removals.Size() + 8*s.rows.Len + 16*len(s.addedIn) + s.groups.size() + len(s.isTouched)
}

func (s *groupedRows) grow(groups int) {
	s.groups.grow(groups)
	s.isTouched = grown(s.isTouched, groups)
}

// take notes part of a change, whose rows are in the given groups.
func (s *groupedRows) take(f column.Frame, groups []int32, removed bool) {
	if removed {
		s.removals.Append(column.Frame{Len: f.Len, Key: f.Key})
		s.removedIn = append(s.removedIn, groups...)
		return
	}
	s.addedIn = column.Room(s.addedIn, len(groups))
	for _, group := range groups {
		s.addedIn = append(s.addedIn, uint32(group))
	}
	s.rows.Append(f)
	s.states = grown(s.states, s.rows.Len)
}

func (s *groupedRows) compare(a, b int32) int {
	return column.CompareRows(s.rows.Key, int(a), s.rows.Key, int(b))
}

// mark applies what take noted.
func (s *groupedRows) mark() {
	s.old = map[int32][]int32{}
	for i, group := range s.removedIn {
		s.touch(group)
		rows := s.old[group]
		at, found := slices.BinarySearchFunc(rows, i, func(row int32, i int) int {
			return column.CompareRows(s.rows.Key, int(row), s.removals.Key, i)
		})
		if !found {
			panic("a removed row was never added")
		}
		s.states[rows[at]], s.dying = dying, append(s.dying, rows[at])
	}
	for _, group := range s.touched {
		s.groups.set(group, slices.DeleteFunc(slices.Clone(s.groups.get(group)), func(row int32) bool { return !s.inNew(row) }))
	}
	added := column.Frame{Key: s.rows.Key}.Slice(int(s.born), s.rows.Len).Order()
	groups, added := column.SortByRank(column.Gather(s.addedIn, added), added)
	for i := range added {
		added[i] += s.born
	}
	for from, to := 0, 0; from < len(added); from = to {
		group := int32(groups[from])
		for to < len(added) && groups[to] == groups[from] {
			to++
		}
		s.touch(group)
		s.groups.set(group, s.merge(s.groups.get(group), added[from:to:to]))
	}
	s.live += len(added) - len(s.dying)
	s.addedIn, s.removals, s.removedIn = nil, column.Frame{}, nil
}

func (s *groupedRows) touch(group int32) {
	if !s.isTouched[group] {
		s.isTouched[group], s.touched = true, append(s.touched, group)
		if rows := s.groups.keep(group); len(rows) > 0 {
			s.old[group] = rows
		}
	}
}

// merge leaves rows as they are, for the old version's sake.
func (s *groupedRows) merge(rows, added []int32) []int32 {
	if len(rows) == 0 {
		return added
	}
	if s.compare(rows[len(rows)-1], added[0]) < 0 {
		return append(rows, added...)
	}
	merged := make([]int32, 0, len(rows)+len(added))
	for _, row := range added {
		at, _ := slices.BinarySearchFunc(rows, row, s.compare)
		merged, rows = append(append(merged, rows[:at]...), row), rows[at:]
	}
	return append(merged, rows...)
}

// settle makes the new version the old one. If it renumbers the rows to free those that were
// removed, it returns the old number of each.
func (s *groupedRows) settle() (kept []int32, renumbered bool) {
	for _, group := range s.touched {
		s.isTouched[group] = false
	}
	for _, row := range s.dying {
		s.states[row] = gone
	}
	s.born, s.touched, s.dying, s.old = int32(s.rows.Len), nil, nil, nil
	if s.rows.Len <= 2*s.live+1024 {
		return nil, false
	}
	numbers := column.Sequence(s.live)
	for group := range int32(s.groups.len()) {
		from := len(kept)
		kept = append(kept, s.groups.get(group)...)
		s.groups.set(group, numbers[from:len(kept):len(kept)])
	}
	var rows column.Frame
	rows.Append(s.rows.Take(kept))
	s.rows, s.states, s.born = rows, make([]rowState, len(kept)), int32(len(kept))
	return kept, true
}

// emit emits rows of the store, after shape has been applied to them.
func (s *groupedRows) emit(rows []int32, removed bool, shape func(column.Frame) (column.Frame, error), out emitter) error {
	slices.Sort(rows) // arrival is usually the order of keys, which makes for fewer files
	for part := range slices.Chunk(rows, frameRows) {
		f, err := shape(s.rows.Take(part))
		if err == nil {
			err = out(f, removed)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
