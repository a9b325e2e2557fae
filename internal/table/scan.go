package table

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sluice/internal/column"
	"sluice/internal/parquet"
	"sluice/internal/store"
	"sluice/internal/worker"
)

// Selection says what to read of a file.
type Selection struct {
	Layout
	Need  []bool // for each column; nil for all
	NoKey bool
	// Filter, if set, is tried on its own columns first, and the rest is read only where it matches.
	Filter *Filter
}

// Filter picks rows by some of their columns. Match may be called concurrently.
type Filter struct {
	Columns []int
	Match   func(columns []*column.Vector, n int) []int32
	// Within, if set, has the least and the greatest value of the first column that can match.
	Within *column.Vector
}

// Scan reads files on all cores and emits their rows, a row group at a time, in the files' order.
func (t *Table) Scan(ctx context.Context, files []*File, sel Selection, emit func(column.Frame) error) error {
	type result struct {
		frame column.Frame
		last  bool
	}
	var open []*reader
	defer func() {
		for _, r := range open {
			r.close()
		}
	}()
	ahead := t.openAhead(ctx, files, sel)
	defer ahead.close()
	queue := worker.NewOrdered(func(r result) error {
		if r.last {
			open[0].close()
			open = open[1:]
		}
		if r.frame.Len == 0 {
			return ctx.Err()
		}
		return emit(r.frame)
	})
	defer queue.Abandon()
	for range files {
		r, err := ahead.next()
		if err != nil {
			return err
		}
		open = append(open, r)
		for group := range r.Groups() {
			err := queue.Submit(func() (result, error) {
				frame, err := r.read(group)
				return result{frame, group == r.Groups()-1}, cmp.Or(err, ctx.Err())
			})
			if err != nil {
				return err
			}
		}
	}
	return queue.Finish()
}

// FileColumns returns the columns that a file has.
func (t *Table) FileColumns(ctx context.Context, f *File) (column.Schema, error) {
	r, err := t.open(ctx, f, Selection{})
	if err != nil {
		return nil, err
	}
	defer r.close()
	return r.columns(), nil
}

// columns returns the file's columns without Sluice's own, which come last.
func (r *reader) columns() column.Schema {
	return slices.DeleteFunc(slices.Clone(r.Schema), func(f column.Field) bool { return strings.HasPrefix(f.Name, column.Reserved) })
}

// reader reads one file under a layout, which may be newer than the file.
type reader struct {
	*parquet.File
	object store.Object
	table  string
	file   *File
	sel    Selection
	stored column.Schema
	// positions has the place in the file of each stored column, or -1.
	positions []int
	// starts has the number of rows before each group.
	starts []int64
}

func (t *Table) open(ctx context.Context, f *File, sel Selection) (*reader, error) {
	object, err := t.store.Open(ctx, t.Key(f.Name))
	if errors.Is(err, store.ErrNotFound) {
		if head, failed := t.Refresh(ctx); failed != nil {
			err = failed
		} else if len(Missing([]*File{f}, head.AllFiles())) > 0 {
			err = ErrTooOld
		}
	}
	if err != nil {
		return nil, &FileError{t.ID, f.Name, err}
	}
	r := &reader{object: object, table: t.ID, file: f}
	if r.File, err = parquet.Open(object, object.Size()); err != nil {
		r.close()
		return nil, &FileError{t.ID, f.Name, err}
	}
	r.use(sel)
	var rows int64
	for group := range r.Groups() {
		r.starts, rows = append(r.starts, rows), rows+int64(r.Rows(group))
	}
	if rows != f.Rows {
		r.close()
		return nil, &FileError{t.ID, f.Name, fmt.Errorf("the file is damaged: it has %d rows, not %d", rows, f.Rows)}
	}
	return r, nil
}

// use sets what is read, and finds the columns by their names.
func (r *reader) use(sel Selection) {
	if r.file.scattered() {
		sel.Key = sel.KeyTypes()
	}
	r.sel, r.stored, r.positions = sel, sel.stored(), nil
	inFile := r.Schema.Positions()
	for _, field := range r.stored {
		at, ok := inFile[column.Fold(field.Name)]
		if !ok {
			at = -1
		}
		r.positions = append(r.positions, at)
	}
}

func (r *reader) close() { _ = r.object.Close() }

func (r *reader) read(group int) (column.Frame, error) {
	only := r.file.only
	if only == nil {
		return r.readRows(group, nil)
	}
	key, err := r.key(group)
	if err != nil || !only.Within(key[0].Ints[0], key[0].Ints[r.Rows(group)-1]) {
		return column.Frame{}, err
	}
	return r.readRows(group, func(row int32) bool { return !only.Has(key[0].Ints[row]) })
}

// readRows reads a row group. skip may be nil.
func (r *reader) readRows(group int, skip func(row int32) bool) (frame column.Frame, err error) {
	frame = column.Frame{Len: r.Rows(group), Columns: make([]*column.Vector, len(r.sel.Columns))}
	var matches []int32
	if filter := r.sel.Filter; filter != nil {
		if filter.Within != nil {
			if ends := r.ends(group, filter.Columns[0]); ends != nil && (column.Compare(ends, 1, filter.Within, 0) < 0 || column.Compare(ends, 0, filter.Within, 1) > 0) {
				return column.Frame{}, nil
			}
		}
		for _, c := range filter.Columns {
			if frame.Columns[c], err = r.vector(group, c); err != nil {
				return frame, err
			}
		}
		if matches = filter.Match(frame.Pick(filter.Columns), frame.Len); len(matches) == 0 {
			return column.Frame{}, nil
		}
	}
	err = worker.Columns(len(frame.Columns), frame.Len, func(c int) (err error) {
		if frame.Columns[c] == nil && (r.sel.Need == nil || r.sel.Need[c]) {
			frame.Columns[c], err = r.vector(group, c)
		}
		return err
	})
	if err == nil && !r.sel.NoKey {
		frame.Key, err = r.key(group)
	}
	if skip != nil {
		if matches == nil {
			matches = column.Sequence(frame.Len)
		}
		matches = slices.DeleteFunc(matches, skip)
	}
	if matches != nil && err == nil {
		frame = frame.Keep(matches)
	}
	return frame, err
}

func (r *reader) key(group int) (key []*column.Vector, err error) {
	if r.sel.Key == nil {
		return []*column.Vector{column.FromInts(column.Of(column.Integer), r.file.IDs.list(r.starts[group], r.Rows(group)))}, nil
	}
	key = make([]*column.Vector, len(r.sel.Key))
	for i := range key {
		if key[i], err = r.vector(group, len(r.sel.Columns)+i); err != nil {
			return nil, err
		}
	}
	return key, nil
}

// keyEnds returns the least and the greatest value in the first column of a group's key, or nil if only reading it would tell.
func (r *reader) keyEnds(group int) *column.Vector {
	if r.sel.Key == nil {
		first, last := r.file.IDs.list(r.starts[group], 1), r.file.IDs.list(r.starts[group]+int64(r.Rows(group))-1, 1)
		return column.FromInts(column.Of(column.Integer), append(first, last...))
	}
	return r.ends(group, len(r.sel.Columns))
}

// ends is keyEnds for a stored column.
func (r *reader) ends(group, c int) *column.Vector {
	if at := r.positions[c]; at >= 0 && r.Schema[at].Type == r.stored[c].Type {
		return r.Ends(group, at)
	}
	return nil
}

// chunk returns a stored column as it is in the file, or the zero Chunk if the file lacks it.
func (r *reader) chunk(group, c int) (parquet.Chunk, error) {
	if r.positions[c] < 0 {
		return parquet.Chunk{}, nil
	}
	chunk, err := r.Chunk(group, r.positions[c])
	if err != nil {
		return chunk, &FileError{r.table, r.file.Name, err}
	}
	return chunk, nil
}

func (r *reader) vector(group, c int) (*column.Vector, error) {
	field := r.stored[c]
	chunk, err := r.chunk(group, c)
	if err != nil || chunk.Empty() {
		return column.Void(field.Type, r.Rows(group)), err
	}
	v, err := chunk.Decode()
	if err != nil {
		return nil, &FileError{r.table, r.file.Name, err}
	}
	converted, misfit := column.Convert(v, field.Type)
	if converted == nil {
		return nil, &MisfitError{Column: c, Value: v.Slice(misfit, misfit+1)}
	}
	return converted, nil
}

// MisfitError says that a stored value does not fit the type that it was read as.
type MisfitError struct {
	Column int
	Value  *column.Vector // one row
}

func (e *MisfitError) Error() string {
	return fmt.Sprintf("the stored value %.60q does not fit the column's type", e.Value.AppendText(nil, 0))
}
