package pipeline

import (
	"slices"

	"sluice/internal/column"
)

// frameRows is about how many rows an operator that multiplies them emits at a time.
const frameRows = 64 << 10

// joiner remembers the right rows, and how many left rows have each key. Removed left rows meet
// the old right rows, and added ones the new. The left rows that stay matter only where the right
// side changed, and are found by a scan.
type joiner struct {
	*join
	step   *step
	keys   column.Index
	rights groupedRows // by key
	lefts  []leftCount
	// changed has the keys whose left rows changed in this run.
	changed []int32
}

type leftCount struct {
	rows int64
	// gained and lost count within this run.
	gained, lost int64
}

func (c leftCount) after() int64 { return c.rows + c.gained - c.lost }

func (j *joiner) apply(in []input, out emitter) error {
	err := in[1].change(func(f column.Frame, removed bool) error {
		j.rights.take(f, j.number(f.Pick(j.right), f.Len), removed)
		return nil
	})
	if err != nil {
		return err
	}
	j.rights.mark()

	var departed column.Index // the row keys of removed left rows
	err = in[0].change(func(f column.Frame, removed bool) error {
		keys := j.leftKeys(f)
		j.count(keys, removed)
		if removed && len(j.rights.touched) > 0 {
			departed.Add(f.Key, f.Len)
		}
		if out == nil {
			return nil
		}
		return j.pair(f, keys, versionOf(removed), out)
	})
	if err == nil && out != nil {
		err = j.pairStaying(in[0], &departed, out)
	}
	if err == nil && out != nil && j.keepRight {
		err = j.emitUnmatchedRights(out)
	}
	for _, key := range j.changed {
		j.lefts[key] = leftCount{rows: j.lefts[key].after()}
	}
	j.changed = nil
	j.rights.settle()
	return err
}

// number returns the number of each row's key.
func (j *joiner) number(columns []*column.Vector, n int) []int32 {
	keys := j.keys.Add(j.comparable(columns), n)
	j.rights.grow(j.keys.Len())
	j.lefts = append(j.lefts, make([]leftCount, j.keys.Len()-len(j.lefts))...)
	return keys
}

// leftKeys is number for left rows, with -1 for a key that holds a null and so matches nothing.
func (j *joiner) leftKeys(f column.Frame) []int32 {
	columns := f.Pick(j.left)
	keys := j.number(columns, f.Len)
	for _, v := range columns {
		for row, null := range v.Nulls {
			if null {
				keys[row] = -1
			}
		}
	}
	return keys
}

func (j *joiner) count(keys []int32, removed bool) {
	for _, key := range keys {
		if key < 0 {
			continue
		}
		c := &j.lefts[key]
		if c.gained+c.lost == 0 {
			j.changed = append(j.changed, key)
		}
		if removed {
			c.lost++
		} else {
			c.gained++
		}
	}
}

// pair emits left rows with their matches among some of the right rows. Old and removed right rows
// give removed rows.
func (j *joiner) pair(f column.Frame, keys []int32, v version, out emitter) error {
	lefts, rights := make([]int32, 0, f.Len), make([]int32, 0, f.Len)
	repeats := false
	for row, key := range keys {
		if key >= 0 {
			rights = j.rights.appendRows(rights, key, v)
		}
		if len(rights) == len(lefts) && j.keepLeft && j.unmatched(key, v) {
			rights = append(rights, -1)
		}
		repeats = repeats || len(rights) > len(lefts)+1
		for len(lefts) < len(rights) {
			lefts = append(lefts, int32(row))
		}
		if len(lefts) == 0 || row < f.Len-1 && (!repeats || len(lefts) < frameRows) {
			continue
		}
		left := f
		if repeats || len(lefts) < f.Len {
			left = f.Take(lefts)
		}
		if err := j.emit(left, j.rights.rows.Take(rights), v == oldRows || v == removedRows, out); err != nil {
			return err
		}
		lefts, rights = nil, nil
	}
	return nil
}

// unmatched reports whether a left row that found no match among some right rows stands alone
// there. A staying row loses that place when its key gains its first right row, and the reverse.
func (j *joiner) unmatched(key int32, v version) bool {
	switch v {
	case removedRows:
		return j.rights.groups[key].before == 0
	case addedRows:
		return j.rights.groups[key].after == 0
	}
	return true
}

func (j *joiner) emit(left, right column.Frame, removed bool, out emitter) error {
	f, err := j.combine(j.step, left, right)
	if err != nil {
		return err
	}
	return out(f, removed)
}

// pairStaying emits what the right side's change does to the left rows that both versions have.
func (j *joiner) pairStaying(left input, departed *column.Index, out emitter) error {
	var examples []int32 // a right row for each such key
	for _, key := range j.rights.touched {
		if j.lefts[key].rows > j.lefts[key].lost {
			examples = append(examples, j.rights.groups[key].first)
		}
	}
	if len(examples) == 0 {
		return nil
	}
	values := column.Frame{Columns: j.rights.rows.Pick(j.right)}.Take(examples)
	return left.before(keyFilter(j.left, j.comparable(values.Columns), values.Len, j.comparable), func(f column.Frame) error {
		keys, gone := j.leftKeys(f), departed.Find(f.Key, f.Len)
		f = f.Where(func(row int) bool { return gone[row] < 0 && keys[row] >= 0 && j.rights.groups[keys[row]].touched })
		keys = j.leftKeys(f)
		if err := j.pair(f, keys, removedRows, out); err != nil {
			return err
		}
		return j.pair(f, keys, addedRows, out)
	})
}

// emitUnmatchedRights puts right the rows of every key that changed on either side.
func (j *joiner) emitUnmatchedRights(out emitter) error {
	var removed, added []int32
	visit := func(key int32) {
		switch alone, stillAlone := j.lefts[key].rows == 0, j.lefts[key].after() == 0; {
		case alone && stillAlone:
			removed, added = j.rights.appendRows(removed, key, removedRows), j.rights.appendRows(added, key, addedRows)
		case alone:
			removed = j.rights.appendRows(removed, key, oldRows)
		case stillAlone:
			added = j.rights.appendRows(added, key, newRows)
		}
	}
	for _, key := range j.rights.touched {
		visit(key)
	}
	for _, key := range j.changed {
		if !j.rights.groups[key].touched {
			visit(key)
		}
	}
	for side, rows := range [][]int32{removed, added} {
		slices.Sort(rows)
		for part := range slices.Chunk(rows, frameRows) {
			if err := j.emit(j.step.inputs[0].emptyFrame().Take(none(len(part))), j.rights.rows.Take(part), side == 0, out); err != nil {
				return err
			}
		}
	}
	return nil
}
