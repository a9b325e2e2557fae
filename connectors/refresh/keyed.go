package refresh

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"sluice/config"
	"sluice/connectors"
	"sluice/ingest"
	"sluice/internal/column"
)

// keyed is rows with their keys.
type keyed struct {
	connectors.Rows
	key *column.Vector
	// at places each key that is a number or a time, in ids or seconds. It is +Inf for any other.
	// Rounding only ever widens the lookback, since rows in it are told apart by their hashes.
	at       []float64
	identity []string
	// spelled has a document's keys as it wrote them.
	spelled column.Cells
}

// keying finds the keys of a source's rows.
type keying struct {
	name     string
	kind     column.Kind // see table.Watermark
	identity []string    // see identify
}

func (k *keying) of(rows connectors.Rows) (keyed, error) {
	out := keyed{Rows: rows, key: rows.Keys, identity: k.identity}
	switch at := find(rows.Names, k.name); {
	case out.key != nil:
	case rows.Names == nil:
		out.spelled = fields(rows.Documents, k.name)
		start := column.Type{}
		if k.kind == column.Text {
			start = column.Of(column.Text)
		}
		out.key, _ = out.spelled.Infer(start)
	case at < 0:
		return out, fmt.Errorf("the source has no column %q for the key_column%s", k.name, config.Hint(k.name, rows.Names))
	default:
		out.key = rows.Columns[at]
	}
	if err := k.agree(out.key); err != nil {
		return out, err
	}
	out.at = places(out.key)
	return out, nil
}

func find(names []string, name string) int {
	if at := slices.Index(names, name); at >= 0 {
		return at
	}
	return slices.IndexFunc(names, func(other string) bool { return column.Fold(other) == column.Fold(name) })
}

// eachField finds a value in each document by the name of its column, as it is written. It is nil if there is none.
func eachField(documents [][]byte, name string, found func(document int, value []byte)) {
	ingest.ValuesAt(documents, name, func(i int, value []byte) {
		if value == nil {
			if other := foldedField(gjson.ParseBytes(documents[i]), column.Fold(name)); other.Exists() {
				value = []byte(other.Raw)
			}
		}
		found(i, value)
	})
}

// field is eachField for one document.
func field(document []byte, name string) (value []byte) {
	eachField([][]byte{document}, name, func(_ int, found []byte) { value = found })
	return value
}

// foldedField ignores case, as the names of columns do.
func foldedField(object gjson.Result, name string) (found gjson.Result) {
	object.ForEach(func(key, value gjson.Result) bool {
		folded := column.Fold(key.Str)
		if folded == name {
			found = value
		} else if rest, ok := strings.CutPrefix(name, folded+"."); ok && value.IsObject() {
			found = foldedField(value, rest)
		}
		return !found.Exists()
	})
	return found
}

// fields takes "99" for a number too: as text it would come after "100".
func fields(documents [][]byte, name string) column.Cells {
	cells := column.Cells{Data: make([]byte, 0, 24*len(documents)), Cells: make([]column.Cell, len(documents))}
	eachField(documents, name, func(i int, value []byte) {
		if text := ingest.TextOf(value); len(text) > 0 {
			cells.Cells[i] = column.NewCell(len(cells.Data), len(cells.Data)+len(text), column.Loose)
			cells.Data = append(cells.Data, text...)
		}
	})
	return cells
}

func (k *keying) agree(key *column.Vector) error {
	kind := key.Type.Kind
	if key.Type.IsNumber() {
		kind = column.Integer
	}
	switch was := column.Of(k.kind); {
	case kind == column.Boolean || kind == column.JSON:
		return fmt.Errorf("the key_column %q is %s; it must be a number, a date, a timestamp or text", k.name, key.Type.Name())
	case k.kind == column.Null || kind == column.Timestamp && was.IsTime():
		k.kind = kind
	case kind != column.Null && kind != k.kind && (!was.IsTime() || kind != column.Date):
		return fmt.Errorf("the key_column %q was a %s and is now a %s, so the watermark means nothing; run `sluice refresh --full`", k.name, was.Name(), key.Type.Name())
	}
	return nil
}

const secondsPerDay = column.MicrosPerDay / 1e6

func places(key *column.Vector) []float64 {
	at := make([]float64, key.Len)
	if key.Type.IsNumber() {
		copy(at, column.Doubles(key).Floats)
	}
	for i := range at {
		switch {
		case key.IsNull(i) || key.Type.IsBytes() || math.IsNaN(at[i]):
			at[i] = math.Inf(1)
		case key.Type.Kind == column.Date:
			at[i] = float64(key.Ints[i]) * secondsPerDay
		case key.Type.Kind == column.Timestamp:
			at[i] = float64(key.Ints[i]) / 1e6
		}
	}
	return at
}

// text returns a key as the source wrote it.
func (k keyed) text(row int) string {
	if k.spelled.Cells != nil {
		return string(k.spelled.Cells[row].In(k.spelled.Data))
	}
	return string(k.key.AppendText(nil, row))
}

// keep returns some of the rows, in memory of their own.
func (k keyed) keep(rows []int32) keyed {
	if len(rows) == k.Len {
		return k
	}
	out := k
	if out.Keys = nil; k.Names != nil {
		out.Frame = column.Frame{Columns: make([]*column.Vector, len(k.Columns))}
		for c, v := range k.Columns {
			out.Columns[c] = own(v.Take(rows))
		}
	}
	out.key, out.at, out.Len = own(k.key.Take(rows)), column.Gather(k.at, rows), len(rows)
	out.Documents, out.spelled.Cells = column.Gather(k.Documents, rows), column.Gather(k.spelled.Cells, rows)
	for i, document := range out.Documents {
		out.Documents[i] = bytes.Clone(document) // or it would keep its whole page
	}
	return out
}

func own(v *column.Vector) *column.Vector {
	if !v.Type.IsBytes() {
		return v
	}
	out := column.New(v.Type)
	out.Append(v)
	return out
}

func (k keyed) where(keep func(row int) bool) keyed {
	return k.keep(slices.DeleteFunc(column.Sequence(k.Len), func(row int32) bool { return !keep(int(row)) }))
}
