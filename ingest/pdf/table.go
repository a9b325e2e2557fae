package pdf

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

const (
	remedy     = "export the table as CSV or XLSX instead"
	scanRemedy = "run text recognition (OCR) on the PDF, or " + remedy
	maxCells   = 5_000_000
)

var (
	errNoTable = errors.New("found no table in the PDF: it needs a header and a row, in two or more columns; " + remedy)
	errScanned = errors.New("the PDF is a scan or holds only pictures, without text; " + scanRemedy)
)

// otherTableError is the line at which another table begins.
type otherTableError struct{ line }

func errOtherTable(l line) error { return otherTableError{l} }

func (e otherTableError) Error() string {
	return fmt.Sprintf("a table with other columns begins at %q; keep only one table in the PDF, or %s", excerpt(e.text()), remedy)
}

// table gathers rows from page after page.
type table struct {
	rows            [][]string // the first is the header
	omitted, doubts notes

	marks         map[mark]int
	pitch         float64 // see measure
	bands         bands   // where the columns last were
	alignment     alignment
	headerLetters string
	headerRepeats bool
	figures       []int     // for each column, how many values have digits; -1 once one has none
	kinds         []tally   // for each column
	outlines      []outline // for each page with rows
}

func (t *table) read(ctx context.Context, pages []page) error {
	t.marks = countMarks(pages)
	picture, scanned := 0, false // the first picture since the table's last page; any at all
	for _, p := range pages {
		if err := ctx.Err(); err != nil {
			return err
		}
		before := len(t.rows)
		if err := t.addPage(p); err != nil {
			return fmt.Errorf("page %d: %w", p.number, err)
		}
		switch {
		case len(t.rows) > before && picture > 0:
			return fmt.Errorf("page %d is a scan or a picture amid the table; %s", picture, scanRemedy)
		case len(t.rows) == before && p.picture:
			t.doubts.add(p.number, "left out a scan or a picture, which may hold rows")
			if scanned = true; before > 0 && picture == 0 {
				picture = p.number
			}
		}
	}
	switch {
	case len(t.rows) > 0:
		return nil
	case scanned:
		return errScanned
	}
	return errNoTable
}

func (t *table) addPage(p page) error {
	if p.sideways != "" {
		t.doubts.add(p.number, "left out text that runs another way: %q", p.sideways)
	}
	if len(p.lines) == 0 {
		return nil
	}
	if slices.ContainsFunc(p.lines, func(l line) bool { return len(l.pieces) > maxPieces }) {
		return fmt.Errorf("a line has more than %d columns", maxPieces)
	}
	t.measure(p.lines)
	from, to, err := t.extent(p.lines)
	if err != nil {
		return err
	}
	rows := t.group(p.lines[from:to])
	if t.rows == nil && len(rows) < 2 {
		from, to, rows = 0, 0, nil
	}
	for _, l := range slices.Concat(p.lines[:from], p.lines[to:]) {
		t.omitted.add(p.number, "left out %q", excerpt(l.text()))
	}
	if len(rows) == 0 {
		if t.loneColumn(p.lines) {
			return errContinues
		}
		return nil
	}
	bs, err := separate(p.lines[from:to])
	if err != nil {
		return err
	}
	before := max(1, len(t.rows))
	moved, err := t.settle(rows, bs)
	if err != nil {
		return t.explain(err, rows[0], p.lines)
	}
	if moved {
		t.doubts.add(p.number, "the columns moved and have no header, so they were matched by their count")
	}
	if err := t.addRows(p.number, rows, bs, moved); err != nil {
		return t.explain(err, rows[0], p.lines)
	}
	if err := t.checkKinds(t.rows[before:], t.isHeader(rows[0]), p.lines); err != nil {
		return err
	}
	t.outlines = append(t.outlines, outlineOf(rows, len(p.lines)-(to-from)))
	return nil
}

func (t *table) isHeader(r row) bool { return t.rows != nil && r.letters() == t.headerLetters }

// settle numbers a page's bands, and reports whether only their count says that they are the table's.
func (t *table) settle(rows []row, bs bands) (moved bool, err error) {
	if t.rows == nil {
		count, err := bs.byHeader(rows)
		if err != nil {
			return false, err
		}
		header, err := rows[0].cells(bs, count)
		t.rows, t.bands, t.figures, t.headerLetters = [][]string{header}, bs, make([]int, count), rows[0].letters()
		t.kinds = make([]tally, count)
		return false, err
	}
	count := len(t.rows[0])
	if !t.isHeader(rows[0]) {
		if moved, err = bs.byPlace(rows, t.bands, count); err == nil && moved && t.headerRepeats {
			err = errOtherTable(rows[0][0])
		}
		if moved {
			t.bands = bs
		}
		return moved, err
	}
	t.headerRepeats = true
	if n, err := bs.byHeader(rows); err == nil && n == count {
		t.bands = bs
	} else if _, err := bs.byPlace(rows, t.bands, count); err != nil {
		return false, err
	}
	header, err := rows[0].cells(bs, count)
	if err == nil && !t.sameHeadings(header) {
		err = errOtherTable(rows[0][0])
	}
	return false, err
}

func (t *table) sameHeadings(cells []string) bool {
	return slices.EqualFunc(cells, t.rows[0], func(a, b string) bool {
		return strings.ReplaceAll(a, " ", "") == strings.ReplaceAll(b, " ", "")
	})
}

func (t *table) addRows(page int, rows []row, bs bands, moved bool) error {
	count := len(t.rows[0])
	if (len(t.rows)+len(rows))*count > maxCells {
		return fmt.Errorf("the table has more than %d cells; split the PDF", maxCells)
	}
	for i := 0; i < len(rows); i++ {
		r := rows[i]
		apart := i == 0 || r[0].y-rows[i-1][len(rows[i-1])-1].y > setApart*t.pitch
		for !t.isHeader(r) && i+1 < len(rows) && bs.overflows(r, rows[i+1]) {
			i++
			r = slices.Concat(r, rows[i])
			t.doubts.add(page, "read %q as the rest of the row above it", excerpt(rows[i][0].text()))
		}
		cells, err := r.cells(bs, count)
		switch {
		case err != nil:
			return err
		case t.sameHeadings(cells):
			continue
		case i+1 < len(rows) && bs.leadsInto(r, rows[i+1]):
			return errRowUnclear(r[0])
		case apart && t.headsAnother(cells, moved || i > 0 || t.headerRepeats):
			return errOtherTable(r[0])
		case !slices.ContainsFunc(r, line.isSplit) || apart && cells[0] == "" && !hasDigit(strings.Join(cells, "")):
			t.doubts.add(page, "read %q as a row, though it may be a note or the rest of the row above", excerpt(r[0].text()))
		}
		t.rows = append(t.rows, cells)
		for c, cell := range cells {
			if hasDigit(cell) && t.figures[c] >= 0 {
				t.figures[c]++
			} else if cell != "" {
				t.figures[c] = -1
			}
		}
	}
	return nil
}

func hasDigit(text string) bool { return strings.ContainsFunc(text, unicode.IsDigit) }

// headsAnother reports whether a row has words in every column that has held only figures. One such
// column is enough if the row is suspect already.
func (t *table) headsAnother(cells []string, suspect bool) bool {
	columns := 0
	for c, cell := range cells {
		if t.figures[c] > 0 {
			if hasDigit(cell) || !strings.ContainsFunc(cell, unicode.IsLetter) {
				return false
			}
			columns++
		}
	}
	return columns > 1 || columns == 1 && suspect
}
