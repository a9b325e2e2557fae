package service

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"sluice/config"
	"sluice/internal/catalog"
	"sluice/internal/dataset"
	"sluice/internal/render"
	"sluice/internal/table"
	"sluice/internal/wire"
)

// settled returns the dataset's newest definition, once the dataset has taken it up.
func (d *Dataset) settled(ctx context.Context) (config.Dataset, error) {
	if err := d.service.refresh(ctx); err != nil {
		return config.Dataset{}, err
	}
	definition := d.definition()
	return definition, d.awaitColumns(ctx, definition)
}

// awaitColumns waits until the dataset has the columns that a definition calls for.
func (d *Dataset) awaitColumns(ctx context.Context, definition config.Dataset) error {
	if err := d.Open(ctx); err != nil || dataset.Conforms(d.Head().Layout, definition) {
		return err
	}
	return d.Sync(ctx)
}

// ManageColumns makes the changes in one commit.
func (d *Dataset) ManageColumns(ctx context.Context, changes wire.ColumnChanges) (wire.ColumnsChanged, error) {
	definition, err := d.settled(ctx)
	if err != nil {
		return wire.ColumnsChanged{}, err
	}
	altered, err := d.ChangeColumns(ctx, changes, definition, func(layouts ...table.Layout) ([]string, error) {
		return d.service.engine.Misfits(ctx, d.name, layouts...)
	})
	return wire.ColumnsChanged{Version: altered.Version, Columns: render.Columns(altered.Columns), KeptType: altered.KeptType}, err
}

// recipeLock returns why a proposal may not change a dataset's recipe as it does, or "".
func recipeLock(p *catalog.Proposal, name string, head *table.State) string {
	recipe := func(c *catalog.Snapshot) config.Dataset {
		return config.Dataset{Read: config.Read{Recipe: c.Definitions.Datasets[name].Read.Recipe}}
	}
	landed := len(head.Batches.Where(func(b *table.Batch) bool { return b.State != table.Pending }))
	switch before := recipe(p.Before); {
	case len(before.Read.Recipe) == 0 || landed == 0 || catalog.Same(before, recipe(p.After)):
		return ""
	case head.Remembered != nil && head.Remembered.Format == "pdf":
		return "its rows were read from a PDF"
	case landed > 1:
		return "it has a second batch"
	}
	for _, view := range slices.Sorted(maps.Keys(p.Before.Definitions.Views)) {
		v := p.Before.Definitions.Views[view]
		if len(v.Steps) > 0 && slices.ContainsFunc(v.Inputs(), func(in config.Text) bool { return in.Value == name }) {
			return fmt.Sprintf("the view %s has steps that read it", view)
		}
	}
	return ""
}
