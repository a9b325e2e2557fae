package table

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	"sluice/internal/column"
	"sluice/internal/store"
)

// Replace returns the entry that gives a view these files in place of base's. Its change is their
// difference, so a rebuild that gives the same rows changes nothing.
func (t *Table) Replace(ctx context.Context, base *State, layout Layout, files []*File) (*Entry, error) {
	e := &Entry{Layout: &layout, Add: files, Remove: Names(base.Files), Change: Change{Removed: base.Files, Added: files}}
	if len(base.Files) == 0 || len(files) == 0 || !layout.LooksLike(base.Layout) {
		return e, nil
	}
	whole := e.Change
	// A file whose keys the other side cannot have is a part of the change as it is.
	before, gone := overlapping(base.Files, files)
	after, come := overlapping(files, base.Files)
	removed, added := t.NewWriter(ctx, layout), t.NewWriter(ctx, layout)
	err := t.Diff(ctx, layout, before, after, func(f column.Frame, gone bool) error {
		if gone {
			return removed.Write(f)
		}
		return added.Write(f)
	})
	if err == nil {
		e.Change.Removed, err = removed.Finish()
	}
	if err == nil {
		e.Change.Added, err = added.Finish()
	}
	if err != nil {
		removed.Discard()
		added.Discard()
		_, misfit := errors.AsType[*MisfitError](err)
		if _, unread := errors.AsType[*FileError](err); !misfit && (!unread || ctx.Err() != nil || errors.Is(err, store.ErrUnavailable)) {
			return nil, err
		}
		e.Change = whole // an old number does not fit the new type, or an old file is damaged
		return e, nil
	}
	e.Change = Change{Removed: append(gone, e.Change.Removed...), Added: append(come, e.Change.Added...)}
	return e, nil
}

// overlapping parts files into those whose range of keys meets one of the others', and the rest.
func overlapping(files, others []*File) (meeting, apart []*File) {
	for _, f := range files {
		if slices.ContainsFunc(others, func(o *File) bool { return bytes.Compare(f.Min, o.Max) <= 0 && bytes.Compare(o.Min, f.Max) <= 0 }) {
			meeting = append(meeting, f)
		} else {
			apart = append(apart, f)
		}
	}
	return meeting, apart
}

// Diff emits the rows that only before has, as removed, and those that only after has.
func (t *Table) Diff(ctx context.Context, layout Layout, before, after []*File, emit func(f column.Frame, removed bool) error) error {
	old := &diffSide{Merged: t.Merge(before, Selection{Layout: layout}, nil), removed: true}
	defer old.Close()
	fresh := &diffSide{Merged: t.Merge(after, Selection{Layout: layout}, nil)}
	defer fresh.Close()
	for stride := 1; ; {
		if err := errors.Join(old.fill(ctx, emit), fresh.fill(ctx, emit)); err != nil || old.done && fresh.done {
			return err
		}
		// Equal rows are passed over a column at a time, in strides that grow while all are.
		if n := min(stride, old.frame.Len-old.row, fresh.frame.Len-fresh.row); n > 0 {
			same := column.EqualRows(old.frame.Key, old.row, fresh.frame.Key, fresh.row, n)
			same = column.EqualRows(old.frame.Columns, old.row, fresh.frame.Columns, fresh.row, same)
			if old.row, fresh.row, stride = old.row+same, fresh.row+same, min(2*stride, groupRows); same == n {
				continue
			}
		}
		stride = 1
		var order int
		switch {
		case fresh.done:
			order = -1
		case old.done:
			order = 1
		default:
			order = column.CompareRows(old.frame.Key, old.row, fresh.frame.Key, fresh.row)
		}
		if order <= 0 {
			old.differs()
		}
		if order >= 0 {
			fresh.differs()
		}
	}
}

type diffSide struct {
	*Merged
	removed bool
	frame   column.Frame
	row     int
	only    []int32 // the frame's rows that the other side lacks
	done    bool
}

func (s *diffSide) differs() { s.only, s.row = append(s.only, int32(s.row)), s.row+1 }

func (s *diffSide) fill(ctx context.Context, emit func(column.Frame, bool) error) (err error) {
	if s.done || s.row < s.frame.Len {
		return nil
	}
	if len(s.only) > 0 {
		if err := emit(s.frame.Keep(s.only), s.removed); err != nil {
			return err
		}
	}
	s.row, s.only = 0, nil
	if s.frame, err = s.Next(ctx); errors.Is(err, io.EOF) {
		s.done, err = true, nil
	}
	return err
}
