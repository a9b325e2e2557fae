package main

import (
	"context"
	"fmt"
	"strings"
)

// A digest sums up a relation so that a lost, repeated or altered row or cell shows.
type digest struct {
	terms  []string
	values []string
}

// digest has counts, exact sums, and for each column a sum of hashes that ties its cells to their ids.
func (d duckDB) digest(ctx context.Context, fields []field, relation string) (digest, error) {
	terms := []string{"count(*)", "count(DISTINCT id)", "sum(quantity)", "sum(unit_price)::DECIMAL(38,6)"}
	for _, f := range fields {
		cell := fmt.Sprintf(`"%s"::%s`, f.name, f.sqlType)
		terms = append(terms, "sum(hash(xor(id::UBIGINT, hash("+cell+"))))")
	}
	out, err := d.query(ctx, "SELECT "+strings.Join(terms, ", ")+" FROM "+relation)
	if err != nil {
		return digest{}, err
	}
	values := strings.Split(out, "|")
	if len(values) != len(terms) {
		return digest{}, fmt.Errorf("read duckdb's answer: want %d values in %q", len(terms), out)
	}
	return digest{terms, values}, nil
}

// expectDigest fails unless the relation has the wanted digest.
func (d duckDB) expectDigest(ctx context.Context, fields []field, relation string, want digest) error {
	got, err := d.digest(ctx, fields, relation)
	if err != nil {
		return err
	}
	for i, term := range want.terms {
		if got.values[i] != want.values[i] {
			return fmt.Errorf("wrong result: %s is %s, want %s", term, got.values[i], want.values[i])
		}
	}
	return nil
}

// expectOrders fails unless two relations of orders have the same digest.
func (d duckDB) expectOrders(ctx context.Context, fields []field, got, want string) error {
	wanted, err := d.digest(ctx, fields, want)
	if err != nil {
		return err
	}
	return d.expectDigest(ctx, fields, got, wanted)
}

// expectRows fails unless two small relations have the same rows in the given columns.
func (d duckDB) expectRows(ctx context.Context, columns, got, want string) error {
	differences, err := d.query(ctx, fmt.Sprintf(`
		WITH got AS (SELECT %[1]s FROM %[2]s), want AS (SELECT %[1]s FROM %[3]s)
		SELECT *, 'extra' FROM (FROM got EXCEPT ALL FROM want) UNION ALL
		SELECT *, 'missing' FROM (FROM want EXCEPT ALL FROM got)
		ORDER BY ALL LIMIT 10`, columns, got, want))
	if err != nil {
		return err
	}
	if differences != "" {
		return fmt.Errorf("wrong result in %s:\n%s", columns, differences)
	}
	return nil
}

func (d duckDB) expectCount(ctx context.Context, count int64, relation string) error {
	rows, err := d.query(ctx, "SELECT count(*) FROM "+relation)
	if err != nil {
		return err
	}
	if rows != fmt.Sprint(count) {
		return fmt.Errorf("wrong result: %d rows against %s in %s", count, rows, relation)
	}
	return nil
}
