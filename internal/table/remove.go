package table

import (
	"context"
	"errors"
	"sort"

	"sluice/internal/column"
	"sluice/internal/parquet"
	"sluice/internal/worker"
)

// ErrMissingRows says that a change removes rows which the table does not have.
var ErrMissingRows = errors.New("the rows to remove are not all in the table")

// thinned is a file after rows were removed from it.
type thinned struct {
	old     *File
	removed int
	file    *File        // what is left of a large file
	placed  []int32      // the added rows that it has too
	rows    column.Frame // what is left of a small one
}

// remove rewrites the files of s that hold the removal's rows, and notes that in e. What is left of
// small files is returned for the caller to write, with the added rows that have found a place.
func (t *Table) remove(ctx context.Context, s *State, gone *removal, e *Entry) (left column.Frame, placed []int32, err error) {
	bounds := make([][]byte, gone.rows.Len)
	for i := range bounds {
		bounds[i] = bound(gone.rows.Key, i)
	}
	removed := 0
	queue := worker.NewOrdered(func(th thinned) error {
		if th.removed > 0 {
			removed, e.Remove = removed+th.removed, append(e.Remove, th.old.Name)
		}
		if th.file != nil {
			e.Add, placed = append(e.Add, th.file), append(placed, th.placed...)
		}
		if th.rows.Len > 0 {
			left.Append(th.rows)
		}
		return nil
	})
	defer queue.Abandon()
	room := int64(4 * groupRows)
	for _, f := range s.Files {
		if !f.mayHold(bounds) {
			continue
		}
		small := f.Rows <= min(groupRows, room) && f.Bytes < groupBytes/8
		if small {
			room -= f.Rows
		}
		if err := queue.Submit(func() (thinned, error) { return t.thin(ctx, f, s.Layout, gone, small) }); err != nil {
			return left, nil, err
		}
	}
	if err = queue.Finish(); err == nil && removed != gone.rows.Len {
		err = ErrMissingRows
	}
	return left, placed, err
}

func (t *Table) thin(ctx context.Context, f *File, layout Layout, gone *removal, small bool) (thinned, error) {
	th := thinned{old: f}
	r, err := t.open(ctx, f, Selection{Layout: layout})
	if err != nil {
		return th, err
	}
	defer r.close()
	found := make([]hits, r.Groups())
	for group := range found {
		if found[group], err = r.find(group, gone.rows); err != nil {
			return th, err
		}
		th.removed += len(found[group].rows)
	}
	if th.removed == 0 || int64(th.removed) == f.Rows {
		return th, nil
	}
	var groups []parquet.Group
	for group, h := range found {
		var g parquet.Group
		if len(h.rows) == 0 && !small {
			g, err = r.copyGroup(group)
		} else if successors := gone.successorsIn(h); len(successors) > 0 && !small {
			g, err = gone.patch(r, group, h, successors)
			th.placed = append(th.placed, successors...)
		} else if len(h.rows) < r.Rows(group) {
			var frame column.Frame
			if frame, err = r.read(group); err != nil {
				return th, err
			}
			if frame = frame.Without(h.places); small {
				th.rows.Append(frame)
			} else {
				g = parquet.EncodeGroup(frame.Len, frame.Vectors())
			}
		}
		if err != nil {
			return th, err
		}
		if g.Rows > 0 {
			groups = append(groups, g)
		}
	}
	if small {
		return th, nil
	}
	if th.file, err = describeSorted(groups, len(layout.Columns)); err != nil {
		return th, &FileError{t.ID, f.Name, err}
	}
	return th, t.put(ctx, th.file, layout, groups)
}

// describeSorted reads the bounds from the groups themselves: the old ones may be the keys of deleted rows.
func describeSorted(groups []parquet.Group, keyAt int) (_ *File, err error) {
	f := &File{}
	for _, g := range groups {
		f.Rows += int64(g.Rows)
	}
	for i, g := range []parquet.Group{groups[0], groups[len(groups)-1]} {
		key := make([]*column.Vector, len(g.Chunks)-keyAt)
		for c := range key {
			if key[c], err = g.Chunks[keyAt+c].Decode(); err != nil {
				return nil, err
			}
		}
		if i == 0 {
			f.Min = bound(key, 0)
		} else {
			f.Max = bound(key, g.Rows-1)
		}
	}
	return f, nil
}

// find looks for sorted rows in a row group, unless its statistics rule them out.
func (r *reader) find(group int, rows column.Frame) (h hits, err error) {
	from, to := 0, rows.Len
	if ends := r.keyEnds(group); ends != nil {
		from = sort.Search(rows.Len, func(i int) bool { return column.Compare(rows.Key[0], i, ends, 0) >= 0 })
		to = sort.Search(rows.Len, func(i int) bool { return column.Compare(rows.Key[0], i, ends, 1) > 0 })
	}
	if from >= to {
		return h, nil
	}
	if h.key, err = r.key(group); err != nil {
		return h, err
	}
	// Each side in turn leaps to where the other stands.
	for place, row := 0, from; place < r.Rows(group) && row < to; {
		switch order := column.CompareRows(h.key, place, rows.Key, row); {
		case order < 0:
			place = column.Seek(h.key, place, r.Rows(group), rows.Key, row)
		case order > 0:
			row = column.Seek(rows.Key, row, to, h.key, place)
		default:
			h.places, h.rows = append(h.places, int32(place)), append(h.rows, int32(row))
			place, row = place+1, row+1
		}
	}
	return h, nil
}
