package main

import (
	"context"
	"time"
)

// peerWork is the same rows as a query of DuckDB's and as a lazy frame of Polars', which reads files.
type peerWork struct {
	query, frame string
	files        []string
}

// raced compares Sluice with the faster peer.
type raced struct {
	ratio     float64 // of the speeds
	peerBytes int64
}

// race times Sluice's side, and each peer writing its rows as Parquet. There must be that many.
func (t *trial) race(ctx context.Context, ours func() (time.Duration, error), work peerWork, rows int64) (outcome raced, _ error) {
	peers := []string{"duckdb"}
	sides := []func() (time.Duration, error){ours, func() (time.Duration, error) {
		return t.duck.timed(ctx, copyToParquet(work.query, t.path("duckdb.parquet")))
	}}
	if t.hasPolars {
		peers = append(peers, "polars")
		sides = append(sides, func() (time.Duration, error) {
			return polarsTimed(ctx, work.frame, work.files, t.path("polars.parquet"))
		})
	}
	times, err := alternate(t.runs, sides...)
	if err != nil {
		return outcome, err
	}
	t.report.add("sluice", showTimes(times[0]))
	for i, peer := range peers {
		output := t.path(peer + ".parquet")
		if err := t.duck.expectCount(ctx, rows, readParquet(output)); err != nil {
			return outcome, err
		}
		written, err := totalSize(output)
		if err != nil {
			return outcome, err
		}
		t.report.add(peer, showTimes(times[i+1])+", "+showBytes(written))
		if ratio := median(times[i+1]).Seconds() / median(times[0]).Seconds(); i == 0 || ratio < outcome.ratio {
			outcome = raced{ratio, written}
		}
	}
	if !t.hasPolars {
		t.report.add("polars", "not measured: no python3 with polars is on PATH")
	}
	return outcome, nil
}
