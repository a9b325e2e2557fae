package table

import (
	"bytes"
	"context"
	"errors"
	"slices"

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
	rows    column.Frame // what is left of a small one
}

// remove rewrites the files of s that hold the given rows, and notes that in e. What is left of
// small files is returned for the caller to write.
func (t *Table) remove(ctx context.Context, s *State, rows column.Frame, e *Entry) (left column.Frame, err error) {
	if rows.Len == 0 {
		return left, nil
	}
	var keys column.Index
	keys.Add(rows.Key, rows.Len)
	bounds := make([][]byte, rows.Len)
	for i := range bounds {
		bounds[i] = bound(rows.Key, i)
	}
	slices.SortFunc(bounds, bytes.Compare)

	removed := 0
	queue := worker.NewOrdered(func(th thinned) error {
		if th.removed > 0 {
			removed, e.Remove = removed+th.removed, append(e.Remove, th.old.Name)
		}
		if th.file != nil {
			e.Add = append(e.Add, th.file)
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
		if err := queue.Submit(func() (thinned, error) { return t.thin(ctx, f, s.Layout, &keys, small) }); err != nil {
			return left, err
		}
	}
	if err = queue.Finish(); err == nil && removed != rows.Len {
		err = ErrMissingRows
	}
	return left, err
}

func (t *Table) thin(ctx context.Context, f *File, layout Layout, keys *column.Index, small bool) (thinned, error) {
	th := thinned{old: f}
	r, err := t.open(ctx, f, Selection{Layout: layout})
	if err != nil {
		return th, err
	}
	defer r.close()
	kept := make([][]int32, r.Groups())
	rest := &File{} // with bounds of its own: the old ones may be the keys of deleted rows
	for group := range kept {
		key, err := r.key(group)
		if err != nil {
			return th, err
		}
		kept[group] = make([]int32, 0, r.Rows(group))
		for row, number := range keys.Find(key, r.Rows(group)) {
			if number < 0 {
				kept[group] = append(kept[group], int32(row))
			}
		}
		th.removed += r.Rows(group) - len(kept[group])
		if rows := kept[group]; len(rows) > 0 {
			if rest.Rows == 0 {
				rest.Min = bound(key, int(rows[0]))
			}
			rest.Rows, rest.Max = rest.Rows+int64(len(rows)), bound(key, int(rows[len(rows)-1]))
		}
	}
	if th.removed == 0 || int64(th.removed) == f.Rows {
		return th, nil
	}
	var groups []parquet.Group
	for group, rows := range kept {
		if len(rows) == 0 {
			continue
		}
		if len(rows) == r.Rows(group) && !small {
			g, err := r.copyGroup(group)
			if err != nil {
				return th, err
			}
			groups = append(groups, g)
			continue
		}
		frame, err := r.read(group)
		if err != nil {
			return th, err
		}
		if frame = frame.Keep(rows); small {
			th.rows.Append(frame)
		} else {
			groups = append(groups, parquet.EncodeGroup(frame.Len, frame.Vectors()))
		}
	}
	if small {
		return th, nil
	}
	th.file = rest
	return th, t.put(ctx, th.file, layout, groups)
}
