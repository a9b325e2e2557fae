package api

import (
	"bytes"
	"net/http"

	"sluice/internal/column"
)

// rowFormat prints rows as text.
type rowFormat struct {
	contentType string
	heading     []byte
	row         func(dst []byte, columns []*column.Vector, row int) []byte
	// between goes between two rows; before and after go around each.
	between, before, after string
}

func newRowFormat(name string, columns column.Schema) (rowFormat, error) {
	switch name {
	case "json":
		return rowFormat{contentType: "application/json", row: jsonRow(columns), between: ","}, nil
	case "ndjson":
		return rowFormat{contentType: "application/x-ndjson", row: jsonRow(columns), after: "\n"}, nil
	case "csv":
		f := rowFormat{contentType: "text/csv; charset=utf-8", row: csvRow, after: "\n"}
		for _, field := range columns {
			f.heading = append(appendCSVText(f.heading, []byte(field.Name)), ',')
		}
		if len(columns) > 0 {
			f.heading[len(f.heading)-1] = '\n'
		}
		return f, nil
	}
	return rowFormat{}, problem(http.StatusBadRequest, "format must be json, ndjson, csv, parquet or xlsx, not %.40q", name)
}

func (f rowFormat) print(rows column.Frame, first bool) []byte {
	out := make([]byte, 0, 2*rows.Size())
	for row := range rows.Len {
		if row > 0 || !first {
			out = append(out, f.between...)
		}
		out = append(f.row(append(out, f.before...), rows.Columns, row), f.after...)
	}
	return out
}

func jsonRow(columns column.Schema) func([]byte, []*column.Vector, int) []byte {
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
