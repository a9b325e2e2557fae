package webhook

import (
	"bytes"
	"encoding/binary"
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"sluice/internal/column"
)

// headingRows is how far down the headings may be, under a title and notes.
const headingRows = 100

// csvColumn returns the values under a heading as one, in the form that ingest.ValueAt gives them.
// It returns nothing unless every row has one.
func csvColumn(body []byte, heading string) []byte {
	heading = column.Fold(heading)
	for _, delimiter := range ",\t;|" {
		rows := csv.NewReader(transform.NewReader(bytes.NewReader(body), unicode.BOMOverride(transform.Nop)))
		rows.Comma, rows.FieldsPerRecord, rows.LazyQuotes, rows.ReuseRecord = delimiter, -1, true, true
		for range headingRows {
			row, err := rows.Read()
			if err != nil {
				break
			}
			if at := slices.IndexFunc(row, func(field string) bool { return column.Fold(field) == heading }); at >= 0 {
				return valuesAt(rows, at, len(row))
			}
		}
	}
	return nil
}

func valuesAt(rows *csv.Reader, at, width int) (values []byte) {
	for {
		row, err := rows.Read()
		switch {
		case errors.Is(err, io.EOF):
			return values
		case err != nil:
			return nil
		case strings.TrimSpace(strings.Join(row, "")) == "":
			continue
		case at >= len(row) || strings.TrimSpace(strings.Join(row[min(width, len(row)):], "")) != "":
			return nil // the fields may not be under their headings
		}
		value := strings.TrimSpace(row[at])
		if value == "" {
			return nil
		}
		if values != nil {
			values = binary.AppendUvarint(append(values, 0), uint64(len(value)))
		}
		values = append(values, value...)
	}
}
