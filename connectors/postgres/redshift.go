package postgres

import (
	"bytes"
	"context"
	"encoding/json"
	"strconv"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"sluice/connectors"
	"sluice/internal/column"
)

// Redshift reads Amazon Redshift.
var Redshift = connectors.Connector{
	Type: "redshift", Summary: "The result of a query on Amazon Redshift",
	TestedAgainst: "PostgreSQL 15 only; it has never been run against Redshift",
	New:           redshift.newClient,
}

// redshift has no COPY to a client and enforces no primary key. Results are taken as text, and as
// they come: a cursor would have the leader node store them whole.
var redshift = dialect{
	port: "5439", backslashes: true, readings: (*session).textReadings,
	begin: `BEGIN READ ONLY; SET timezone TO 'UTC'; SET datestyle TO 'ISO, MDY'; SET extra_float_digits TO 2`,
	tables: `SELECT table_schema, table_name FROM information_schema.tables
		WHERE table_schema <> 'information_schema' AND table_schema !~ '^pg_' ORDER BY 1, 2`,
}

// Redshift's own types, as AWS's drivers number them.
const (
	superOID   = 4000
	varbyteOID = 6551
)

var textReadings = map[uint32]reading{
	pgtype.BoolOID:        {kind: column.Boolean, decode: (*builder).parseBool},
	pgtype.Int2OID:        {kind: column.Integer, decode: (*builder).parseInt},
	pgtype.Int4OID:        {kind: column.Integer, decode: (*builder).parseInt},
	pgtype.Int8OID:        {kind: column.Integer, decode: (*builder).parseInt},
	pgtype.Float4OID:      {kind: column.Double, decode: (*builder).parseFloat4},
	pgtype.Float8OID:      {kind: column.Double, decode: (*builder).parseFloat8},
	pgtype.NumericOID:     {kind: column.Decimal, decode: (*builder).parseNumeric},
	pgtype.DateOID:        {kind: column.Date, decode: (*builder).parseTime},
	pgtype.TimestampOID:   {kind: column.Timestamp, decode: (*builder).parseTime},
	pgtype.TimestamptzOID: {kind: column.Timestamp, decode: (*builder).parseTime},
	pgtype.BPCharOID:      {kind: column.Text, decode: func(b *builder, x []byte) bool { return b.checkedText(bytes.TrimRight(x, " ")) }},
	superOID:              {kind: column.JSON, decode: (*builder).super},
	varbyteOID:            {kind: column.Text, decode: (*builder).varbyte},
}

func (*session) textReadings(_ context.Context, fields []pgconn.FieldDescription) ([]reading, error) {
	readings := make([]reading, len(fields))
	for i, f := range fields {
		var known bool
		if readings[i], known = textReadings[f.DataTypeOID]; !known {
			readings[i] = reading{kind: column.Text, decode: (*builder).checkedText}
		}
	}
	return readings, nil
}

func (b *builder) parseBool(x []byte) bool {
	if bytes.HasPrefix(x, []byte("t")) {
		b.AppendInt(1)
		return true
	}
	b.AppendInt(0)
	return bytes.HasPrefix(x, []byte("f"))
}

func (b *builder) parseInt(x []byte) bool {
	n, err := strconv.ParseInt(string(x), 10, 64)
	b.AppendInt(n)
	return err == nil
}

func (b *builder) parseFloat4(x []byte) bool {
	f, err := strconv.ParseFloat(string(x), 32)
	b.AppendFloat(shortest(float32(f)))
	return err == nil
}

func (b *builder) parseFloat8(x []byte) bool {
	f, err := strconv.ParseFloat(string(x), 64)
	b.AppendFloat(f)
	return err == nil
}

func (b *builder) parseNumeric(x []byte) bool {
	if string(x) == "NaN" || bytes.HasSuffix(x, []byte("Infinity")) {
		b.lose()
	} else {
		b.numeral(x)
	}
	return true
}

func (b *builder) parseTime(x []byte) bool {
	switch micros, kind := column.ParseTime(x); kind {
	case column.Date:
		b.AppendInt(micros / column.MicrosPerDay)
	case column.Timestamp:
		b.AppendInt(micros)
	default:
		b.lose()
	}
	return true
}

func (b *builder) checkedText(x []byte) bool {
	b.AppendBytes(x)
	return utf8.Valid(x)
}

func (b *builder) super(x []byte) bool { return utf8.Valid(x) && json.Valid(x) && b.json(x) }

// varbyte is printed in hex already.
func (b *builder) varbyte(x []byte) bool {
	b.Data = append(b.Data, `\x`...)
	return b.checkedText(x)
}
