package refresh

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/zeebo/xxh3"

	"sluice/config"
	"sluice/connectors"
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
	identity []string    // as the dataset gives it
}

func (k *keying) of(rows connectors.Rows) (keyed, error) {
	out := keyed{Rows: rows, key: rows.Keys, identity: k.identity}
	if out.identity == nil {
		out.identity = rows.Identity
	}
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

// field finds a value in a document by the name of its column.
func field(document []byte, name string) gjson.Result {
	parts := strings.Split(name, ".")
	for i, part := range parts {
		parts[i] = gjson.Escape(part)
	}
	value := gjson.GetBytes(document, strings.Join(parts, "."))
	if !value.Exists() && len(parts) > 1 {
		return gjson.GetBytes(document, gjson.Escape(name))
	}
	return value
}

// fields takes "99" for a number too: as text it would come after "100".
func fields(documents [][]byte, name string) column.Cells {
	cells := column.Cells{Cells: make([]column.Cell, len(documents))}
	for i, document := range documents {
		value := field(document, name)
		text := value.Raw
		if value.Type == gjson.String {
			text = value.Str
		}
		if value.Type != gjson.Null && text != "" {
			cells.Cells[i] = column.NewCell(len(cells.Data), len(cells.Data)+len(text), column.Loose)
			cells.Data = append(cells.Data, text...)
		}
	}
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

func (k keyed) size() int {
	size := k.Size()
	for _, document := range k.Documents {
		size += len(document)
	}
	return size
}

// hasher returns a function that gives a row's hashes. They go by the text of values, so that a
// wider type changes nothing.
func (k keyed) hasher() func(row int) seenRow {
	identity := k.identifiers()
	var text []byte
	add := func(v *column.Vector, row int) {
		if !v.IsNull(row) {
			start := len(text)
			text = v.AppendText(text, row)
			text = binary.AppendUvarint(text, uint64(len(text)-start))
		}
		text = append(text, 0)
	}
	return func(row int) seenRow {
		s := seenRow{at: k.at[row]}
		if text = text[:0]; k.key.Type.IsTime() && !k.key.IsNull(row) {
			text = binary.LittleEndian.AppendUint64(text, math.Float64bits(s.at))
		} else {
			add(k.key, row)
		}
		if k.Names == nil {
			for _, name := range identity {
				text = append(append(text, field(k.Documents[row], name).Raw...), 0)
			}
			s.group, s.row = xxh3.Hash(text), xxh3.Hash(k.Documents[row])
			return s
		}
		for _, name := range identity {
			add(k.Columns[find(k.Names, name)], row)
		}
		s.group, text = xxh3.Hash(text), text[:0]
		for _, v := range k.Columns {
			add(v, row)
		}
		s.row = xxh3.Hash(text)
		return s
	}
}

// identifiers returns the columns that tell rows with the same key apart, as far as anything does.
func (k keyed) identifiers() []string {
	if k.Names == nil && k.identity == nil {
		return []string{"id", "_id"}
	}
	if k.identity != nil && (k.Names == nil || !slices.ContainsFunc(k.identity, func(name string) bool { return find(k.Names, name) < 0 })) {
		return k.identity
	}
	if find(k.Names, "id") >= 0 {
		return []string{"id"}
	}
	return nil
}
