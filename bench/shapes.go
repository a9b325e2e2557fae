package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const customerCount = 100_000

// A field is one generated column.
type field struct {
	name    string // dotted inside nested objects
	sqlType string
	// write appends the value, unquoted and in need of no escapes, or nothing for null.
	write func(dst []byte, r *row) []byte
}

// A shape is the columns of a generated table. The first is always id.
type shape struct {
	name   string
	fields []field
	nested bool // has no CSV form
}

// format is how the shape's rows are uploaded.
func (s shape) format() format {
	if s.nested {
		return asNDJSON
	}
	return asCSV
}

var (
	statuses  = []string{"pending", "paid", "shipped", "delivered", "returned"}
	countries = []string{"US", "GB", "DE", "FR", "JP", "BR", "IN", "AU"}
	regions   = []string{"north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west"}
	remarks   = []string{"Leave at the door, please", "Fragile, handle with care", "Call first, then ring", "No plastic, thank you"}
	lexicon   = strings.Fields(`parcel arrived early late box damaged colour size fits well would order again
		the a and but not very quality price support answered quickly slowly refund asked for
		driver left it with neighbour manual missing battery lasts two days weeks better than expected`)
)

var orderFields = []field{
	{"id", "BIGINT", writeID},
	{"customer_id", "BIGINT", upTo(customerCount)},
	{"sku", "VARCHAR", writeSKU},
	{"quantity", "BIGINT", upTo(12)},
	{"unit_price", "DECIMAL(18,2)", writePrice},
	{"ordered_at", "TIMESTAMP", writeTime},
	{"status", "VARCHAR", oneOf(statuses)},
	{"country", "VARCHAR", oneOf(countries)},
	{"note", "VARCHAR", writeNote},
	{"gift", "BOOLEAN", writeFlag},
}

var customers = shape{name: "customers", fields: []field{
	{"id", "BIGINT", writeID},
	{"name", "VARCHAR", writeToken},
	{"region", "VARCHAR", oneOf(regions)},
}}

var orders = shape{name: "orders", fields: orderFields}

var shapes = []shape{
	orders,
	{name: "wide", fields: widen(orderFields, 200)},
	{name: "text", fields: slices.Concat(orderFields, []field{{"review", "VARCHAR", writeProse}})},
	{name: "nested", nested: true, fields: slices.Concat(orderFields, []field{
		{"shipping.carrier", "VARCHAR", oneOf([]string{"post", "courier", "pickup"})},
		{"shipping.address.country", "VARCHAR", oneOf(countries)},
		{"shipping.address.street", "VARCHAR", writeToken},
		{"shipping.address.floor", "BIGINT", upTo(20)},
		{"shipping.cost", "DECIMAL(18,2)", writePrice},
		{"payment.card.saved", "BOOLEAN", writeFlag},
		{"payment.card.token", "VARCHAR", writeToken},
		{"items", "JSON", writeItems},
	})},
}

func widen(fields []field, width int) []field {
	kinds := []field{
		{"count", "BIGINT", upTo(1000)},
		{"amount", "DECIMAL(18,2)", writePrice},
		{"label", "VARCHAR", oneOf(lexicon)},
		{"flag", "BOOLEAN", writeFlag},
	}
	fields = slices.Clone(fields)
	for i := len(fields); i < width; i++ {
		f := kinds[i%len(kinds)]
		f.name = fmt.Sprintf("%s_%d", f.name, i)
		fields = append(fields, f)
	}
	return fields
}

func upTo(n int) func([]byte, *row) []byte {
	return func(dst []byte, r *row) []byte { return strconv.AppendInt(dst, int64(1+r.intn(n)), 10) }
}

func oneOf(values []string) func([]byte, *row) []byte {
	return func(dst []byte, r *row) []byte { return append(dst, values[r.intn(len(values))]...) }
}
