package table

import (
	"slices"

	"sluice/internal/column"
	"sluice/internal/parquet"
	"sluice/internal/worker"
)

// removal is rows to take out of a view's files, in the order of their keys.
type removal struct {
	rows column.Frame
	// successors has, for each row, the one among added that may take its place in its file, or -1.
	// It is nil if none may.
	successors []int32
	added      column.Frame
}

// succeededBy pairs the rows with added ones, also in order, whose keys start alike.
func (r *removal) succeededBy(added column.Frame) {
	r.added, r.successors = added, slices.Repeat([]int32{-1}, r.rows.Len)
	for old, next := 0, 0; old < r.rows.Len && next < added.Len; {
		order := column.Compare(r.rows.Key[0], old, added.Key[0], next)
		if order == 0 {
			r.successors[old] = int32(next)
		}
		if order <= 0 {
			old++
		}
		if order >= 0 {
			next++
		}
	}
}

// hits are the rows of one row group that go: their places in it, and in the removal.
type hits struct {
	key          []*column.Vector // of the whole group
	places, rows []int32
}

// successorsIn returns the added rows that can stand where a group's hits do, or nil unless all can.
func (r *removal) successorsIn(h hits) []int32 {
	if r.successors == nil || len(h.rows) == 0 {
		return nil
	}
	successors, last := column.Gather(r.successors, h.rows), int32(h.key[0].Len-1)
	for i, place := range h.places {
		next := int(successors[i])
		// It must lie strictly between its neighbours, and within the group's range. Successors are in order.
		if next < 0 || column.CompareRows(r.added.Key, next, h.key, int(max(place-1, 0))) < min(int(place), 1) ||
			column.CompareRows(h.key, int(min(place+1, last)), r.added.Key, next) < min(int(last-place), 1) {
			return nil
		}
	}
	return successors
}

// patch returns a row group with successors in the places of its hits. Only the columns in which
// they differ are decoded.
func (r *removal) patch(file *reader, group int, h hits, successors []int32) (parquet.Group, error) {
	g, err := file.copyGroup(group)
	if err != nil {
		return g, err
	}
	was, is := r.rows.Take(h.rows).Vectors(), r.added.Take(successors).Vectors()
	return g, worker.Columns(len(is), g.Rows, func(c int) error {
		if column.Identical(was[c], is[c]) {
			return nil
		}
		v, err := file.vector(group, c)
		if err == nil {
			g.Chunks[c] = parquet.Encode(v.With(h.places, is[c]))
		}
		return err
	})
}
