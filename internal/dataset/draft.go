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
	c := &draft{table: t, base: base, live: slices.Clip(base.Files)}
	c.Entry = &table.Entry{Action: action, Layout: &layout, Dataset: &table.DatasetEntry{Progress: progress}}
	c.suspended, c.beaten = splitParked(base)
	return c
}

func splitParked(s *table.State) (suspended, beaten []*table.File) {
	if len(s.Parked) == 0 {
		return nil, nil
	}
	return FilesOf(s.Parked, slices.DeleteFunc(slices.Clone(s.Batches), func(b *table.Batch) bool { return b.State != table.Suspended }))
}

// takeOut removes the live and beaten rows of batches, and returns the files that hold them.
func (c *draft) takeOut(batches []*table.Batch) []*table.File {
	var live, beaten []*table.File
	live, c.live = FilesOf(c.live, batches)
	beaten, c.beaten = FilesOf(c.beaten, batches)
	c.Change.Removed, c.gone = append(c.Change.Removed, live...), slices.Concat(c.gone, live, beaten)
	return slices.Concat(live, beaten)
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
	live, parked := slices.Concat(c.live, c.fresh), slices.Concat(c.suspended, c.beaten)
	c.Add, c.Remove = table.Missing(live, c.base.Files), table.Names(table.Missing(c.base.Files, live))
	c.Dataset.Park, c.Dataset.Unpark = table.Missing(parked, c.base.Parked), table.Names(table.Missing(c.base.Parked, parked))
	if c.Change.Added = c.fresh; c.whole || !c.Layout.LooksLike(c.base.Layout) {
		c.Change = table.Change{Removed: c.base.Files, Added: live}
	}
	return nil
}
