package main

import (
	"context"
	"fmt"
	"time"
)

// measureCSV uploads a file until it has landed, beside DuckDB and Polars turning it into Parquet.
func measureCSV(ctx context.Context, t *trial) error {
	if t.shape.nested {
		t.report.work = "skipped, since nested rows have no CSV form"
		return nil
	}
	g := scaled(t.shape, asCSV, 5e6*t.size)
	source, err := g.file(ctx, t.inputs, asCSV)
	if err != nil {
		return err
	}
	size, err := totalSize(source)
	if err != nil {
		return err
	}
	t.report.work = fmt.Sprintf("upload %d rows (%s) until landed, median of %d", g.rows, showBytes(size), t.runs)
	want, err := t.duck.digest(ctx, t.shape.fields, readSource(t.shape, asCSV, source))
	if err != nil {
		return err
	}

	var uploads int
	var stored int64
	sides := []func() (time.Duration, error){
		func() (took time.Duration, err error) {
			uploads++
			took, stored, err = loadNew(ctx, t, fmt.Sprintf("orders_%d", uploads), source, want)
			return took, err
		},
		func() (time.Duration, error) {
			return t.duck.timed(ctx, copyToParquet("FROM read_csv("+literal(source)+")", t.path("duckdb.parquet")))
		},
	}
	peers := []string{"duckdb"}
	if t.hasPolars {
		peers = append(peers, "polars")
		sides = append(sides, func() (time.Duration, error) { return polarsCSV(ctx, source, t.path("polars.parquet")) })
	}
	times, err := alternate(t.runs, sides...)
	if err != nil {
		return err
	}

	t.report.add("sluice", showTimes(times[0]))
	var fastest time.Duration
	var fastestBytes int64
	for i, peer := range peers {
		output := t.path(peer + ".parquet")
		if err := t.duck.expectCount(ctx, g.rows, readParquet(output)); err != nil {
			return err
		}
		written, err := totalSize(output)
		if err != nil {
			return err
		}
		t.report.add(peer, showTimes(times[i+1])+", "+showBytes(written))
		if took := median(times[i+1]); i == 0 || took < fastest {
			fastest, fastestBytes = took, written
		}
	}
	if !t.hasPolars {
		t.report.add("polars", "not measured: no python3 with polars is on PATH")
	}
	t.report.ratio(fastest.Seconds()/median(times[0]).Seconds(), 1, 2)
	t.report.judge("stored", showBytes(stored), "under "+showBytes(fastestBytes), stored < fastestBytes)
	return t.judgeMemory(512 * megabyte)
}

// loadNew uploads a file to a new dataset, checks what landed, and returns its size too.
func loadNew(ctx context.Context, t *trial, dataset, source string, want digest) (took time.Duration, stored int64, err error) {
	if _, err := t.sluice.Apply(ctx, "datasets: {"+dataset+": {}}"); err != nil {
		return 0, 0, err
	}
	if took, err = t.upload(ctx, dataset, source); err != nil {
		return 0, 0, err
	}
	table, err := t.table(ctx, dataset)
	if err != nil {
		return 0, 0, err
	}
	if err := t.duck.expectDigest(ctx, t.shape.fields, readParquet(table.Files...), want); err != nil {
		return 0, 0, err
	}
	stored, err = totalSize(table.Files...)
	return took, stored, err
}
