package postgres

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"sluice/config"
	"sluice/connectors"
	"sluice/internal/column"
)

// plan is how a request is put to the server, and how its answer is read.
type plan struct {
	command
	fields   []pgconn.FieldDescription
	names    []string
	readings []reading
	key      int // -1 if there is none
	identity []string
}

// The server takes a kilobyte for each binary value, and frees them after each row. With many columns,
// glibc may then shrink and grow its heap for every row, which doubles the time. Once it has freed one
// large block, it stops doing so for anything smaller.
const (
	manyColumns = 48
	keepHeap    = "SELECT pg_catalog.octet_length(pg_catalog.repeat(pg_catalog.repeat('x', 4096), 1024))"
)

func (c *client) plan(ctx context.Context, s *session, query string, request connectors.Request) (p plan, err error) {
	if p.fields, err = s.describe(ctx, query); err != nil {
		return p, fmt.Errorf("query: %w", err)
	}
	for _, f := range p.fields {
		p.names = append(p.names, f.Name)
	}
	if p.key, err = findKey(p.names, request.Key); err != nil {
		return p, err
	}
	if p.readings, err = c.readings(s, ctx, p.fields); err != nil {
		return p, fmt.Errorf("look up the query's types: %w", err)
	}
	if p.key >= 0 && c.identity != nil {
		if p.identity, err = c.identity(s, ctx, p.fields); err != nil {
			return p, fmt.Errorf("look up the primary key: %w", err)
		}
	}
	if c.binary && len(p.fields) >= manyColumns {
		if _, err := s.ask(ctx, keepHeap); err != nil {
			return p, fmt.Errorf("prepare for a wide result: %w", err)
		}
	}
	p.wrap(query, request)
	if p.binary = c.binary; p.binary && p.parameters == nil {
		p.sql = "COPY (" + p.sql + ") TO STDOUT (FORMAT binary)"
	}
	return p, nil
}

func findKey(names []string, key string) (int, error) {
	if key == "" {
		return -1, nil
	}
	at := slices.Index(names, key)
	if at < 0 {
		at = slices.IndexFunc(names, func(name string) bool { return column.Fold(name) == column.Fold(key) })
	}
	if at < 0 {
		return at, fmt.Errorf("the query has no column %q for the key_column%s", key, config.Hint(key, names))
	}
	return at, nil
}

// wrap numbers the query's columns, so that their own names may repeat or be anything.
func (p *plan) wrap(query string, request connectors.Request) {
	var aliases, outputs []string
	for i, r := range p.readings {
		aliases = append(aliases, "c"+strconv.Itoa(i+1))
		outputs = append(outputs, fmt.Sprintf(cmp.Or(r.cast, "%s"), "source."+aliases[i]))
	}
	p.sql = fmt.Sprintf("SELECT %s FROM (\n%s\n) AS source (%s)", strings.Join(outputs, ", "), query, strings.Join(aliases, ", "))
	if p.key >= 0 {
		key, kind := outputs[p.key], p.readings[p.key].kind
		if kind == column.Text {
			key = "source." + aliases[p.key] // in its own order, which for an enum or an address is not that of its text
		}
		if p.readings[p.key].cast == asText.cast {
			// A domain over an enum has no operators. This has the type beneath, and is planned as the bare column.
			key = "CASE WHEN true THEN " + key + " END"
		}
		if value, oid, ok := parameter(request.From, kind, p.fields[p.key].DataTypeOID); ok {
			p.sql += fmt.Sprintf(" WHERE %[1]s >= $1 OR %[1]s IS NULL", key)
			p.parameters, p.types = [][]byte{[]byte(value)}, []uint32{oid}
		}
		if kind == column.Text {
			p.sql += " ORDER BY " + key
		}
	}
	if request.Limit > 0 {
		p.sql += " LIMIT " + strconv.Itoa(request.Limit)
	}
}

// parameter spells a bound in a type that holds it, and that the key's index can compare with.
// There is none for a key that has changed its kind, which the first rows then show.
func parameter(from *connectors.Bound, kind column.Kind, keyOID uint32) (value string, oid uint32, ok bool) {
	switch key := column.Of(kind); {
	case from == nil:
	case from.Kind == column.Text && kind == column.Text:
		return from.Text, 0, true // the server gives it the key's type
	case from.Kind == column.Integer && kind == column.Integer:
		nearest, _ := strconv.ParseInt(from.Text, 10, 64)
		return strconv.FormatInt(nearest, 10), pgtype.Int8OID, true
	case from.Kind == column.Integer && kind == column.Decimal:
		return from.Text, pgtype.NumericOID, true
	case from.Kind == column.Integer && kind == column.Double:
		return from.Text, keyOID, true
	case column.Of(from.Kind).IsTime() && key.IsTime():
		at, layout := from.Time, time.DateOnly
		if at.Year() < 1 {
			at = time.Time{}
		}
		if kind == column.Timestamp {
			layout += " 15:04:05.999999" // the session is in UTC
		}
		return at.Format(layout), keyOID, true
	}
	return "", 0, false
}
