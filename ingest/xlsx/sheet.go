package xlsx

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"sluice/ingest/grid"
)

const (
	mostColumns = 2000
	largestRow  = 32 << 20
)

// Rows reads the tab at that index in Sheets. It can be run more than once.
func (w *Workbook) Rows(sheet int) grid.Rows {
	return func(emit func(int, []grid.Cell) error) error {
		if err := w.loadStrings(); err != nil {
			return err
		}
		r := &sheetReader{book: w, tab: &w.tabs[sheet], speller: newSpeller(w.from1904)}
		r.tab.odd = [oddities]tally{}
		var stopped error
		err := w.scan(r.tab.part, func(s *scanner) { stopped = r.read(s, emit) })
		switch {
		case stopped != nil:
			return stopped
		case r.row == 0:
			return at(fmt.Sprintf("tab %q", r.tab.Name), err)
		}
		return at(fmt.Sprintf("tab %q, row %d", r.tab.Name, r.row), err)
	}
}

func (w *Workbook) loadStrings() error {
	if w.strings != nil {
		return nil
	}
	table := &sharedStrings{}
	if w.stringsPart != "" {
		if err := w.scan(w.stringsPart, table.read); err != nil {
			return err
		}
	}
	w.strings = table
	return nil
}

type sheetReader struct {
	speller
	book *Workbook
	tab  *tab

	row, column int
	cells       []grid.Cell
	size        int    // of the cells' text
	spelled     []byte // holds the text of the cells that are not shared strings
	raw         []byte // the current cell's value as written
}

// read returns emit's error, and leaves others in s. It reads to the end, where the checksum is.
func (r *sheetReader) read(s *scanner, emit func(int, []grid.Cell) error) error {
	for s.descendant(0) {
		if !s.is("sheetData") {
			continue
		}
		for depth := s.depth; s.descendant(depth); {
			if !s.is("row") {
				continue
			}
			if r.readRow(s); s.err == nil && len(r.cells) > 0 {
				if err := emit(r.row, r.cells); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (r *sheetReader) readRow(s *scanner) {
	previous := r.row
	r.row, r.column, r.cells, r.spelled, r.size = previous+1, -1, r.cells[:0], r.spelled[:0], 0
	for name, value, rest := cutAttribute(s.body); name != nil; name, value, rest = cutAttribute(rest) {
		if string(name) == "r" {
			r.row = index(value)
			break
		}
	}
	for depth := s.depth; s.child(depth); {
		if s.is("c") {
			s.fail(r.readCell(s))
		}
	}
	if r.row <= previous && len(r.cells) > 0 {
		r.row = previous
		s.fail(damaged("the next row is out of order"))
	}
	r.row = max(r.row, previous)
}

// index reads a small whole number, or gives -1.
func index(digits []byte) int {
	if len(digits) > 9 || !allDigits(digits) {
		return -1
	}
	n := 0
	for _, c := range digits {
		n = 10*n + int(c-'0')
	}
	return n
}

// moveTo goes to an address such as B7, and reports whether it is one in the current row. A row
// need not have a number, so its first value's address has the last word.
func (r *sheetReader) moveTo(address []byte) bool {
	column, i := 0, 0
	for ; i < min(len(address), 4) && address[i]|0x20 >= 'a' && address[i]|0x20 <= 'z'; i++ {
		column = 26*column + int(address[i]|0x20-'a') + 1
	}
	row := r.row
	if i < len(address) {
		row = index(address[i:])
	}
	if column == 0 || row < 1 || row != r.row && len(r.cells) > 0 {
		return false
	}
	r.row, r.column = row, column-1
	return true
}

// cellType is a cell's t attribute.
type cellType uint8

const (
	numberCell cellType = iota
	sharedCell
	textCell
	booleanCell
	errorCell
	dateCell
)

func typeOf(attribute []byte) cellType {
	switch string(attribute) {
	case "n", "":
		return numberCell
	case "s":
		return sharedCell
	case "b":
		return booleanCell
	case "e":
		return errorCell
	case "d":
		return dateCell
	}
	return textCell
}

func (r *sheetReader) readCell(s *scanner) error {
	kind, format := numberCell, numberFormat{}
	r.column++
	for name, value, rest := cutAttribute(s.body); name != nil; name, value, rest = cutAttribute(rest) {
		switch string(name) {
		case "r":
			if len(value) > 0 && !r.moveTo(value) {
				return damaged("a cell has the address %.20q", value)
			}
		case "t":
			kind = typeOf(value)
		case "s":
			if style := index(value); style >= 0 && style < len(r.book.formats) {
				format = r.book.formats[style]
			}
		}
	}
	formula, saved := false, false
	r.raw = r.raw[:0]
	for depth := s.depth; s.child(depth); {
		switch string(s.name) {
		case "v":
			r.raw, saved = unescape(s.appendText(r.raw[:0]), 0), true
		case "is":
			r.raw, saved, kind = s.appendString(r.raw[:0]), true, textCell
		case "f":
			formula = true
		}
	}
	if kind != textCell {
		r.raw = bytes.TrimSpace(r.raw)
		saved = len(r.raw) > 0
	}
	switch {
	case formula && !saved:
		r.note(unsavedFormula)
	case formula && r.book.uncalculated && string(r.raw) == "0" && kind == numberCell:
		r.note(placeholder)
	}
	if len(r.raw) == 0 {
		return nil
	}
	cell, err := r.value(kind, format)
	if err != nil || len(cell.Text) == 0 {
		return err
	}
	return r.place(cell)
}

// value interprets raw, which is not empty.
func (r *sheetReader) value(kind cellType, format numberFormat) (grid.Cell, error) {
	start, typed, ok := len(r.spelled), false, true
	switch kind {
	case sharedCell:
		i := index(r.raw)
		if i < 0 || i >= len(r.book.strings.ends) {
			return grid.Cell{}, damaged("the text of cell %s is missing", r.address())
		}
		return grid.Cell{Text: r.book.strings.get(i)}, nil
	case errorCell:
		r.note(errorValue)
		return grid.Cell{}, nil
	case numberCell:
		r.spelled, typed, ok = r.appendValue(r.spelled, r.raw, format)
	case dateCell:
		r.spelled, typed = appendISO(r.spelled, r.raw, format.meaning)
	case booleanCell:
		word := booleans[string(r.raw)]
		r.spelled, typed, ok = append(r.spelled, word...), true, word != ""
	default:
		ok = false
	}
	if !ok { // text, or a value that is not of its cell's type
		r.spelled, typed = append(r.spelled, r.raw...), false
	}
	cell := grid.Cell{Text: r.spelled[start:len(r.spelled):len(r.spelled)], Typed: typed}
	if !typed && !utf8.Valid(cell.Text) {
		return cell, errEncoding
	}
	return cell, nil
}

var booleans = map[string]string{"0": "false", "1": "true", "false": "false", "true": "true"}

func (r *sheetReader) place(cell grid.Cell) error {
	if r.column >= mostColumns {
		return refuse("cell %s is past the limit of 2,000 columns; remove the columns after %s", r.address(), appendColumnName(nil, mostColumns-1))
	}
	if r.size += len(cell.Text); r.size > largestRow {
		return refuse("the row holds over %d MiB of text; shorten its cells", largestRow>>20)
	}
	for len(r.cells) <= r.column {
		r.cells = append(r.cells, grid.Cell{})
	}
	if r.cells[r.column].Text != nil {
		return damaged("cell %s has two values", r.address())
	}
	r.cells[r.column] = cell
	return nil
}

func (r *sheetReader) address() string { return string(appendAddress(nil, r.column, r.row)) }

func (r *sheetReader) note(kind oddity) {
	t := &r.tab.odd[kind]
	if t.count++; t.count == 1 {
		t.first = r.address()
	}
}
