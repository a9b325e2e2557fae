package mongodb

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"sluice/connectors"
	"sluice/internal/column"
)

// keying gathers the keys of documents. A field has no fixed type: a time may be a date, an ObjectId,
// a timestamp or an ISO string, and a number may be a string too. The zero keying has no key.
type keying struct {
	name string
	path []string
	// text says that the keys are strings which are neither times nor numbers, and go by the server's order.
	text  bool
	cells column.Cells
}

// keying lets the first key say whether they are text, until there is a bound to say so.
func (c *client) keying(ctx context.Context, collection *mongo.Collection, request connectors.Request) (*keying, error) {
	if request.Key == "" {
		return &keying{}, nil
	}
	k := &keying{name: request.Key, path: strings.Split(request.Key, ".")}
	if request.From != nil {
		k.text = request.From.Kind == column.Text
		return k, nil
	}
	first := bson.A{bson.M{"$match": bson.M{k.name: bson.M{"$nin": bson.A{nil, ""}}}}, bson.M{"$limit": 1}}
	if err := c.aggregate(ctx, collection, first, k.add); err != nil {
		return nil, err
	}
	keys, _ := k.cells.Infer(column.Type{})
	k.text, k.cells = isText(keys), column.Cells{}
	return k, nil
}

func isText(keys *column.Vector) bool {
	return keys.Type.IsBytes() || keys.Type.Kind == column.Boolean
}

// stages asks for all but the keys known to be below the bound. The server compares only values of
// one type, so asking for those above it would silently leave out a key of any other.
func (k *keying) stages(from *connectors.Bound) (stages bson.A) {
	if from != nil {
		var others bson.A
		for _, value := range spellings(*from) {
			others = append(others, bson.M{k.name: bson.M{"$not": bson.M{"$lt": value}}})
		}
		filter := bson.M{"$and": others}
		if column.Of(from.Kind).IsTime() { // the empty string stands for null, and sorts below every date
			filter = bson.M{"$or": bson.A{filter, bson.M{k.name: ""}}}
		}
		stages = append(stages, bson.M{"$match": filter})
	}
	if k.text {
		stages = append(stages, bson.M{"$sort": bson.M{k.name: 1}})
	}
	return stages
}

// spellings returns the bound, or something below it, in each type that the server can order by it.
// Numbers in strings have no such order, so all are read, and sifted later.
func spellings(from connectors.Bound) bson.A {
	switch from.Kind {
	case column.Text:
		return bson.A{from.Text}
	case column.Integer:
		if whole, err := strconv.ParseInt(from.Text, 10, 64); err == nil {
			return bson.A{whole}
		}
		x, _ := strconv.ParseFloat(from.Text, 64)
		return bson.A{math.Nextafter(x, math.Inf(-1))}
	}
	seconds := uint32(min(max(from.Time.Unix(), 0), math.MaxUint32))
	// A string's zone may put its date a day behind.
	day := from.Time.AddDate(0, 0, -1).Format(time.DateOnly)
	id := bson.ObjectID{byte(seconds >> 24), byte(seconds >> 16), byte(seconds >> 8), byte(seconds)}
	return bson.A{bson.NewDateTimeFromTime(from.Time), id, bson.Timestamp{T: seconds}, day}
}

func (k *keying) add(document bson.Raw) error {
	if k.path == nil {
		return nil
	}
	v := bson.RawValue{Type: bson.TypeEmbeddedDocument, Value: document}
	for _, name := range k.path {
		if v.Type == bson.TypeEmbeddedDocument {
			v = bson.Raw(v.Value).Lookup(name)
		} else if v.Type != bson.TypeArray {
			v = bson.RawValue{}
		}
	}
	data, start := k.cells.Data, len(k.cells.Data)
	switch {
	case v.Type == 0, v.Type == bson.TypeNull, v.Type == bson.TypeUndefined:
	case v.Type == bson.TypeString && k.text:
		data = append(data, stringOf(v)...)
	case v.Type == bson.TypeString:
		data = append(data, unpadded(stringOf(v))...)
	case k.text:
		return k.mixed()
	case v.IsNumber():
		data, _ = appendNumber(data, v)
	case v.Type == bson.TypeDateTime:
		if at, ok := timeOf(v); ok {
			data = at.AppendFormat(data, time.RFC3339Nano)
		}
	case v.Type == bson.TypeObjectID:
		data = v.ObjectID().Timestamp().UTC().AppendFormat(data, time.RFC3339)
	case v.Type == bson.TypeTimestamp:
		seconds, _ := v.Timestamp()
		data = time.Unix(int64(seconds), 0).UTC().AppendFormat(data, time.RFC3339)
	default:
		return fmt.Errorf("the key_column %q holds a value of the type %s; it must be a number, a date, an ObjectId or a string", k.name, v.Type)
	}
	var cell column.Cell
	if len(data) > start || k.text && v.Type == bson.TypeString {
		cell = column.NewCell(start, len(data), column.Loose)
	}
	k.cells.Data, k.cells.Cells = data, append(k.cells.Cells, cell)
	return nil
}

// unpadded lets "0999" be a number, as "1000" is.
func unpadded(text []byte) []byte {
	if bytes.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' }) {
		return text
	}
	for len(text) > 1 && text[0] == '0' {
		text = text[1:]
	}
	return text
}

func (k *keying) mixed() error {
	return fmt.Errorf("the key_column %q holds a mix of times, numbers or other text, which have no one order; convert it with a stage in the query", k.name)
}

// take returns the keys that were added since it was last called.
func (k *keying) take() (*column.Vector, error) {
	if k.path == nil {
		return nil, nil
	}
	var t column.Type
	if k.text {
		t = column.Of(column.Text)
	}
	keys, _ := k.cells.Infer(t)
	if k.cells.Data, k.cells.Cells = k.cells.Data[:0], k.cells.Cells[:0]; isText(keys) && !k.text {
		return nil, k.mixed()
	}
	return keys, nil
}
