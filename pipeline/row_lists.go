package pipeline

import "slices"

// rowLists has a list of rows for each group. Most keys have one row, which then takes four bytes and no pointer.
type rowLists struct {
	heads []int32 // the only row, noRows, or below that the place of a longer list
	lists [][]int32
	free  []int32 // heads of lists that no group has
}

const noRows = -1

func (l *rowLists) len() int  { return len(l.heads) }
func (l *rowLists) size() int { return 4*len(l.heads) + 32*len(l.lists) }

func (l *rowLists) grow(groups int) {
	had := len(l.heads)
	l.heads = grown(l.heads, groups)
	for group := had; group < groups; group++ {
		l.heads[group] = noRows
	}
}

// get returns rows that are valid until the group is set again.
func (l *rowLists) get(group int32) []int32 {
	switch head := l.heads[group]; {
	case head >= 0:
		return l.heads[group : group+1 : group+1]
	case head == noRows:
		return nil
	default:
		return l.lists[noRows-1-head]
	}
}

// keep is get for rows that stay as they are.
func (l *rowLists) keep(group int32) []int32 {
	if l.heads[group] >= 0 {
		return slices.Clone(l.get(group))
	}
	return l.get(group)
}

func (l *rowLists) set(group int32, rows []int32) {
	head := &l.heads[group]
	if *head < noRows {
		l.lists[noRows-1-*head], l.free = nil, append(l.free, *head)
	}
	switch last := len(l.free) - 1; {
	case len(rows) == 0:
		*head = noRows
	case len(rows) == 1:
		*head = rows[0]
	case last >= 0:
		*head, l.free = l.free[last], l.free[:last]
		l.lists[noRows-1-*head] = rows
	default:
		*head, l.lists = noRows-1-int32(len(l.lists)), append(l.lists, rows)
	}
}
