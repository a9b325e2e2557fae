package dataset

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"sluice/internal/column"
	"sluice/internal/table"
)

// slot is a column while columns are being changed, with all that a layout says about it.
type slot struct {
	column.Field
	// old is the column that its values come from. It is the zero Field for a new one.
	old                            column.Field
	declared, info, listed, chosen bool
}

// shape is an explicit mapping from a dataset's columns to those that it will have.
type shape []*slot

func shapeOf(layout table.Layout) shape {
	s := make(shape, len(layout.Columns))
	for i, f := range layout.Columns {
		in := func(names []string) bool { return slices.Contains(names, column.Fold(f.Name)) }
		s[i] = &slot{f, f, in(layout.Declared), in(layout.Info), in(layout.Listed), in(layout.Chosen)}
	}
	return s
}

func (s shape) columns() column.Schema {
	columns := make(column.Schema, len(s))
	for i, c := range s {
		columns[i] = c.Field
	}
	return columns
}

// layout returns base with these columns. A name that a column has is no other's former name.
func (s shape) layout(base table.Layout) table.Layout {
	out := table.Layout{Columns: s.columns(), Ignored: base.Ignored, Conformed: base.Conformed}
	positions := out.Columns.Positions()
	for i, c := range s {
		name := column.Fold(c.Name)
		note := func(names *[]string, is bool) {
			if is {
				*names = append(*names, name)
			}
		}
		note(&out.Declared, c.declared || c.chosen || c.info)
		note(&out.Info, c.info)
		note(&out.Listed, c.listed)
		note(&out.Chosen, c.chosen)
		if c.newlyNamed() {
			out.Ignored = without(out.Ignored, name)
		}
		for _, former := range c.FormerNames() {
			if at, taken := positions[former]; taken && s[at].newlyNamed() {
				out.Columns[i] = out.Columns[i].Forget(former)
			}
		}
	}
	return out
}

func (c *slot) newlyNamed() bool { return column.Fold(c.Name) != column.Fold(c.old.Name) }

// settle makes the column's new type wide enough for its stored values, or returns an *unfitError.
// Suspended rows are converted only when they come back.
func (c *slot) settle(ctx context.Context, t *table.Table, s *table.State) error {
	if c.old.Name == "" || c.Type == c.old.Type {
		return nil
	}
	sel := table.Selection{NoKey: true}
	sel.Columns, sel.Declared = column.Schema{{Name: c.old.Name, Type: c.Type}}, []string{column.Fold(c.old.Name)}
	err := fit(&sel.Layout, func() error {
		return t.Scan(ctx, slices.Concat(s.Files, s.Beaten), sel, func(column.Frame) error { return nil })
	})
	c.Type = sel.Columns[0].Type
	return err
}

// reshape gives the draft a layout made from s, whose types are settled, and rewrites every file for it.
func (c *draft) reshape(ctx context.Context, s shape, layout table.Layout) (err error) {
	*c.Layout, c.Note = layout, s.changesFrom(c.base.Columns)
	c.followEdits(s)
	stamps := slices.ContainsFunc(s, func(to *slot) bool { return to.info && to.old.Name == "" })
	c.whole = stamps || slices.ContainsFunc(s, func(to *slot) bool { return to.newlyNamed() && c.base.Columns.Named(to.Name) >= 0 })
	if !c.whole && layout.Extends(c.base.Layout) && !slices.ContainsFunc(s, func(to *slot) bool { return to.old.Name != "" && to.Type != to.old.Type }) {
		return nil
	}
	batchOf := batchFinder(c.base.Batches)
	for _, files := range []*[]*table.File{&c.live, &c.beaten, &c.suspended} {
		*files, err = c.table.Rewrite(ctx, *files, func(has column.Schema) []table.Source {
			sources, positions := make([]table.Source, len(s)), has.Positions()
			for i, to := range s {
				sources[i] = table.Source{Field: to.Field, From: -1}
				if at, ok := positions[column.Fold(to.old.Name)]; ok {
					if sources[i].From = at; files == &c.suspended {
						sources[i].Type = has[at].Type
					}
				}
			}
			if stamps {
				describe(sources, layout, batchOf)
			}
			return sources
		})
		if err != nil {
			return err
		}
		c.spend(*files)
	}
	return nil
}

// changesFrom says, for the history, how s differs from the columns that it was made from.
func (s shape) changesFrom(columns column.Schema) string {
	const most = 10
	var changes []string
	kept := map[string]bool{}
	for _, c := range s {
		if kept[c.old.Name] = true; c.old.Name == "" {
			changes = append(changes, fmt.Sprintf("added %q", c.Name))
			continue
		}
		if c.Name != c.old.Name {
			changes = append(changes, fmt.Sprintf("renamed %q to %q", c.old.Name, c.Name))
		}
		if c.Type.Name() != c.old.Type.Name() {
			changes = append(changes, fmt.Sprintf("made %q %s", c.Name, c.Type.Name()))
		}
	}
	for _, f := range columns {
		if !kept[f.Name] {
			changes = append(changes, fmt.Sprintf("removed %q", f.Name))
		}
	}
	if len(changes) > most {
		changes = append(changes[:most], fmt.Sprintf("and %d more", len(changes)-most))
	}
	return "columns: " + cmp.Or(strings.Join(changes, ", "), "changed their order or settings")
}
