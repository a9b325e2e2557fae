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
	return measureUpload(ctx, t, asCSV, 5e6)
}

// measureJSON is measureCSV for NDJSON.
func measureJSON(ctx context.Context, t *trial) error { return measureUpload(ctx, t, asNDJSON, 2e6) }

func measureUpload(ctx context.Context, t *trial, f format, orderRows float64) error {
	g := scaled(t.shape, f, orderRows*t.size)
	source, err := g.file(ctx, t.inputs, f)
	if err != nil {
		return err
	}
	size, err := totalSize(source)
	if err != nil {
		return err
	}
	t.report.work = fmt.Sprintf("upload %d rows (%s) until landed, median of %d", g.rows, showBytes(size), t.runs)
	want, err := t.duck.digest(ctx, t.shape.fields, readSource(t.shape, f, source))
	if err != nil {
		return err
	}

	idle, err := t.sluice.Memory()
	if err == nil {
		t.report.judge("idle memory", showBytes(idle), "80 MB", idle <= 80*megabyte)
	}
	var uploads int
	var stored int64
	upload := func() (took time.Duration, err error) {
		uploads++
		took, stored, err = loadNew(ctx, t, fmt.Sprintf("orders_%d", uploads), source, want)
		return took, err
	}
	outcome, err := t.race(ctx, upload, guessing(f, source), g.rows)
	if err != nil {
		return err
	}
	t.report.ratio(outcome.ratio, 1, 2)
	t.report.judge("stored", showBytes(stored), "under "+showBytes(outcome.peerBytes), stored < outcome.peerBytes)
	return t.judgeMemory(512 * megabyte)
}

// guessing has the peers read a file as Sluice does: without being told its types.
func guessing(f format, source string) peerWork {
	if f == asCSV {
		return peerWork{"FROM read_csv(" + literal(source) + ")", "polars.scan_csv(files[0], try_parse_dates=True)", []string{source}}
	}
	return peerWork{"FROM read_ndjson(" + literal(source) + ")", "polars.scan_ndjson(files[0])", []string{source}}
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
