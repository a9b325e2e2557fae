package ingest

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"sluice/config"
	"sluice/internal/column"
	"sluice/internal/parquet"
	"sluice/internal/worker"
)

// typedBlock is a block whose values have their types.
type typedBlock struct {
	findings []finding
	// doubts has, for each column, a value whose reading depends on a choice that later rows may overturn.
	doubts  []doubt
	emptied []int // for each column
	// converted has, for each new column, a value that became a number and might have been meant as text.
	converted []string
	group     parquet.Group    // a chunk for each column, unless the pass has gone wrong
	vectors   []*column.Vector // or else these
	warnings  []string
}

type doubt struct {
	chosen spelling
	value  string // empty if there is no doubt
	line   int
}

func typeBlock(b block, known *guess, encode bool) (typedBlock, error) {
	n := len(b.columns)
	typed := typedBlock{
		findings: make([]finding, n), doubts: make([]doubt, n), emptied: make([]int, n), converted: make([]string, n),
		group: parquet.Group{Rows: len(b.lines)}, warnings: b.warnings,
	}
	// One column's spelling can settle another's, so all are examined before any is read.
	readers := make([]columnReader, n)
	err := worker.Columns(n, len(b.lines), func(i int) error {
		readers[i] = newColumnReader(known, b, b.columns[i])
		readers[i].cells.Lend = encode
		typed.findings[i] = finding{column.Field{Name: b.columns[i].name}, readers[i].examine()}
		return nil
	})
	if err != nil {
		return typed, err
	}
	known = known.with(typed.findings)
	habits := known.habits()
	if encode {
		typed.group.Chunks = make([]parquet.Chunk, n)
	}
	err = worker.Columns(n, len(b.lines), func(i int) error {
		r := &readers[i]
		_, all := known.lookUp(b.columns[i].name)
		v, err := r.read(known.choose(all, habits))
		if err != nil {
			return err
		}
		if typed.findings[i].marked {
			typed.doubts[i] = r.doubt()
		}
		if v.Type.IsNumber() && r.field.Type.Kind == column.Null {
			typed.converted[i] = r.converted()
		}
		if typed.findings[i].Type, typed.emptied[i] = v.Type, r.emptied; encode {
			typed.group.Chunks[i] = parquet.Encode(v)
		}
		r.plain = v
		return nil
	})
	if err != nil {
		return typed, err
	}
	for i := range readers {
		if warning := readers[i].warning; warning != "" {
			typed.warnings = append(typed.warnings, warning)
		}
		if !encode {
			typed.vectors = append(typed.vectors, readers[i].plain)
		}
	}
	return typed, checkKeys(b, known, readers)
}

// checkKeys refuses a row that a merge could not place.
func checkKeys(b block, known *guess, readers []columnReader) error {
	if known.Update != config.UpdateMerge {
		return nil
	}
	for _, key := range known.PrimaryKey {
		name, row := known.target(key.Value), 0
		if at := slices.IndexFunc(b.columns, func(c *blockColumn) bool { return column.Fold(c.name) == column.Fold(name) }); at >= 0 {
			row = slices.Index(readers[at].plain.Nulls, true)
		}
		if row >= 0 && len(b.lines) > 0 {
			return refuseAt(b.lines[row], "the row has no value for %q, which is in the primary_key", name)
		}
	}
	return nil
}

// columnReader types one column of a block.
type columnReader struct {
	*guess
	field column.Field
	known evidence
	cells column.Cells
	lines []int
	// plain is the values as they are written, once tried; cause is as Infer returns it.
	plain *column.Vector
	cause int

	chosen  spelling
	emptied int
	warning string
}

func newColumnReader(g *guess, b block, c *blockColumn) columnReader {
	r := columnReader{guess: g, lines: b.lines, cells: column.Cells{Data: b.data, Cells: c.cells}, cause: -1}
	r.field, r.known = g.lookUp(c.name)
	if c.vector != nil {
		if r.plain = widened(c.vector, r.field.Type); r.plain != nil {
			r.known.unfit = spellings
			return r
		}
		r.cells = c.vector.Cells()
	}
	r.cells.Declared, r.cells.Keep = g.declared[column.Fold(c.name)], g.keepsType(c.name)
	for i := 0; i < len(r.cells.Cells) && len(g.nulls) > 0; i++ {
		if g.nulls[string(r.cells.Cells[i].In(r.cells.Data))] {
			r.cells.Cells[i] = column.Cell{}
		}
	}
	return r
}

// widened returns values that came with a type in one that also holds t, or nil if that is of another kind.
func widened(v *column.Vector, t column.Type) *column.Vector {
	for wide := column.Widen(t, v.Type); t.Kind == column.Null || wide.Name() == t.Name(); wide = wide.Wider() {
		if out, _ := column.Convert(v, wide); out != nil {
			return out
		}
	}
	return nil
}

// examine returns what the cells say of their spelling. Values that read as they are written
// rule out most spellings without another look.
func (r *columnReader) examine() (e evidence) {
	switch stored := r.storedType(r.field.Name); {
	case stored.IsNumber():
		e.unfit = spellings &^ numbers
	case stored.IsTime():
		e.unfit = numbers
	case stored.Kind != column.Null:
		e.unfit = spellings
	}
	if len(r.layouts) == 0 {
		e.unfit |= listedFormat
	}
	candidates := spellings &^ e.unfit &^ r.known.unfit
	if candidates != 0 && !r.known.unusual {
		r.plain, r.cause = r.cells.Infer(r.field.Type)
	}
	if v := r.plain; v != nil && v.Type.Kind != column.Text {
		switch {
		case v.Type.Kind == column.Integer:
			e.unfit, candidates = e.unfit|orders, candidates&listedFormat
		case v.Type.IsNumber():
			e.unfit, candidates = e.unfit|spellings&^numbers, candidates&decimalComma
		case v.Type.IsTime():
			e.unfit, candidates = e.unfit|numbers, 0
		case v.Type.Kind != column.Null:
			e.unfit, candidates = spellings, 0
		}
	}
	if candidates == 0 {
		return e
	}
	seen := r.rules.examine(r.cells, candidates, r.plain == nil && r.cells.Keep)
	seen.marked = seen.marked || r.plain != nil && r.plain.Type.IsNumber() && seen.unfit&decimalComma != 0
	return e.and(seen)
}

func (r *columnReader) leavesEmpty() bool { return r.cells.Keep && r.OnTypeChange == config.ToEmpty }

func (r *columnReader) read(s spelling) (*column.Vector, error) {
	written := r.cells
	written.Declared, written.Keep = false, false
	cells := r.cells
	switch r.chosen = s; {
	case s == unclear:
		v, _ := written.Infer(textType)
		return v, nil
	case s != asWritten && r.cells.Cells != nil:
		cells, r.plain = r.respelled(r.cells, s), nil
	}
	v, cause := r.plain, r.cause
	if v == nil {
		v, cause = cells.Infer(r.field.Type)
	}
	if v == nil && r.leavesEmpty() {
		r.emptyMisfits(cells)
		v, cause = cells.Infer(r.field.Type)
	}
	if v == nil {
		return nil, r.misfit(cause)
	}
	if v.Type != textType {
		return v, nil
	}
	if s != asWritten {
		v, _ = written.Infer(textType) // text keeps its spelling
	}
	if cause >= 0 && r.field.Type.Kind == column.Null {
		r.warning = whyText(r.field.Name, written, r.lines)
	} else if cause >= 0 {
		r.warning = fmt.Sprintf("column %q changed from %s to text, because line %d has %.40q",
			r.field.Name, r.field.Type.Name(), r.lines[cause], written.Cells[cause].In(written.Data))
	}
	return v, nil
}

var textType = column.Of(column.Text)

func (r *columnReader) emptyMisfits(c column.Cells) {
	one := c
	for i := range c.Cells {
		one.Cells = c.Cells[i : i+1]
		if v, _ := one.Infer(r.field.Type); v == nil {
			c.Cells[i], r.emptied = column.Cell{}, r.emptied+1
		}
	}
}

func (r *columnReader) misfit(row int) error {
	value, t := r.cells.Cells[row].In(r.cells.Data), r.field.Type
	is := "is declared as"
	if !r.cells.Declared {
		is = "may not change its type from"
	}
	if _, err := strconv.ParseFloat(string(value), 64); t.IsNumber() && r.cells.Declared && value[len(value)-1]-'0' <= 9 && (err == nil || errors.Is(err, strconv.ErrRange)) {
		return refuseAt(r.lines[row], "column %q %s number, but no number type holds %.60s and its other values with every digit", r.field.Name, is, value)
	}
	return refuseAt(r.lines[row], "column %q %s %s, but the value is %.60q", r.field.Name, is, t.Name(), value)
}

// converted returns the first value that a workbook held as text, or that had thousands marks or
// a decimal comma where those are not the custom.
func (r *columnReader) converted() string {
	if !r.workbook && r.chosen&numbers == 0 {
		return ""
	}
	for row, cell := range r.cells.Cells {
		text := cell.In(r.cells.Data)
		customary := r.delimiter == ";" && r.chosen == decimalComma && len(bytes.Trim(text, "-0123456789.,")) == 0
		if cell.Spelling() == column.Loose && (r.workbook || !customary && !isPlain(text)) {
			return fmt.Sprintf("%.40q on line %d", text, r.lines[row])
		}
	}
	return ""
}

// doubt returns the first value that the two spellings of a pair read differently.
func (r *columnReader) doubt() doubt {
	for row, cell := range r.cells.Cells {
		text := cell.In(r.cells.Data)
		for _, s := range []spelling{decimalPoint, decimalComma, dayFirst, monthFirst} {
			if _, marked, ok := r.respell(nil, text, s); open(cell, s) && ok && marked {
				return doubt{r.chosen, string(text), r.lines[row]}
			}
		}
	}
	return doubt{}
}
