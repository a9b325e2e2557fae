package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"sluice/internal/client"
)

// measureDownload streams a table as CSV into a file, beside DuckDB writing the same from the table's files.
func measureDownload(ctx context.Context, t *trial) error {
	f := t.shape.format()
	g := scaled(t.shape, f, 5e6*t.size)
	t.report.work = fmt.Sprintf("%d rows as CSV into a file, median of %d", g.rows, t.runs)
	source, err := g.file(ctx, t.inputs, f)
	if err == nil {
		_, err = t.sluice.Apply(ctx, "datasets: {orders: {}}")
	}
	if err == nil {
		_, err = t.upload(ctx, "orders", source)
	}
	if err != nil {
		return err
	}
	orders, err := t.table(ctx, "orders")
	if err != nil {
		return err
	}
	ours, theirs := t.path("sluice.csv"), t.path("duckdb.csv")
	times, err := alternate(t.runs, func() (time.Duration, error) {
		_ = os.Remove(ours) // neither side pays for freeing the last one
		file, err := os.Create(ours)
		if err != nil {
			return 0, err
		}
		start := time.Now()
		err = errors.Join(t.sluice.CopyRows(ctx, file, "orders", "csv", client.RowOptions{}), file.Close())
		return time.Since(start), err
	}, func() (time.Duration, error) {
		_ = os.Remove(theirs)
		return t.duck.timed(ctx, fmt.Sprintf("COPY (FROM %s) TO %s (FORMAT csv)", readParquet(orders.Files...), literal(theirs)))
	})
	if err != nil {
		return err
	}
	t.report.add("sluice", showTimes(times[0]))
	t.report.add("duckdb", showTimes(times[1]))
	t.report.ratio(median(times[1]).Seconds()/median(times[0]).Seconds(), 1, 2)
	if err := t.judgeMemory(1000 * megabyte); err != nil {
		return err
	}
	return t.duck.expectOrders(ctx, t.shape.fields, readSource(t.shape, asCSV, ours), readSource(t.shape, f, source))
}
