package pipeline

import "sluice/internal/column"

// extreme is the minimum or the maximum. When the last row that has it is removed, only the
// group's other rows can tell the next, so the group is stale until they are added again.
type extreme struct {
	better int // the sign of a comparison that wins
	values *column.Vector
	groups []extremeTotal
}

type extremeTotal struct {
	at int32 // in values or, while fresh, in the vector being added
	// ties counts the rows that have the value, and rows all that are not null.
	ties, rows int64
	fresh      bool
}

func (t *extreme) grow(groups int) { t.groups = grown(t.groups, groups) }

func (t *extreme) add(groups []int32, v *column.Vector, removed bool) {
	var improved []int32
	for row, g := range groups {
		if v.IsNull(row) {
			continue
		}
		total, order := &t.groups[g], t.better
		if total.fresh {
			order = column.Compare(v, row, v, int(total.at))
		} else if total.rows > 0 {
			order = column.Compare(v, row, t.values, int(total.at))
		}
		total.rows += sign(removed)
		if order == 0 {
			total.ties += sign(removed)
		} else if order == t.better && !removed {
			if !total.fresh {
				improved = append(improved, g)
			}
			total.at, total.ties, total.fresh = int32(row), 1, true
		}
	}
	for _, g := range improved {
		total := &t.groups[g]
		t.values.AppendRow(v, int(total.at))
		total.at, total.fresh = int32(t.values.Len-1), false
	}
	if t.values.Len > 2*len(t.groups)+1024 {
		t.compact()
	}
}

func (t *extreme) compact() {
	kept := column.New(t.values.Type)
	for g := range t.groups {
		if total := &t.groups[g]; total.rows > 0 {
			kept.AppendRow(t.values, int(total.at))
			total.at = int32(kept.Len - 1)
		}
	}
	t.values = kept
}

// resetStale empties those of the groups that are stale, and returns them.
func (t *extreme) resetStale(groups []int32) (stale []int32) {
	for _, g := range groups {
		if total := &t.groups[g]; total.rows > 0 && total.ties == 0 {
			*total, stale = extremeTotal{}, append(stale, g)
		}
	}
	return stale
}

func (t *extreme) result(groups []int32) (*column.Vector, error) {
	rows := none(len(groups))
	for i, g := range groups {
		if t.groups[g].rows > 0 {
			rows[i] = t.groups[g].at
		}
	}
	return t.values.Take(rows), nil
}
