package dataset

import (
	"context"
	"slices"
	"strconv"
	"time"

	"sluice/internal/column"
	"sluice/internal/table"
)

// infoColumn is a column that describes a row's batch. If it is renamed, its former names tell which it is.
type infoColumn struct {
	setting, name string
	kind          column.Kind
	text          func(*table.Batch) string
}

const rowCountColumn = "batch_Row Count"

var infoColumns = []infoColumn{
	{"id", "batch_ID", column.Integer, func(b *table.Batch) string { return strconv.FormatInt(b.ID, 10) }},
	{"date", "batch_Date", column.Timestamp, func(b *table.Batch) string { return b.Date.UTC().Format(time.RFC3339Nano) }},
	{"source", "batch_Source", column.JSON, func(b *table.Batch) string { return `{"type":"` + b.Source + `"}` }},
	{"name", "batch_Name", column.Text, func(b *table.Batch) string { return b.Name }},
	{"row_count", rowCountColumn, column.Integer, func(b *table.Batch) string { return strconv.FormatInt(b.IDs.Count(), 10) }},
}

func (c *slot) is(info infoColumn) bool {
	return c.info && slices.Contains(c.AllNames(), column.Fold(info.name))
}

// dropInfo removes the batch-info columns that the settings do not list.
func dropInfo(s shape, settings []string) shape {
	for _, info := range infoColumns {
		if !slices.Contains(settings, info.setting) {
			s = slices.DeleteFunc(s, func(c *slot) bool { return c.is(info) })
		}
	}
	return s
}

// addInfo appends the batch-info columns that s lacks, except any whose name is taken.
func addInfo(s shape, settings []string) (_ shape, clash error) {
	for _, info := range infoColumns {
		switch {
		case !slices.Contains(settings, info.setting):
		case slices.ContainsFunc(s, func(c *slot) bool { return !c.info && column.Fold(c.Name) == column.Fold(info.name) }):
			clash = Refuse("batch_info: %s needs the column %q, but the dataset has one of that name; rename or remove it first", info.setting, info.name)
		case !slices.ContainsFunc(s, func(c *slot) bool { return c.is(info) }):
			s = append(s, &slot{Name: info.name, Type: column.Of(info.kind), info: true})
		}
	}
	return s, clash
}

// infoAt returns the position of a batch-info column, or -1.
func infoAt(layout table.Layout, name string) int {
	return slices.IndexFunc(layout.Columns, func(f column.Field) bool {
		return slices.Contains(layout.Info, column.Fold(f.Name)) && slices.Contains(f.AllNames(), column.Fold(name))
	})
}

// describe fills the batch-info columns among the sources of a layout's columns.
func describe(sources []table.Source, layout table.Layout, batchOf func(id int64) *table.Batch) {
	for _, info := range infoColumns {
		at := infoAt(layout, info.name)
		if at < 0 {
			continue
		}
		sources[at].Value = func(ids []int64) *column.Vector {
			values, rows := column.Cells{Declared: true}, make([]int32, len(ids))
			var last *table.Batch
			for i, id := range ids {
				if b := batchOf(id); b != last {
					start := len(values.Data)
					last, values.Data = b, append(values.Data, info.text(b)...)
					values.Cells = append(values.Cells, column.NewCell(start, len(values.Data), column.Loose))
				}
				rows[i] = int32(len(values.Cells) - 1)
			}
			v, _ := values.Infer(sources[at].Type)
			return v.Take(rows)
		}
	}
}

// stamp returns files of a batch with the batch-info columns filled.
func (c *draft) stamp(ctx context.Context, b *table.Batch, files []*table.File) ([]*table.File, error) {
	if len(c.Layout.Info) == 0 {
		return files, nil
	}
	stamped, err := c.table.Rewrite(ctx, files, func(has column.Schema) []table.Source {
		sources := table.Sources(c.Layout.Columns, has)
		describe(sources, *c.Layout, func(int64) *table.Batch { return b })
		return sources
	})
	c.spend(stamped)
	return stamped, err
}

// recount stamps the earlier rows of a batch that has grown again, if they show its row count.
func (c *draft) recount(ctx context.Context, b *table.Batch) error {
	if infoAt(*c.Layout, rowCountColumn) < 0 {
		return nil
	}
	live, beaten, err := c.takeRows(ctx, b.IDs)
	if err != nil {
		return err
	}
	stamped, err := c.stamp(ctx, b, slices.Concat(live, beaten))
	if err != nil {
		return err
	}
	c.removeLive(live)
	c.fresh, c.beaten = append(c.fresh, stamped[:len(live)]...), append(c.beaten, stamped[len(live):]...)
	return nil
}
