package ingest

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"sluice/config"
	"sluice/internal/column"
	"sluice/internal/dataset"
	"sluice/internal/table"
)

func (d *Dataset) restage(ctx context.Context, b *table.Batch, r *rules) (*dataset.Staged, error) {
	stream, err := d.Original(ctx, b)
	if err != nil {
		return nil, err
	}
	content := &spool{stream: stream, folder: d.spool}
	defer content.close()
	file := File{Name: b.Name, Content: content}
	if b.Reading != nil && r.Read.Sheet == "" {
		file.Sheet = b.Reading.Sheet
	}
	r.released = true
	var staged *dataset.Staged
	if b.Source == dataset.FromWebhook {
		staged, err = d.restageRequest(ctx, b, stream, r)
	} else {
		staged, err = stageFile(ctx, d.Table, file, r, d.spool)
	}
	if refusal, ok := errors.AsType[*dataset.Refusal](err); ok {
		return nil, dataset.Refuse("batch %d: %s", b.ID, refusal.Reason)
	}
	if err != nil {
		return nil, err
	}
	staged.Source, staged.Original = b.Source, b.Original
	return staged, nil
}

// batches returns those with the given ids, oldest first, which must all be in one state.
func (d *Dataset) batches(ctx context.Context, ids []int64, state string) (batches []*table.Batch, err error) {
	if err := d.Sync(ctx); err != nil { // so that a definition which was just applied has taken effect
		return nil, err
	}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		b := d.Head().Batch(id)
		if b == nil {
			return nil, dataset.NoBatchError(id)
		}
		if batches = append(batches, b); b.State != state {
			return nil, dataset.Refuse("batch %d is %s, not %s", id, b.State, state)
		}
	}
	return batches, nil
}

// ReleaseBatches lands held batches under the settings of today, oldest first, and stops at one
// that still cannot land. The mapping is remembered for later arrivals.
func (d *Dataset) ReleaseBatches(ctx context.Context, ids []int64, mapping map[string]*string) (released []*table.Batch, err error) {
	defer d.Hold()()
	batches, err := d.batches(ctx, ids, table.Pending)
	if err != nil {
		return nil, err
	}
	if err := checkMapping(mapping, batches, d.Head().Columns); err != nil {
		return nil, err
	}
	for _, b := range batches {
		definition := d.definition.Load()
		r := d.rules(definition, d.replaces())
		for _, heading := range slices.Sorted(maps.Keys(mapping)) {
			if err := r.mapTo(heading, mapping[heading]); err != nil {
				return released, err
			}
		}
		staged, err := d.restage(ctx, b, r)
		if err == nil {
			b, err = d.Release(ctx, b.ID, staged, mapping, definition)
		}
		if err != nil {
			return released, err
		}
		released = append(released, b)
	}
	return released, nil
}

// checkMapping refuses a heading that no batch has, where their new headings are known: a slip of
// the pen would add the column that was meant to be mapped.
func checkMapping(mapping map[string]*string, batches []*table.Batch, columns column.Schema) error {
	headings := slices.Clone(columns)
	for _, b := range batches {
		if n := len(b.Held.Suggested); n == 0 || n >= mostSuggested {
			return nil
		}
		for heading := range b.Held.Suggested {
			headings = append(headings, column.Field{Name: heading})
		}
	}
	for _, heading := range slices.Sorted(maps.Keys(mapping)) {
		if headings.Find(heading) < 0 {
			return dataset.Refuse("the mapping has %.60q, which is not a heading of these batches%s", heading, config.Hint(heading, headings[len(columns):].Names()))
		}
	}
	return nil
}

// mapTo sends a heading to a column, which may be new, or leaves it out if that is nil.
func (r *rules) mapTo(heading string, target *string) error {
	name := ""
	if target != nil {
		var err error
		if name, err = columnName(*target, 0); err != nil || name == "" || name != *target || r.info[column.Fold(name)] {
			return dataset.Refuse("%.60q cannot be mapped to %.60q, which is not a name that a column can take", heading, *target)
		}
	}
	r.targets[column.Fold(heading)] = name
	return nil
}

// RereadBatches reads batches again from their originals, under the settings of today, all or none.
func (d *Dataset) RereadBatches(ctx context.Context, ids []int64) ([]*table.Batch, error) {
	defer d.Hold()()
	batches, err := d.batches(ctx, ids, table.Active)
	if err != nil {
		return nil, err
	}
	head, definition := d.Head(), d.definition.Load()
	layout, remembered := head.Layout, head.Remembered
	if head.Batches.Where(func(b *table.Batch) bool { return b.IDs.Count() > 0 && !slices.Contains(ids, b.ID) }) == nil {
		layout, remembered = dataset.Afresh(layout), nil
	}
	rows := map[int64]*dataset.Staged{}
	for _, b := range batches {
		r := newRules(layout, *definition)
		r.remembered = remembered
		staged, err := d.restage(ctx, b, r)
		if err != nil {
			for _, staged := range rows {
				d.Discard(ctx, staged.Files)
			}
			return nil, err
		}
		rows[b.ID], layout.Columns, remembered = staged, staged.Columns, cmp.Or(staged.Remember, remembered)
	}
	return d.Reread(ctx, rows, definition)
}
