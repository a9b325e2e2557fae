package main

import (
	"context"
	"fmt"
	"os"
	"time"
)

const freshRows = 1000

// measureFresh adds a few rows to many until both views have them, beside DuckDB recomputing both.
func measureFresh(ctx context.Context, t *trial) error {
	f := asCSV
	if t.shape.nested {
		f = asNDJSON
	}
	g := scaled(t.shape, f, 5e6*t.size)
	t.report.work = fmt.Sprintf("%d rows onto %d, until both views have them, median of %d", freshRows, g.rows, t.runs)
	s, err := openShop(ctx, t, g, f)
	if err != nil {
		return err
	}
	hookURL, err := t.sluice.HookURL(ctx, "orders")
	if err != nil {
		return err
	}

	var added []byte
	var latest views
	next := g.rows + 1
	times, err := alternate(t.runs,
		func() (time.Duration, error) {
			from := len(added)
			added, next = g.appendRows(added, asNDJSON, next, freshRows), next+freshRows
			start := time.Now()
			if _, err := t.sluice.Post(ctx, hookURL, added[from:]); err != nil {
				return 0, err
			}
			err := t.sluice.Wait(ctx)
			took := time.Since(start)
			if err != nil {
				return 0, err
			}
			// Taken now, so that a view which catches up only later is found out.
			latest, err = s.views(ctx)
			return took, err
		},
		func() (time.Duration, error) { return recomputeWith(ctx, s, added, latest) },
	)
	if err != nil {
		return err
	}
	stored, err := s.checkCells(ctx)
	if err != nil {
		return err
	}
	t.report.add("sluice", showTimes(times[0]))
	t.report.add("duckdb", showTimes(times[1]))
	t.report.ratio(median(times[1]).Seconds()/median(times[0]).Seconds(), 50, 200)
	t.report.add("p99", showTime(percentile(times[0], 99)))
	t.report.add("stored", showBytes(stored)+" in all four tables")
	return t.judgeMemory(1000 * megabyte)
}

// recomputeWith times DuckDB on the first orders and all that were added, which it is handed as
// one more Parquet file, and checks Sluice's views against its result.
func recomputeWith(ctx context.Context, s *shop, added []byte, v views) (time.Duration, error) {
	source, parquet := s.path("added.ndjson"), s.path("added.parquet")
	if err := os.WriteFile(source, added, 0o600); err != nil {
		return 0, err
	}
	if err := s.duck.convert(ctx, s.shape, asNDJSON, source, parquet); err != nil {
		return 0, err
	}
	s.orderFiles = append(s.orderFiles[:1], parquet)
	took, err := s.recompute(ctx)
	if err != nil {
		return 0, err
	}
	return took, s.checkViews(ctx, v)
}
