// Package grid is what a workbook's tab, a PDF's table and a CSV file have in common: rows of cells.
package grid

// Cell is one value. The zero Cell is empty.
type Cell struct {
	Text []byte // UTF-8
	// Typed says that the file held a number, a boolean or a date, and not text. Then Text spells
	// it as JSON or ISO 8601 does.
	Typed bool
}

// Rows calls emit for each row that has a value, in order, with its number from 1. A row may end
// early. The cells are valid until emit returns. An error from emit is returned as it is.
type Rows func(emit func(number int, cells []Cell) error) error
