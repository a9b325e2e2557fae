// Package parquetfile reads Parquet files that anyone may have written.
//
// parquet-go decodes the metadata. The pages are decoded here, because its page reader allocates
// whatever a run, a delta header or a compressed block declares.
package parquetfile

import (
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/format"

	"sluice/internal/column"
)

const (
	maxColumns = 2000
	maxDepth   = 128
	maxPage    = 256 << 20 // bytes in a page, a dictionary or one row's lists and maps
	maxHeld    = 1 << 30   // bytes in the current pages of all columns

	frameRows  = 64 << 10
	frameBytes = 16 << 20
)

var errDamaged = errors.New("the Parquet file is damaged or cut short")

func damaged(cause string, args ...any) error {
	return fmt.Errorf("%w: %s", errDamaged, fmt.Sprintf(cause, args...))
}

// Read calls emit with the file's rows, in frames that own their memory, or with one empty frame
// if there are none. Names may repeat. An error from emit is returned as it is.
func Read(file io.ReaderAt, size int64, emit func(names []string, rows column.Frame) error) error {
	return (&reader{file: file, size: size}).run(emit)
}

// ReadSome is Read for a file that may be far away. It fetches no byte of the row groups that are skipped.
func ReadSome(file io.ReaderAt, size int64, skip *Skip, emit func(names []string, rows column.Frame) error) error {
	a := &ahead{file: file}
	return (&reader{file: a, size: size, skip: skip, ahead: a}).run(emit)
}

func (r *reader) run(emit func(names []string, rows column.Frame) error) error {
	if err := guard(r.open); err != nil {
		return err
	}
	for {
		if err := guard(r.fill); err != nil {
			return err
		}
		if err := emit(r.names, r.frame); err != nil {
			return err
		}
		if r.row == r.rows {
			return nil
		}
	}
}

// guard reports a panic as damage: decoders index their input by what it declares.
func guard(step func() error) (err error) {
	defer func() {
		if recover() != nil {
			err = damaged("its contents do not match their description")
		}
	}()
	return step()
}

type reader struct {
	source
	schema
	skip      *Skip // may be nil, as may ahead
	ahead     *ahead
	groups    []format.RowGroup // those not yet begun
	left      int64             // rows of the current group
	row, rows int64
	frame     column.Frame
}

func (r *reader) open() error {
	meta, footer, err := r.footer()
	if err != nil {
		return err
	}
	if err := r.parse(meta.Schema); err != nil {
		return err
	}
	skipped, all := r.skipped(meta, footer), int64(0)
	for i, group := range meta.RowGroups {
		if group.NumRows < 0 || group.NumRows > meta.NumRows-all {
			return damaged("its row counts disagree")
		}
		if all += group.NumRows; group.NumRows > 0 && !skipped[i] {
			r.groups, r.rows = append(r.groups, group), r.rows+group.NumRows
		}
	}
	if all != meta.NumRows {
		return damaged("its row counts disagree")
	}
	return nil
}

func (r *reader) beginGroup() error {
	group := r.groups[0]
	r.groups, r.left = r.groups[1:], group.NumRows
	if len(group.Columns) != len(r.leaves) {
		return damaged("a row group has %d columns of %d", len(group.Columns), len(r.leaves))
	}
	for i, l := range r.leaves {
		if err := l.begin(&r.source, &group.Columns[i]); err != nil {
			return fmt.Errorf("column %q: %w", l.path, err)
		}
	}
	if r.ahead != nil {
		r.ahead.plan(r.leaves)
	}
	return nil
}

// fill makes the next frame.
func (r *reader) fill() error {
	r.frame = column.Frame{Columns: make([]*column.Vector, len(r.fields))}
	expected := int(min(r.rows-r.row, frameRows, int64(frameBytes/8/len(r.fields))))
	for i, f := range r.fields {
		r.frame.Columns[i] = newVector(f.columnType(), expected)
	}
	for r.frame.Len < expected && r.textBytes() < frameBytes {
		if r.left == 0 {
			if err := r.beginGroup(); err != nil {
				return err
			}
		}
		n, err := r.step(int(min(r.left, int64(expected-r.frame.Len))))
		if err != nil {
			return err
		}
		r.frame.Len, r.row, r.left = r.frame.Len+n, r.row+int64(n), r.left-int64(n)
		for _, l := range r.leaves {
			if r.left == 0 && !l.exhausted() {
				return damaged("column %q has more values than rows", l.path)
			}
		}
	}
	return nil
}

func newVector(t column.Type, rows int) *column.Vector {
	v := column.New(t)
	switch {
	case t.IsBytes():
		v.Offsets = column.Room(v.Offsets, rows)
	case t.Kind == column.Double:
		v.Floats = column.Room(v.Floats, rows)
	default:
		v.Ints = column.Room(v.Ints, rows)
	}
	return v
}

func (r *reader) textBytes() (n int) {
	for _, v := range r.frame.Columns {
		n += len(v.Data)
	}
	return n
}

// step adds up to n rows: as many as the flat columns' current pages hold, and fewer if values are long.
func (r *reader) step(n int) (int, error) {
	widest := 1
	for _, i := range r.flat {
		l := r.fields[i].leaf
		if err := l.load(); err != nil {
			return 0, r.at(i, 0, err)
		}
		n, widest = min(n, l.count-l.slot), widest+l.values.longest
	}
	n = min(n, max(1, frameBytes/widest))
	for row, written := 0, 0; row < n && len(r.nested) > 0; row++ {
		for _, i := range r.nested {
			size, err := appendNested(r.frame.Columns[i], r.fields[i], maxPage-written)
			if err != nil {
				return 0, r.at(i, row, err)
			}
			written += size
		}
		if written > frameBytes {
			n = row + 1
		}
	}
	for _, i := range r.flat {
		v := r.frame.Columns[i]
		if err := r.fields[i].leaf.appendTo(v, n); err != nil {
			return 0, r.at(i, v.Len-r.frame.Len, err)
		}
	}
	return n, nil
}

func (r *reader) at(field, offset int, err error) error {
	return fmt.Errorf("column %q, row %d: %w", r.names[field], r.row+int64(offset)+1, err)
}
