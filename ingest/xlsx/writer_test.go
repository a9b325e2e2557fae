package xlsx

import (
	"bytes"
	"io"
	"math"
	"strings"
	"testing"

	"sluice/ingest/grid"
	"sluice/internal/column"
)

func texts(values ...string) *column.Vector {
	v := column.New(column.Of(column.Text))
	for _, value := range values {
		v.Data = append(v.Data, value...)
		v.Offsets, v.Len = append(v.Offsets, len(v.Data)), v.Len+1
	}
	return v
}

func ints(kind column.Kind, values ...int64) *column.Vector {
	return column.FromInts(column.Of(kind), values)
}

func write(to io.Writer, tab string, vectors ...*column.Vector) error {
	schema := make(column.Schema, len(vectors))
	for i, v := range vectors {
		schema[i] = column.Field{Name: string(appendColumnName(nil, i)), Type: v.Type}
	}
	w := NewWriter(to, tab, schema)
	if err := w.Write(column.Frame{Len: vectors[0].Len, Columns: vectors}); err != nil {
		return err
	}
	return w.Close()
}

func written(vectors ...*column.Vector) []byte {
	var out bytes.Buffer
	must(0, write(&out, "Data", vectors...))
	return out.Bytes()
}

func everyType() []byte {
	return written(
		texts("=1+1", " a\x01<&>_x0041_ ", "00725"),
		ints(column.Integer, -999999999999999, 9007199254740993, 0),
		column.FromInts(column.DecimalOf(18, 16), []int64{5e15, 1234567890123456, 123456789012345}),
		&column.Vector{Type: column.Of(column.Double), Len: 3, Floats: []float64{1e-300, math.Inf(-1), 0}, Nulls: []bool{false, false, true}},
		ints(column.Date, 20516, firstAgreedDay-1, firstAgreedDay),
		ints(column.Timestamp, 20516*column.MicrosPerDay+1_250_000, -30000*column.MicrosPerDay, 0),
		ints(column.Boolean, 1, 0, 1))
}

var everyTypeRows = []string{
	`1: "A"|"B"|"C"|"D"|"E"|"F"|"G"`,
	`2: "=1+1"|-999999999999999|0.5|1e-300|2026-03-04|2026-03-04T00:00:01.25|true`,
	`3: " a\x01<&>_x0041_ "|"9007199254740993"|"0.1234567890123456"|"-Infinity"|"1900-02-28"|"1887-11-12T00:00:00Z"|false`,
	`4: "00725"|0|0.0123456789012345||1900-03-01|1970-01-01T00:00:00|true`,
}

func TestWrittenValuesReadBack(t *testing.T) { wantRows(t, everyType(), everyTypeRows...) }

func TestTabNamesSuitExcel(t *testing.T) {
	for name, want := range map[string]string{"history": "history_", `a/b"[c]`: "a_b__c_", strings.Repeat("é", 40): strings.Repeat("é", 31)} {
		var out bytes.Buffer
		must(0, write(&out, name, texts()))
		if got := must(open(out.Bytes())).Sheets()[0].Name; got != want {
			t.Errorf("%q became %q", name, got)
		}
	}
}

func TestWhatDoesNotFitATab(t *testing.T) {
	must(0, write(io.Discard, "t", texts(strings.Repeat("é", cellLength))))
	wantRefusal(t, write(io.Discard, "t", texts("", strings.Repeat("😀", cellLength/2+1))), `column "A" in row 2`)
	must(0, write(io.Discard, "t", column.Void(column.Of(column.Integer), tabRows-1)))
	wantRefusal(t, write(io.Discard, "t", column.Void(column.Of(column.Integer), tabRows)), "1,048,575 rows")
}

func BenchmarkRows(b *testing.B) {
	const n = 100_000
	numbers, words := make([]int64, n), make([]string, n)
	for i := range n {
		numbers[i], words[i] = int64(i*7919%50_000), string(appendColumnName(nil, i))
	}
	v := []*column.Vector{texts(words...), ints(column.Integer, numbers...), ints(column.Date, numbers...), column.FromInts(column.DecimalOf(18, 2), numbers)}
	w := must(open(written(append(append(v, v...), v[:2]...)...)))
	for b.Loop() {
		must(0, w.Rows(0)(func(int, []grid.Cell) error { return nil }))
	}
}
