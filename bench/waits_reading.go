package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"time"

	"sluice/internal/client"
)

var nextCursor = regexp.MustCompile(`"next":"([^"]*)"}\s*$`)

// rowsAfter reads a page without decoding it, which would take longer than making it.
func (v *visit) rowsAfter(ctx context.Context, table, cursor string, limit int) (rows int64, next string, _ error) {
	answer, err := v.sluice.Do(ctx, http.MethodGet, fmt.Sprintf("/v1/tables/%s/rows?limit=%d&cursor=%s", table, limit, cursor), nil, nil)
	if err != nil || answer.Status != http.StatusOK {
		return 0, "", errors.Join(err, fmt.Errorf("answered %d: %.200s", answer.Status, answer.Body))
	}
	if found := nextCursor.FindSubmatch(answer.Body[max(0, len(answer.Body)-500):]); found != nil {
		next = string(found[1])
	}
	return int64(bytes.Count(answer.Body, []byte(`"customer_id":`))), next, nil
}

func (v *visit) page(ctx context.Context, table, cursor string) (time.Duration, error) {
	start := time.Now()
	rows, next, err := v.rowsAfter(ctx, table, cursor, 100)
	if err == nil && (rows == 0 || next != "" && rows != 100) {
		err = fmt.Errorf("wrong result: a page of 100 has %d rows", rows)
	}
	return time.Since(start), err
}

func (v *visit) allPages(ctx context.Context, table string) (time.Duration, error) {
	start, total := time.Now(), int64(0)
	for v.deep = ""; ; {
		rows, next, err := v.rowsAfter(ctx, table, v.deep, 20_000)
		if total += rows; err != nil {
			return 0, err
		} else if next == "" {
			return time.Since(start), v.expectSize(ctx, table, total)
		}
		v.deep = next
	}
}

func (v *visit) expectSize(ctx context.Context, name string, rows int64) error {
	table, err := v.sluice.Table(ctx, name)
	if err == nil && (table.Rows != rows || table.Error != "") {
		err = fmt.Errorf("wrong result: %s has %d rows, not %d; %s", name, table.Rows, rows, table.Error)
	}
	return err
}

func (v *visit) sort(ctx context.Context) (time.Duration, error) {
	took, err := v.timed(ctx, func() error {
		_, err := v.sluice.Apply(ctx, "views: {sorted: {from: orders, steps: [{sort: [unit_price desc]}]}}")
		return err
	})
	if err != nil {
		return 0, err
	}
	first := v.path("sorted.parquet")
	if err := v.save(ctx, "sorted", 100_000, first); err != nil {
		return 0, err
	}
	want := "(SELECT id, row_number() OVER (ORDER BY unit_price DESC, id) AS n FROM " + readParquet(v.orderFiles...) + " ORDER BY n LIMIT 100000)"
	return took, v.duck.expectRows(ctx, "id, n", "(SELECT id, file_row_number + 1 AS n FROM "+readParquet(first)+")", want)
}

func (v *visit) deleteSorted(ctx context.Context) (time.Duration, error) {
	took, err := v.timed(ctx, func() error {
		_, err := v.sluice.DeleteTable(ctx, "sorted")
		return err
	})
	if _, gone := v.sluice.Table(ctx, "sorted"); err == nil && gone == nil {
		err = errors.New("wrong result: the view is still there")
	}
	return took, err
}

func (v *visit) download(ctx context.Context) (time.Duration, error) {
	path, start := v.path("download.parquet"), time.Now()
	if err := v.save(ctx, "orders", 0, path); err != nil {
		return 0, err
	}
	return time.Since(start), v.duck.expectOrders(ctx, v.shape.fields, readParquet(path), readParquet(v.orderFiles...))
}

func (v *visit) save(ctx context.Context, table string, limit int, path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(v.sluice.CopyRows(ctx, file, table, "parquet", client.RowOptions{Limit: limit}), file.Close())
}

// expectValue fails unless an aggregate over a table's files has a value.
func (v *visit) expectValue(ctx context.Context, name, aggregate string, want any) error {
	table, err := v.table(ctx, name)
	if err != nil {
		return err
	}
	got, err := v.duck.query(ctx, "SELECT "+aggregate+" FROM "+readParquet(table.Files...))
	if err == nil && got != fmt.Sprint(want) {
		err = fmt.Errorf("wrong result: %s of %s is %s, want %v", aggregate, name, got, want)
	}
	return err
}

func (v *visit) verifySales(ctx context.Context) (time.Duration, error) {
	return v.timed(ctx, func() error { return v.verify(ctx, "sales") })
}

func (v *visit) rerun(ctx context.Context) (time.Duration, error) {
	took, err := v.timed(ctx, func() error {
		_, err := v.sluice.Run(ctx, "sales", true)
		return err
	})
	if err == nil {
		_, err = v.recompute(ctx)
	}
	if err == nil {
		_, err = v.checkCells(ctx)
	}
	return took, err
}

func (v *visit) check(ctx context.Context) (time.Duration, error) {
	return v.timed(ctx, func() error {
		found, err := v.sluice.Check(ctx, "orders")
		if err == nil && !found.OK {
			err = fmt.Errorf("wrong result: %+v", found)
		}
		return err
	})
}
