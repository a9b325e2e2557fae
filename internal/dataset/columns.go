package dataset

import (
	"context"
	"errors"
	"slices"

	"sluice/config"
	"sluice/internal/column"
	"sluice/internal/table"
)

// MaxColumns is the most that a dataset may have.
const MaxColumns = 2000

// ErrTooManyColumns refuses what would take a dataset past MaxColumns.
var ErrTooManyColumns = Refuse("the dataset would have more than %d columns; declare a field whose keys vary as json", MaxColumns)

// Declare returns the layout with the declared columns first, under their declared names and types.
func Declare(layout table.Layout, definition config.Dataset) table.Layout {
	out := table.Layout{Ignored: layout.Ignored}
	positions, taken := layout.Columns.Positions(), map[int]bool{}
	for _, c := range definition.Columns {
		if c.Ignore {
			continue
		}
		f := column.Field{Name: c.Name}
		out.Listed = append(out.Listed, column.Fold(c.Name))
		if at, ok := positions[column.Fold(c.Name)]; ok {
			f, taken[at] = layout.Columns[at], true
			f.Name = c.Name
		}
		if c.Type != "" {
			out.Declared = append(out.Declared, column.Fold(c.Name))
			if f.Type.Name() != c.Type {
				f.Type = column.Declared(c.Type)
			}
		}
		out.Columns = append(out.Columns, f)
	}
	for at, f := range layout.Columns {
		if !taken[at] {
			out.Columns = append(out.Columns, f)
		}
	}
	return out
}

// Expected returns the columns that an arrival is read against. One that replaces all rows owes
// nothing to the values that once made a column text.
func Expected(layout table.Layout, replace bool) table.Layout {
	if replace {
		layout.Columns = slices.Clone(layout.Columns)
		for i, f := range layout.Columns {
			if f.Type.Kind == column.Text && !slices.Contains(layout.Declared, column.Fold(f.Name)) {
				layout.Columns[i].Type = column.Type{}
			}
		}
	}
	return layout
}

// Conform gives the dataset its declared columns, converting stored values where a type changes.
func (d *Dataset) Conform(ctx context.Context, definition config.Dataset) error {
	return d.commit(ctx, "columns", func(c *draft) error {
		if *c.Layout = Declare(c.base.Layout, definition); c.Layout.Equal(c.base.Layout) {
			return errNothing
		}
		_, err := c.admit(ctx, nil, nil)
		return err
	})
}

// CheckConform returns the *Refusal that Conform would, without writing anything.
func CheckConform(ctx context.Context, t *table.Table, definition config.Dataset) error {
	s := t.Head()
	layout := Declare(s.Layout, definition)
	if len(layout.Columns) > MaxColumns {
		return ErrTooManyColumns
	}
	sel := table.Selection{Layout: layout, Need: make([]bool, len(layout.Columns)), NoKey: true}
	for _, old := range s.Columns {
		at := layout.Columns.Find(old.Name)
		sel.Need[at] = layout.Columns[at].Type != old.Type
	}
	if !slices.Contains(sel.Need, true) {
		return nil
	}
	return fit(&sel.Layout, func() error {
		return t.Scan(ctx, s.Files, sel, func(column.Frame) error { return nil })
	})
}

// fit runs try, widening the layout for as long as that fails on a value which does not fit.
func fit(layout *table.Layout, try func() error) error {
	for {
		var misfit *table.MisfitError
		if err := try(); !errors.As(err, &misfit) {
			return err
		}
		f := &layout.Columns[misfit.Column]
		wider := f.Type.Wider()
		if slices.Contains(layout.Declared, column.Fold(f.Name)) {
			v, _ := misfit.Value.Cells().Infer(f.Type)
			if v == nil || v.Type == f.Type {
				return Refuse("column %q is declared as %s, but holds %.60q; suspend or delete the batch that has it, or declare another type",
					f.Name, f.Type.Name(), misfit.Value.AppendText(nil, 0))
			}
			wider = v.Type
		}
		f.Type = wider
	}
}

// admit widens the draft's columns to take files that have the given ones, brings the live files
// to the result, and returns the incoming files brought to it too.
func (c *draft) admit(ctx context.Context, columns column.Schema, incoming []*table.File) ([]*table.File, error) {
	layout := c.Layout
	layout.Columns = slices.Clone(layout.Columns)
	positions := layout.Columns.Positions()
	for _, f := range columns {
		at, ok := positions[column.Fold(f.Name)]
		if !ok {
			positions[column.Fold(f.Name)], layout.Columns = len(layout.Columns), append(layout.Columns, f)
			continue
		}
		current := &layout.Columns[at].Type
		wide := column.Widen(*current, f.Type)
		if wide.Name() == current.Name() || !slices.Contains(layout.Declared, column.Fold(f.Name)) {
			*current = wide
		}
	}
	if len(layout.Columns) > MaxColumns {
		return nil, ErrTooManyColumns
	}
	var live, admitted []*table.File
	err := fit(layout, func() (err error) {
		if admitted, err = c.retype(ctx, incoming, columns); err == nil {
			live, err = c.retype(ctx, c.live, c.base.Columns)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	shown := !layout.LooksLike(c.base.Layout)
	for i, old := range c.live {
		if live[i] == old {
			continue
		}
		c.Remove, c.Add = append(c.Remove, old.Name), append(c.Add, live[i])
		if shown {
			c.Change.Removed, c.Change.Added = append(c.Change.Removed, old), append(c.Change.Added, live[i])
		}
	}
	c.live = live
	return admitted, nil
}

// retype brings files that have the given columns to the draft's.
func (c *draft) retype(ctx context.Context, files []*table.File, columns column.Schema) ([]*table.File, error) {
	positions := c.Layout.Columns.Positions()
	if slices.ContainsFunc(columns, func(f column.Field) bool { return c.Layout.Columns[positions[column.Fold(f.Name)]] != f }) {
		return c.table.Retype(ctx, files, *c.Layout)
	}
	return files, nil
}
