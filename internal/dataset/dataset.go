// Package dataset is the one place that commits to a dataset: arrivals, batch states and columns.
package dataset

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"sluice/internal/store"
	"sluice/internal/table"
)

// Refusal is an error that trying again cannot fix: the input or the request is at fault.
type Refusal struct{ Reason string }

func (r *Refusal) Error() string { return r.Reason }

// Refuse returns a *Refusal.
func Refuse(format string, args ...any) error { return &Refusal{fmt.Sprintf(format, args...)} }

// Dataset commits to one table.
type Dataset struct{ *table.Table }

// New returns the dataset kept in t.
func New(t *table.Table) *Dataset { return &Dataset{Table: t} }

// draft is a commit in the making.
type draft struct {
	*table.Entry
	table *table.Table
	base  *table.State
	// live are the base's files that stay live so far.
	live []*table.File
}

// errNothing ends a draft that would change nothing.
var errNothing = errors.New("nothing to commit")

// lasting reports whether an error from reading the table will come again, and says nothing else.
func lasting(err error) bool {
	_, noBatch := errors.AsType[NoBatchError](err)
	return !noBatch && !errors.Is(err, errNothing) && !errors.Is(err, ErrMoved) && !errors.Is(err, store.ErrUnavailable)
}

// commit builds an entry on the head and writes it, again if another writer came first.
func (d *Dataset) commit(ctx context.Context, action string, build func(*draft) error) error {
	d.Writing.Lock()
	defer d.Writing.Unlock()
	for {
		base := d.Head()
		layout, progress := base.Layout, base.Progress
		progress.Inbox, progress.Sent = map[string]uint64{}, map[string]int64{}
		maps.Copy(progress.Inbox, base.Inbox)
		maps.Copy(progress.Sent, base.Sent)
		e := &table.Entry{Action: action, Layout: &layout, Dataset: &table.DatasetEntry{Progress: progress}}
		err := build(&draft{Entry: e, table: d.Table, base: base, live: base.Files})
		if err != nil && ctx.Err() == nil && lasting(err) {
			// Such as a damaged file that a wider type would rewrite. It must not block what comes next.
			return &Refusal{err.Error()}
		}
		if err == nil {
			err = d.Commit(ctx, base, e)
		}
		if errors.Is(err, errNothing) {
			return nil
		}
		if !errors.Is(err, table.ErrConflict) {
			return err
		}
	}
}
