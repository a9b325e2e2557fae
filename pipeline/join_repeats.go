package pipeline

import (
	"slices"

	"sluice/internal/column"
)

// listedRepeats is how many repeated keys a warning lists.
const listedRepeats = 10

// repeatedKeys follows which keys a join's right side has more than once.
type repeatedKeys struct {
	count  int
	listed []int32 // the lowest of them
}

// update must come before the right rows settle.
func (r *repeatedKeys) update(j *joiner) {
	if len(j.rights.touched) == 0 {
		return
	}
	values := j.rights.rows.Pick(j.right)
	repeats := func(key int32, old bool) bool {
		rows := j.rights.of(key, old)
		return len(rows) > 1 && !hasNull(values, int(rows[0]))
	}
	for _, key := range j.rights.touched {
		if is := repeats(key, false); is != repeats(key, true) {
			r.count += int(sign(!is))
		}
	}
	candidates := j.rights.touched
	if slices.ContainsFunc(r.listed, func(key int32) bool { return !repeats(key, false) }) {
		candidates, r.listed = column.Sequence(j.rights.groups.len()), nil
	}
	for _, key := range candidates {
		if !repeats(key, false) {
			continue
		}
		at, found := slices.BinarySearchFunc(r.listed, key, func(a, b int32) int {
			return column.CompareRows(values, int(j.rights.groups.get(a)[0]), values, int(j.rights.groups.get(b)[0]))
		})
		if !found && at < listedRepeats {
			r.listed = slices.Insert(r.listed, at, key)
			r.listed = r.listed[:min(len(r.listed), listedRepeats)]
		}
	}
}

// repeats is repeatedKeys apart from its joiner, so that those of several parts can be added up.
type repeats struct {
	count    int
	examples []repeat
}

type repeat struct {
	values      []*column.Vector // one row, of the right side
	comparable  []*column.Vector
	text        string
	left, right int64
}

func repeatsOf(op remembering) (r repeats) {
	j, ok := op.(*joiner)
	if !ok {
		return r
	}
	r.count = j.repeated.count
	for _, key := range j.repeated.listed {
		rows := j.rights.groups.get(key)
		var own column.Frame
		own.AppendRows(column.Frame{Columns: j.rights.rows.Pick(j.right)}, int(rows[0]), int(rows[0])+1)
		text := describeRow(j.step.inputs[1].Columns, j.right, own.Columns, 0)
		r.examples = append(r.examples, repeat{own.Columns, j.comparable(own.Columns), text, j.lefts[key], int64(len(rows))})
	}
	return r
}

// forget drops the examples with the given keys, or all if that is nil.
func (r *repeats) forget(keys *column.Index) {
	r.examples = slices.DeleteFunc(r.examples, func(e repeat) bool { return keys == nil || keys.Find(e.comparable, 1)[0] >= 0 })
}

// replace takes in what a run did to one part.
func (r *repeats) replace(before, after repeats) {
	r.count += after.count - before.count
	r.examples = append(r.examples, after.examples...)
	slices.SortFunc(r.examples, func(a, b repeat) int { return column.CompareRows(a.values, 0, b.values, 0) })
	r.examples = r.examples[:min(len(r.examples), listedRepeats)]
}
