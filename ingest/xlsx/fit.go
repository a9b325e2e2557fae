package xlsx

import (
	"unicode/utf16"

	"sluice/internal/column"
)

// What Excel allows in a tab.
const (
	tabRows    = 1 << 20
	tabColumns = 1 << 14
	cellLength = 32767 // UTF-16 units
)

const otherFormats = "export it as csv or parquet"

// Fit checks that a table fits a tab, without writing it.
type Fit struct {
	Columns column.Schema
	rows    int
}

// Add counts more rows, and returns an *Error if they or the headings do not fit.
func (t *Fit) Add(f column.Frame) error {
	if len(t.Columns) > tabColumns {
		return refuse("the table has more than the 16,384 columns that a workbook's tab holds; %s", otherFormats)
	}
	if 1+t.rows+f.Len > tabRows {
		return refuse("the table has more than the 1,048,575 rows that a workbook's tab holds; set a limit, or %s", otherFormats)
	}
	const tooLong = "is longer than the 32,767 characters that a workbook's cell holds; " + otherFormats
	for c, field := range t.Columns {
		if t.rows == 0 && overfillsCell([]byte(field.Name)) {
			return refuse("the name of column %d %s", c+1, tooLong)
		}
		for row := 0; row < f.Len && field.Type.IsBytes(); row++ {
			if v := f.Columns[c]; !v.IsNull(row) && overfillsCell(v.Bytes(row)) {
				return refuse("the text of column %q in row %d %s", field.Name, t.rows+row+1, tooLong)
			}
		}
	}
	t.rows += f.Len
	return nil
}

func overfillsCell(text []byte) bool {
	if len(text) <= cellLength {
		return false
	}
	units := 0
	for _, r := range string(text) {
		units += utf16.RuneLen(r)
	}
	return units > cellLength
}
