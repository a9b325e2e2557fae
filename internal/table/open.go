package table

import (
	"context"
	"errors"
	"strconv"

	"sluice/internal/store"
	"sluice/internal/worker"
)

// Opened reports whether the table has been read.
func (t *Table) Opened() bool { return t.opened.Load() }

// Open reads the table, unless that has been done.
func (t *Table) Open(ctx context.Context) error {
	if t.Opened() {
		return nil
	}
	select {
	case t.opening <- struct{}{}:
		defer func() { <-t.opening }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if t.Opened() {
		return nil
	}
	if err := t.read(ctx); err != nil {
		return err
	}
	t.dropRecent(0)
	t.opened.Store(true)
	return nil
}

// AnnouncedName is the object that has the version up to which events have been published.
const AnnouncedName = "_sluice_announced"

// read finds the head of a table that is being opened. Before anything is committed, it looks for
// signs that the log once went further: the positions of its followers, or an entry after a gap.
func (t *Table) read(ctx context.Context) error {
	var announced []byte
	var found marks
	err := worker.All(
		func() error { return t.loadProgress(ctx) },
		func() (err error) {
			announced, err = t.optional(ctx, AnnouncedName)
			return err
		},
		func() (err error) {
			found, err = t.marks(ctx)
			return err
		},
	)
	if err == nil {
		_, err = t.jump(ctx, found)
	}
	if err == nil {
		_, err = t.refresh(ctx)
	}
	if err != nil {
		return err
	}
	version, _ := strconv.ParseInt(string(announced), 10, 64)
	t.noteEntry(max(version, t.eraser.Dropped))
	name := entryName(t.Head().Version + 2)
	beyond, err := t.optional(ctx, name)
	if beyond != nil {
		_, err = t.refreshAfter(ctx, []string{name})
	}
	return err
}

// optional returns nil for an object that is not there.
func (t *Table) optional(ctx context.Context, name string) ([]byte, error) {
	data, err := t.store.Get(ctx, t.Key(name))
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	return data, err
}
