package dataset

import (
	"context"
	"maps"
	"slices"

	"sluice/internal/table"
)

// draft is a commit in the making. Its steps move files between four sets, and finish works out
// the entry from where they end up. All but the suspended files have the draft's names and types.
type draft struct {
	*table.Entry
	table *table.Table
	base  *table.State

	live      []*table.File // rows that the base has, and that stay as they are so far
	fresh     []*table.File // rows that come, or come back
	beaten    []*table.File // rows of active batches that lost a merge
	suspended []*table.File

	// gone are the live and beaten rows that were taken out: a merge has to elect their keys again.
	gone []*table.File
	// whole says that every row counts as changed, and electAll that every key is elected again.
	whole, electAll bool
}

func newDraft(t *table.Table, action string) *draft {
	base := t.Head()
	layout, progress := base.Layout, base.Progress
	progress.Inbox, progress.Sent = map[string]uint64{}, map[string]int64{}
	maps.Copy(progress.Inbox, base.Inbox)
	maps.Copy(progress.Sent, base.Sent)
	c := &draft{table: t, base: base, live: slices.Clip(base.Files), beaten: slices.Clip(base.Beaten), suspended: slices.Clip(base.Suspended)}
	c.Entry = &table.Entry{Action: action, Layout: &layout, Dataset: &table.DatasetEntry{Progress: progress}}
	return c
}

// spend notes files that the draft was given or has written. Those that it does not keep are erased.
func (c *draft) spend(files []*table.File) { c.Dropped = append(c.Dropped, table.Names(files)...) }

// split parts files into the rows with the given ids and the rest.
func (c *draft) split(ctx context.Context, files []*table.File, ids table.IDSet) (picked, rest []*table.File, err error) {
	picked, rest, err = c.table.Split(ctx, files, ids)
	c.spend(table.Missing(slices.Concat(picked, rest), files))
	return picked, rest, err
}

// takeOut removes the live and beaten rows of batches, and returns the files that hold them.
func (c *draft) takeOut(ctx context.Context, batches []*table.Batch) ([]*table.File, error) {
	live, beaten, err := c.takeRows(ctx, table.IDsOf(batches))
	c.Change.Removed, c.gone = append(c.Change.Removed, live...), slices.Concat(c.gone, live, beaten)
	return slices.Concat(live, beaten), err
}

func (c *draft) takeRows(ctx context.Context, ids table.Ranges) (live, beaten []*table.File, err error) {
	if live, c.live, err = c.split(ctx, c.live, ids); err == nil {
		beaten, c.beaten, err = c.split(ctx, c.beaten, ids)
	}
	return live, beaten, err
}

// removeLive notes that some rows stop being live, given files of them that have the draft's types.
func (c *draft) removeLive(files []*table.File) {
	c.Change.Removed = append(c.Change.Removed, files...)
	// Removed rows are read under the base's types, which these may no longer convert to.
	c.whole = c.whole || len(files) > 0 && !c.Layout.Extends(c.base.Layout)
}

func (c *draft) finish(ctx context.Context) error {
	if err := c.merge(ctx); err != nil {
		return err
	}
	live := slices.Concat(c.live, c.fresh)
	c.Moves = table.MovesBetween(c.base.Files, live)
	c.Dataset.Beaten, c.Dataset.Suspended = table.MovesBetween(c.base.Beaten, c.beaten), table.MovesBetween(c.base.Suspended, c.suspended)
	if c.Change.Added = c.fresh; c.whole || !c.Layout.LooksLike(c.base.Layout) {
		c.Change = table.Change{Removed: c.base.Files, Added: live}
	}
	return nil
}
