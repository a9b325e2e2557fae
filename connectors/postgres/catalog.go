package postgres

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// binaryReadings has the server turn the types that have no decoder into text, and arrays into JSON.
// It describes a domain by the type beneath.
func (s *session) binaryReadings(ctx context.Context, fields []pgconn.FieldDescription) ([]reading, error) {
	readings := make([]reading, len(fields))
	var others []string
	for i, f := range fields {
		var known bool
		if readings[i], known = binaryReadings[f.DataTypeOID]; !known {
			readings[i], others = asText, append(others, string(oidText(f.DataTypeOID)))
		}
	}
	if others == nil {
		return readings, nil
	}
	arrays, err := s.ask(ctx, "SELECT oid FROM pg_catalog.pg_type WHERE oid = ANY ($1) AND typelem <> 0 AND typlen = -1",
		[]byte("{"+strings.Join(others, ",")+"}"))
	for _, row := range arrays {
		for i, f := range fields {
			if slices.Equal(row[0], oidText(f.DataTypeOID)) {
				readings[i] = asJSON
			}
		}
	}
	return readings, err
}

func oidText(oid uint32) []byte { return strconv.AppendUint(nil, uint64(oid), 10) }

// primaryKey names the key of the one table that the fields come from, if they have all of it.
// A join may repeat the rows of either table, so it has none.
func (s *session) primaryKey(ctx context.Context, fields []pgconn.FieldDescription) (names []string, _ error) {
	var table uint32
	for _, f := range fields {
		if table == 0 {
			table = f.TableOID
		} else if f.TableOID != 0 && f.TableOID != table {
			return nil, nil
		}
	}
	if table == 0 {
		return nil, nil
	}
	rows, err := s.ask(ctx, "SELECT pg_catalog.unnest(conkey) FROM pg_catalog.pg_constraint WHERE conrelid = $1 AND contype = 'p'", oidText(table))
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		at := slices.IndexFunc(fields, func(f pgconn.FieldDescription) bool {
			return f.TableOID == table && strconv.Itoa(int(f.TableAttributeNumber)) == string(row[0])
		})
		// A name stands for the first field that has it.
		if at < 0 || slices.ContainsFunc(fields[:at], func(f pgconn.FieldDescription) bool { return f.Name == fields[at].Name }) {
			return nil, nil
		}
		names = append(names, fields[at].Name)
	}
	return names, nil
}
