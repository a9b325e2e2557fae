package postgres

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"math"
	"strconv"

	"github.com/jackc/pgx/v5/pgtype"

	"sluice/internal/column"
)

// reading is how the values of one of the server's types get into a column.
type reading struct {
	kind column.Kind // for Decimal, the field or its values decide the type
	size int         // of every value, if not 0
	cast string      // what the server is asked for, with %s for the column
	// decode appends one value, and reports whether it was well formed.
	decode func(*builder, []byte) bool
}

const moneyOID = 790

var (
	plainText = reading{kind: column.Text, decode: (*builder).text}
	asText    = reading{kind: column.Text, decode: (*builder).text, cast: "%s::pg_catalog.text"}
	asJSON    = reading{kind: column.JSON, decode: (*builder).json, cast: "pg_catalog.to_json(%s)"}
)

var binaryReadings = map[uint32]reading{
	pgtype.BoolOID:        {kind: column.Boolean, size: 1, decode: (*builder).bool},
	pgtype.Int2OID:        {kind: column.Integer, size: 2, decode: (*builder).int2},
	pgtype.Int4OID:        {kind: column.Integer, size: 4, decode: (*builder).int4},
	pgtype.Int8OID:        {kind: column.Integer, size: 8, decode: (*builder).int8},
	pgtype.OIDOID:         {kind: column.Integer, size: 8, decode: (*builder).int8, cast: "%s::bigint"},
	pgtype.Float4OID:      {kind: column.Double, size: 4, decode: (*builder).float4},
	pgtype.Float8OID:      {kind: column.Double, size: 8, decode: (*builder).float8},
	pgtype.NumericOID:     {kind: column.Decimal, decode: (*builder).numeric},
	moneyOID:              {kind: column.Decimal, decode: (*builder).numeric, cast: "%s::numeric"}, // its scale goes by the server's locale
	pgtype.DateOID:        {kind: column.Date, size: 4, decode: (*builder).date},
	pgtype.TimestampOID:   {kind: column.Timestamp, size: 8, decode: (*builder).timestamp},
	pgtype.TimestamptzOID: {kind: column.Timestamp, size: 8, decode: (*builder).timestamp},
	pgtype.TextOID:        plainText,
	pgtype.VarcharOID:     plainText,
	pgtype.NameOID:        plainText,
	pgtype.BPCharOID:      {kind: column.Text, decode: (*builder).padded},
	pgtype.UUIDOID:        {kind: column.Text, size: 16, decode: (*builder).uuid},
	pgtype.ByteaOID:       {kind: column.Text, decode: (*builder).bytea},
	pgtype.InetOID:        {kind: column.Text, decode: (*builder).text, cast: "pg_catalog.abbrev(%s)"}, // a cast would add /32
	pgtype.JSONOID:        {kind: column.JSON, decode: (*builder).json},
	pgtype.JSONBOID:       {kind: column.JSON, decode: (*builder).jsonb},
}

func (b *builder) whole(x int64) bool {
	if b.Ints, b.Len = append(b.Ints, x), b.Len+1; b.Nulls != nil {
		b.Nulls = append(b.Nulls, false)
	}
	return true
}

func (b *builder) bool(x []byte) bool { return b.whole(int64(min(x[0], 1))) }
func (b *builder) int2(x []byte) bool { return b.whole(int64(int16(binary.BigEndian.Uint16(x)))) }
func (b *builder) int4(x []byte) bool { return b.whole(int64(int32(binary.BigEndian.Uint32(x)))) }
func (b *builder) int8(x []byte) bool { return b.whole(int64(binary.BigEndian.Uint64(x))) }

func (b *builder) float4(x []byte) bool {
	b.AppendFloat(shortest(math.Float32frombits(binary.BigEndian.Uint32(x))))
	return true
}

// shortest returns the double that prints as f does: 0.1, and not 0.10000000149011612.
func shortest(f float32) float64 {
	var text [24]byte
	wide, _ := strconv.ParseFloat(string(strconv.AppendFloat(text[:0], float64(f), 'e', -1, 32)), 64)
	return wide
}

func (b *builder) float8(x []byte) bool {
	b.AppendFloat(math.Float64frombits(binary.BigEndian.Uint64(x)))
	return true
}

// The server counts days from 2000. Its infinities are the extremes of its integers.
const (
	daysTo2000 = 10957
	firstDay   = -719162 - daysTo2000 // 0001-01-01
	endDay     = 2932897 - daysTo2000 // 10000-01-01
)

func (b *builder) date(x []byte) bool {
	if day := int64(int32(binary.BigEndian.Uint32(x))); day >= firstDay && day < endDay {
		return b.whole(day + daysTo2000)
	}
	b.lose()
	return true
}

func (b *builder) timestamp(x []byte) bool {
	if at := int64(binary.BigEndian.Uint64(x)); at >= firstDay*column.MicrosPerDay && at < endDay*column.MicrosPerDay {
		return b.whole(at + daysTo2000*column.MicrosPerDay)
	}
	b.lose()
	return true
}

// text ends a value, whose start may be in Data already.
func (b *builder) text(x []byte) bool {
	b.AppendBytes(x)
	return true
}

// padded drops the spaces that fill a char(n), which mean nothing to the server either.
func (b *builder) padded(x []byte) bool { return b.text(bytes.TrimRight(x, " ")) }

func (b *builder) uuid(x []byte) bool {
	for _, part := range [...][]byte{x[:4], x[4:6], x[6:8], x[8:10]} {
		b.Data = append(hex.AppendEncode(b.Data, part), '-')
	}
	b.Data = hex.AppendEncode(b.Data, x[10:])
	return b.text(nil)
}

func (b *builder) bytea(x []byte) bool {
	b.Data = hex.AppendEncode(append(b.Data, `\x`...), x)
	return b.text(nil)
}

func (b *builder) jsonb(x []byte) bool {
	const version = 1
	return len(x) > 0 && x[0] == version && b.json(x[1:])
}

// json drops the space between the tokens of valid JSON.
func (b *builder) json(x []byte) bool {
	kept, quoted := 0, false
	for i := 0; i < len(x); i++ {
		switch c := x[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case c <= ' ' && !quoted:
			b.Data, kept = append(b.Data, x[kept:i]...), i+1
		}
	}
	return b.text(x[kept:])
}
