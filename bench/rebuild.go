package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"
)

const salesFrame = `(polars.scan_parquet(files[0]).filter(polars.col("status") != "returned")
	.join(polars.scan_parquet(files[1]).select("id", "region"), left_on="customer_id", right_on="id", how="left")
	.with_columns(total=polars.col("quantity") * polars.col("unit_price"), day=polars.col("ordered_at").dt.date()))`

// measureRebuild defines sales over rows that have landed, until it is built, beside DuckDB and Polars writing it.
func measureRebuild(ctx context.Context, t *trial) error {
	f := t.shape.format()
	g := scaled(t.shape, f, 5e6*t.size)
	t.report.work = fmt.Sprintf("build sales from nothing on %d rows, median of %d", g.rows, t.runs)
	s, err := openShop(ctx, t, g, f)
	if err != nil {
		return err
	}
	sales := fmt.Sprintf(salesQuery, readParquet(s.orderFiles...), readParquet(s.customerFile))
	fields := slices.Concat(t.shape.fields, salesFields)
	want, err := t.duck.digest(ctx, fields, "("+sales+")")
	if err != nil {
		return err
	}
	rows, err := strconv.ParseInt(want.values[0], 10, 64)
	if err != nil {
		return err
	}
	builds := 0
	build := func() (time.Duration, error) {
		builds++
		name, start := fmt.Sprint("sales_", builds), time.Now()
		if _, err := t.sluice.Apply(ctx, "views:\n  "+name+": "+salesView); err != nil {
			return 0, err
		}
		if err := t.sluice.Wait(ctx); err != nil {
			return 0, err
		}
		took := time.Since(start)
		view, err := t.table(ctx, name)
		if err != nil {
			return 0, err
		}
		return took, t.duck.expectDigest(ctx, fields, readParquet(view.Files...), want)
	}
	outcome, err := t.race(ctx, build, peerWork{sales, salesFrame, []string{s.orderFiles[0], s.customerFile}}, rows)
	if err != nil {
		return err
	}
	t.report.ratio(outcome.ratio, 0.8, 2)
	return t.judgeMemory(1000 * megabyte)
}
