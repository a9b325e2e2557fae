package ingest

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"sluice/internal/column"
	"sluice/internal/table"
)

// guess is the columns known so far, whose types are tried first. It never changes.
type guess struct {
	columns   column.Schema
	positions map[string]int
	declared  map[string]bool
}

func newGuess(layout table.Layout) *guess {
	g := &guess{columns: layout.Columns, positions: layout.Columns.Positions(), declared: map[string]bool{}}
	for _, name := range layout.Declared {
		g.declared[name] = true
	}
	return g
}

// lookUp returns the column that a name matches. For a new one, that is the name with no type.
func (g *guess) lookUp(name string) (f column.Field, declared bool) {
	folded := column.Fold(name)
	if at, ok := g.positions[folded]; ok {
		return g.columns[at], g.declared[folded]
	}
	return column.Field{Name: name}, false
}

// with returns the guess widened to take fields.
func (g *guess) with(fields column.Schema) *guess {
	next := g
	for _, f := range fields {
		at, ok := next.positions[column.Fold(f.Name)]
		if ok && column.Widen(next.columns[at].Type, f.Type) == next.columns[at].Type {
			continue
		}
		if next == g {
			next = &guess{slices.Clone(g.columns), maps.Clone(g.positions), g.declared}
		}
		if ok {
			next.columns[at].Type = column.Widen(next.columns[at].Type, f.Type)
		} else {
			next.positions[column.Fold(f.Name)], next.columns = len(next.columns), append(next.columns, f)
		}
	}
	return next
}

// infer types one column of a block. The warning is for a column that has just become text.
func (g *guess) infer(b block, c *blockColumn) (v *column.Vector, warning string, err error) {
	f, declared := g.lookUp(c.name)
	v, cause := column.Cells{Data: b.data, Cells: c.cells, Declared: declared}.Infer(f.Type)
	if v == nil {
		if _, err := strconv.ParseFloat(string(c.cells[cause].In(b.data)), 64); f.Type.IsNumber() && (err == nil || errors.Is(err, strconv.ErrRange)) {
			return nil, "", refuseAt(b.lines[cause], "column %q is declared as number, but no number type holds %.60s and its other values with every digit",
				f.Name, c.cells[cause].In(b.data))
		}
		return nil, "", refuseAt(b.lines[cause], "column %q is declared as %s, but the value is %.60q", f.Name, f.Type.Name(), c.cells[cause].In(b.data))
	}
	if cause >= 0 && v.Type.Kind == column.Text && f.Type.Kind != column.Null {
		warning = fmt.Sprintf("column %q changed from %s to text, because line %d has a value of another type", f.Name, f.Type.Name(), b.lines[cause])
	}
	return v, warning, nil
}
