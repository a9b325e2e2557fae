package render

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"slices"

	"sluice/internal/column"
	"sluice/internal/table"
)

// Rows is some of the rows of one version of a table. They can be read more than once.
type Rows struct {
	Table   *table.Table
	Layout  table.Layout
	Files   []*table.File
	After   []byte // a key, or nil
	Limit   int64  // 0 for all
	WithIDs bool
}

// Columns returns the layout's, after the row id if that is asked for.
func (s Rows) Columns() column.Schema {
	if s.WithIDs {
		return slices.Concat(column.Schema{{Name: column.Reserved + "_id", Type: column.Of(column.Integer)}}, s.Layout.Columns)
	}
	return s.Layout.Columns
}

// Each gives do the rows in order, up to the limit. If there are more, it returns the key of the last one given.
func (s Rows) Each(ctx context.Context, do func(column.Frame) error) (last []byte, err error) {
	b := s.open()
	defer func() {
		if next := s; last != nil && err == nil && s.After != nil {
			next.After = last
			b.keep(next)
		} else {
			b.reader.Close()
		}
	}()
	for left := cmp.Or(s.Limit, math.MaxInt64); ; {
		if b.ahead.Len == 0 {
			if b.ahead, err = b.reader.Next(ctx); errors.Is(err, io.EOF) {
				return nil, nil
			}
		}
		if err != nil || left == 0 {
			return last, err
		}
		n := int(min(int64(b.ahead.Len), left))
		f := b.ahead.Slice(0, n)
		b.ahead, left, last = b.ahead.Slice(n, b.ahead.Len), left-int64(n), column.AppendKey(nil, f.Key, n-1)
		if s.WithIDs {
			f.Columns = slices.Concat(f.Key[:1], f.Columns)
		}
		f.Key = nil
		if err := do(f); err != nil {
			return last, err
		}
	}
}

// Changes gives do a version's removed rows, under the columns that they had, and then its added
// ones. Their order is the same each time.
func Changes(ctx context.Context, t *table.Table, e *table.Entry, do func(Text, column.Frame) error) error {
	for i, files := range [][]*table.File{e.Change.Removed, e.Change.Added} {
		if len(files) == 0 {
			continue
		}
		layout, err := t.LayoutAt(ctx, e.Version-1+int64(i))
		if err != nil {
			return err
		}
		format := Changed(layout.Columns, e.Version, i == 0)
		if err := t.Scan(ctx, files, table.Selection{Layout: layout, NoKey: true}, func(f column.Frame) error { return do(format, f) }); err != nil {
			return err
		}
	}
	return nil
}
