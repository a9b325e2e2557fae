package expr

import (
	"math/rand/v2"
	"testing"

	"sluice/internal/column"
)

func BenchmarkEval(b *testing.B) {
	const rows = 1 << 14
	random := rand.New(rand.NewPCG(1, 2))
	numbers := func(t column.Type, limit int64) *column.Vector {
		v := column.New(t)
		for range rows {
			v.AppendInt(random.Int64N(limit))
		}
		return v
	}
	codes := make([]int32, rows)
	for i := range codes {
		codes[i] = random.Int32N(4)
	}
	coded, uncoded := vectorOf(b, textType, "paid", "shipped", "returned", "refunded").Take(codes), column.New(textType)
	uncoded.Append(coded)
	frame := column.Frame{Len: rows, Columns: []*column.Vector{
		coded, uncoded, numbers(integerType, 20), numbers(column.DecimalOf(18, 2), 100_000), numbers(timestampType, 2e15),
	}}
	var schema column.Schema
	for i, name := range split("status|uncoded_status|quantity|unit_price|ts") {
		schema = append(schema, column.Field{Name: name, Type: frame.Columns[i].Type})
	}
	for _, source := range []string{
		"status <> 'returned'", "uncoded_status <> 'returned'", "quantity * unit_price", "cast(ts as date)",
		"quantity > 5 and unit_price < 500", "unit_price / quantity",
	} {
		e, err := Compile(source, schema)
		if err != nil {
			b.Fatal(err)
		}
		b.Run(source, func(b *testing.B) {
			for b.Loop() {
				if _, err := e.Eval(frame); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows), "ns/row")
		})
	}
}
