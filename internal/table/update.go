package table

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"sluice/internal/column"
)

// MaxRemovedBytes bounds the removed rows that one change holds in memory.
const MaxRemovedBytes = 128 << 20

// ErrTooManyRemoved says that the view had better be rebuilt.
var ErrTooManyRemoved = errors.New("too many rows are removed")

// Update applies a change to a view.
type Update struct {
	// InPlace says that the rows are revised in a few columns, wherever they lie, and are no likelier
	// than others to change again. They then stay in their files, whose other columns are only copied.
	InPlace bool

	table   *Table
	base    *State
	added   *Writer
	removed column.Frame
}

// NewUpdate starts a change to base. Finish or Discard must be called.
func (t *Table) NewUpdate(ctx context.Context, base *State) *Update {
	return &Update{table: t, base: base, added: t.NewWriter(ctx, base.Layout)}
}

// Write takes rows that base has and loses, or rows that it gains.
func (u *Update) Write(f column.Frame, removed bool) error {
	if !removed {
		return u.added.Write(f)
	}
	if u.removed.Size()+f.Size() > MaxRemovedBytes {
		return ErrTooManyRemoved
	}
	u.removed.Append(f)
	return nil
}

// Discard deletes what was stored.
func (u *Update) Discard() { u.added.Discard() }

// Finish writes the files and returns the entry to commit.
func (u *Update) Finish(ctx context.Context) (*Entry, error) {
	added, few := u.added.takeBack()
	removed := u.removed
	if few {
		u.added.Discard() // it stored nothing, but holds a context
		removed, added = column.Differences(removed, added)
	}
	gone := &removal{rows: removed.Sorted()}
	if u.InPlace {
		added = added.Sorted()
		gone.succeededBy(added)
	}
	e := &Entry{}
	var merged []*File
	whole := true // the added rows become live in the change's files
	var writes errgroup.Group
	writes.Go(func() (err error) {
		if few {
			e.Change.Added, err = u.table.WriteRows(ctx, u.base.Layout, added)
		} else {
			e.Change.Added, err = u.added.Finish()
		}
		return err
	})
	writes.Go(func() (err error) {
		e.Change.Removed, err = u.table.WriteRows(ctx, u.base.Layout, removed)
		return err
	})
	writes.Go(func() error {
		left, placed, err := u.table.remove(ctx, u.base, gone, e)
		if err != nil || left.Len == 0 && len(placed) == 0 {
			return err
		}
		// Rows that change together stay together, or each run would rewrite one more small file.
		slices.Sort(placed)
		if rest := added.Without(placed); rest.Len > 0 {
			left.Append(rest)
		}
		whole = !few
		merged, err = u.table.WriteRows(ctx, u.base.Layout, left)
		return err
	})
	if err := writes.Wait(); err != nil {
		u.table.Discard(ctx, slices.Concat(e.Add, merged, e.Change.Added, e.Change.Removed))
		return nil, err
	}
	if e.Add = append(e.Add, merged...); whole {
		e.Add = slices.Concat(e.Add, e.Change.Added)
	}
	return e, nil
}
