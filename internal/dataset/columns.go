package dataset

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"sluice/internal/column"
	"sluice/internal/table"
)

// MaxColumns is the most that a dataset may have.
const MaxColumns = 2000

// ErrTooManyColumns refuses what would take a dataset past MaxColumns.
var ErrTooManyColumns = Refuse("the dataset would have more than %d columns; declare a field whose keys vary as json", MaxColumns)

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

// unfitError says that a column whose type the user chose holds a value that is not of it.
type unfitError struct {
	field column.Field
	value []byte
}

func (e *unfitError) Error() string {
	return fmt.Sprintf("column %q is declared as %s, but holds %.60q; suspend or delete the batch that has it, or declare another type",
		e.field.Name, e.field.Type.Name(), e.value)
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
				return &unfitError{*f, misfit.Value.AppendText(nil, 0)}
			}
			wider = v.Type
		}
		f.Type = wider
	}
}

// admit widens the draft's columns to take files that have the given ones, brings the live and
// beaten files to the result, and returns the incoming files brought to it too.
func (c *draft) admit(ctx context.Context, columns column.Schema, incoming []*table.File) ([]*table.File, error) {
	layout := c.Layout
	layout.Columns = slices.Clone(layout.Columns)
	added := map[string]int{} // columns may be listed more than once
	for i, at := range columns.Match(layout.Columns) {
		f, name := columns[i], column.Fold(columns[i].Name)
		if earlier, ok := added[name]; ok {
			at = earlier
		}
		if added[name] = at; at < 0 {
			added[name], layout.Columns = len(layout.Columns), append(layout.Columns, f)
			continue
		}
		current, name := &layout.Columns[at].Type, column.Fold(layout.Columns[at].Name)
		wide := column.Widen(*current, f.Type)
		if !slices.Contains(layout.Info, name) && (wide.Name() == current.Name() || !slices.Contains(layout.Declared, name)) {
			*current = wide
		}
	}
	if len(layout.Columns) > MaxColumns {
		return nil, ErrTooManyColumns
	}
	c.spend(incoming)
	var kept, admitted []*table.File
	err := fit(layout, func() (err error) {
		if admitted, err = c.retype(ctx, incoming, columns); err == nil {
			kept, err = c.retype(ctx, slices.Concat(c.live, c.beaten), c.base.Columns)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	c.live, c.beaten = slices.Clip(kept[:len(c.live)]), kept[len(c.live):]
	return admitted, nil
}

// retype brings files that have the given columns to the draft's.
func (c *draft) retype(ctx context.Context, files []*table.File, columns column.Schema) ([]*table.File, error) {
	positions := c.Layout.Columns.Positions()
	differs := func(f column.Field) bool {
		at, ok := positions[column.Fold(f.Name)]
		return !ok || c.Layout.Columns[at].Name != f.Name || c.Layout.Columns[at].Type != f.Type
	}
	if slices.ContainsFunc(columns, differs) {
		retyped, err := c.table.Retype(ctx, files, *c.Layout)
		c.spend(retyped)
		return retyped, err
	}
	return files, nil
}
