// Package render writes a table's rows in the formats that users get.
package render

import (
	"bytes"
	"fmt"
	"slices"

	"sluice/internal/column"
	"sluice/internal/wire"
)

// Text is a way to print rows.
type Text struct {
	Heading []byte
	Row     func(dst []byte, columns []*column.Vector, row int) []byte
	// Between goes between two rows; Before and After go around each.
	Between, Before, After string
}

// CSV prints rows under a header.
func CSV(columns column.Schema) Text {
	f := Text{Row: csvRow, After: "\n"}
	for _, field := range columns {
		f.Heading = append(appendCSVText(f.Heading, []byte(field.Name)), ',')
	}
	if len(columns) > 0 {
		f.Heading[len(f.Heading)-1] = '\n'
	}
	return f
}

// Changed prints the rows that a version adds or removes, each as a JSON object.
func Changed(columns column.Schema, version int64, removed bool) Text {
	op := "add"
	if removed {
		op = "remove"
	}
	return Text{Row: JSONRow(columns), Before: fmt.Sprintf(`{"version":%d,"op":%q,"row":`, version, op), After: "}"}
}

// Append prints one row, without what goes between two.
func (f Text) Append(dst []byte, columns []*column.Vector, row int) []byte {
	return append(f.Row(append(dst, f.Before...), columns, row), f.After...)
}

func (f Text) print(rows column.Frame, first bool) []byte {
	const sample = 64
	var out []byte
	for row := range rows.Len {
		if row == sample {
			out = slices.Grow(out, min(len(out)/sample*rows.Len*9/8, 8*rows.Size()))
		}
		if row > 0 || !first {
			out = append(out, f.Between...)
		}
		out = f.Append(out, rows.Columns, row)
	}
	return out
}

// JSONRow returns a function that prints a row as a JSON object.
func JSONRow(columns column.Schema) func([]byte, []*column.Vector, int) []byte {
	keys := make([][]byte, len(columns))
	for i, f := range columns {
		if i > 0 {
			keys[i] = []byte{','}
		}
		keys[i] = append(column.AppendQuoted(keys[i], []byte(f.Name)), ':')
	}
	return func(dst []byte, vectors []*column.Vector, row int) []byte {
		dst = append(dst, '{')
		for i, v := range vectors {
			dst = v.AppendJSON(append(dst, keys[i]...), row)
		}
		return append(dst, '}')
	}
}

func csvRow(dst []byte, vectors []*column.Vector, row int) []byte {
	for i, v := range vectors {
		if i > 0 {
			dst = append(dst, ',')
		}
		if v.Type.IsBytes() && !v.IsNull(row) {
			dst = appendCSVText(dst, v.Bytes(row))
		} else {
			dst = v.AppendText(dst, row)
		}
	}
	return dst
}

var (
	startsFormula = [256]bool{'=': true, '+': true, '-': true, '@': true, '\t': true, '\r': true}
	// A spreadsheet may part fields at a semicolon or a tab too.
	needsQuotes = [256]bool{',': true, ';': true, '"': true, '\n': true, '\r': true, '\t': true}
)

// appendCSVText puts an apostrophe before text that a spreadsheet would run as a formula. Empty
// text is quoted, to tell it from null.
func appendCSVText(dst, text []byte) []byte {
	quoted := len(text) == 0 || text[0] == ' ' || text[len(text)-1] == ' '
	for _, c := range text {
		quoted = quoted || needsQuotes[c]
	}
	if quoted {
		dst = append(dst, '"')
	}
	if start := bytes.TrimLeft(text, " "); len(start) > 0 && startsFormula[start[0]] {
		dst = append(dst, '\'')
	}
	if !quoted {
		return append(dst, text...)
	}
	for _, c := range text {
		if dst = append(dst, c); c == '"' {
			dst = append(dst, '"')
		}
	}
	return append(dst, '"')
}

// Columns returns columns as users see them.
func Columns(schema column.Schema) []wire.Column {
	columns := make([]wire.Column, len(schema))
	for i, f := range schema {
		columns[i] = wire.Column{Name: f.Name, Type: f.Type.Name()}
	}
	return columns
}
