package dataset

import (
	"context"
	"errors"
	"slices"
	"strings"

	"sluice/internal/column"
	"sluice/internal/table"
)

// Verdict is what a retention policy does to batches.
type Verdict struct {
	Delete, Suspend []*table.Batch
	// Ask become pending_delete, and Spare, which were, become active again.
	Ask, Spare []*table.Batch
}

// Retain carries out a verdict in one commit. It is reached on the version that the commit starts
// from, so a batch cannot grow or become current in between.
func (d *Dataset) Retain(ctx context.Context, judge func(*table.State) (Verdict, error)) error {
	return d.commit(ctx, table.ActionRetention, func(c *draft) error {
		v, err := judge(c.base)
		if err != nil {
			return err
		}
		become := func(state string) func(context.Context, []*table.Batch) error {
			return func(_ context.Context, batches []*table.Batch) error {
				_, err := c.setState(batches, state)
				return err
			}
		}
		var notes []string
		for _, part := range []struct {
			note    string
			batches []*table.Batch
			do      func(context.Context, []*table.Batch) error
		}{
			{"deleted ", v.Delete, c.delete},
			{"suspended ", v.Suspend, c.suspend},
			{"asked for approval of ", v.Ask, become(table.PendingDelete)},
			{"no longer selects ", v.Spare, become(table.Active)},
		} {
			if len(part.batches) == 0 {
				continue
			}
			own := make([]*table.Batch, len(part.batches))
			for i, b := range part.batches {
				own[i] = new(*b)
				own[i].Declined = false
			}
			if err := part.do(ctx, own); errors.Is(err, errNothing) {
				continue
			} else if err != nil {
				return err
			}
			notes = append(notes, part.note+named(own))
		}
		if c.Note = "retention " + strings.Join(notes, ", and "); notes == nil {
			return errNothing
		}
		return nil
	})
}

// Current returns the ids of those of some batches that a merged dataset's rows depend on: they hold
// a live row, or the deletion that keeps an older row away.
func (d *Dataset) Current(ctx context.Context, s *table.State, batches []*table.Batch) (map[int64]bool, error) {
	current := map[int64]bool{}
	// spare takes the batches that have some of the ids out of those that may go.
	spare := func(ids table.IDSet) (found bool) {
		batches = slices.DeleteFunc(slices.Clone(batches), func(b *table.Batch) bool {
			if slices.ContainsFunc(b.IDs, func(pair [2]int64) bool { return ids.Within(pair[0], pair[1]) }) {
				current[b.ID], found = true, true
			}
			return current[b.ID]
		})
		return found
	}
	live := idSet{}
	err := d.Scan(ctx, table.Only(s.Files, table.IDsOf(batches)), table.Selection{}, func(f column.Frame) error {
		for _, id := range f.Key[0].Ints {
			live.toggle(id)
		}
		return nil
	})
	if spare(live); err != nil || s.Merge == nil || s.Merge.DeleteWhen == "" {
		return current, err
	}
	b, err := newBallot(s.Merge, s.Columns)
	for err == nil {
		going := table.IDsOf(batches)
		staying := table.IDsOf(s.Batches.Where(func(b *table.Batch) bool { return len(b.IDs) > 0 && !going.Has(b.IDs[0][0]) }))
		without := election{ballot: b, table: d.Table, in: s.Files, out: table.Only(s.Beaten, staying), touched: table.Only(s.Beaten, going)}
		var back, deletions idSet
		if back, err = without.run(ctx); err != nil {
			break
		}
		winners := election{ballot: b, table: d.Table, out: s.Beaten, touched: table.Only(s.Beaten, back.ranges())}
		winners.deleteWhen = nil
		if deletions, err = winners.run(ctx); err == nil && !spare(deletions) {
			break
		}
	}
	return current, err
}
