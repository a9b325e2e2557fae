package pipeline

import "sluice/internal/column"

// extreme is the value of the row that is least or greatest: by that value for min and max, by
// its place for first and last. When that row is removed, only the group's other rows can tell
// the next, so the group is stale until they are added again.
type extreme struct {
	perGroup[extremeTotal]
	better   int // the sign of a comparison that wins
	byValue  bool
	best     column.Frame // the value, keyed by what is compared
	improved []int32
}

type extremeTotal struct {
	// ties counts the rows that compare as the best, and rows all that take part.
	ties, rows int64
	at         int32 // in best or, while fresh, in the rows being added
	fresh      bool
}

func (t *extreme) size() int { return t.perGroup.size() + t.best.Size() }

func (t *extreme) add(groups []int32, in argument, from int, removed bool) {
	rows := column.Frame{Columns: []*column.Vector{in.values}, Key: in.order}
	if t.byValue {
		rows.Key = rows.Columns
	}
	for i, g := range groups {
		row := from + i
		if t.byValue && in.values.IsNull(row) {
			continue
		}
		total, order := &t.groups[g], t.better
		if total.fresh {
			order = column.CompareRows(rows.Key, row, rows.Key, int(total.at))
		} else if total.rows > 0 {
			order = column.CompareRows(rows.Key, row, t.best.Key, int(total.at))
		}
		total.rows += sign(removed)
		switch {
		case order == 0 && (removed || t.byValue):
			total.ties += sign(removed)
		case !removed && (order == t.better || order == 0):
			// A row that comes with the key of the best one replaces it, which may not have left yet.
			if order != 0 {
				total.ties = 0
			}
			if !total.fresh {
				t.improved = append(t.improved, g)
			}
			total.at, total.ties, total.fresh = int32(row), total.ties+1, true
		}
	}
	for _, g := range t.improved {
		total := &t.groups[g]
		t.best.AppendRows(rows, int(total.at), int(total.at)+1)
		total.at, total.fresh = int32(t.best.Len-1), false
	}
	if t.improved = t.improved[:0]; t.best.Len > 2*len(t.groups)+1024 {
		t.compact()
	}
}

func (t *extreme) compact() {
	var kept column.Frame
	for g := range t.groups {
		if total := &t.groups[g]; total.rows > 0 {
			kept.AppendRows(t.best, int(total.at), int(total.at)+1)
			total.at = int32(kept.Len - 1)
		}
	}
	t.best = kept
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

func (t *extreme) appendResult(out *column.Vector, group int32) error {
	if total := t.groups[group]; total.rows > 0 {
		out.AppendRow(t.best.Columns[0], int(total.at))
	} else {
		out.AppendNull()
	}
	return nil
}
