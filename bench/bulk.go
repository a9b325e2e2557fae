package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const bulkRows = 1000

// measureBulk posts a file's rows a thousand at a time, beside DuckDB turning the file into Parquet.
// The time runs until the last row has landed.
func measureBulk(ctx context.Context, t *trial) error {
	g := scaled(t.shape, asNDJSON, 2e6*t.size)
	t.report.work = fmt.Sprintf("%d rows, %d a request on %d connections, until landed, median of %d", g.rows, bulkRows, connections, t.runs)
	source, err := g.file(ctx, t.inputs, asNDJSON)
	if err != nil {
		return err
	}
	want, err := t.duck.digest(ctx, t.shape.fields, readSource(t.shape, asNDJSON, source))
	if err != nil {
		return err
	}
	text, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	bodies := cutLines(text, bulkRows)
	var landings []time.Duration
	times, err := alternate(t.runs, func() (time.Duration, error) {
		took, landing, err := postNew(ctx, t, fmt.Sprint("orders_", len(landings)), bodies, want)
		landings = append(landings, landing)
		return took, err
	}, func() (time.Duration, error) {
		return t.duck.timed(ctx, copyToParquet(guessing(asNDJSON, source).query, t.path("duckdb.parquet")))
	})
	if err == nil {
		err = t.duck.expectCount(ctx, g.rows, readParquet(t.path("duckdb.parquet")))
	}
	if err != nil {
		return err
	}
	for i, side := range []string{"sluice", "duckdb"} {
		t.report.add(side, fmt.Sprintf("%s, %.0f rows/s", showTimes(times[i]), float64(g.rows)/median(times[i]).Seconds()))
	}
	t.report.ratio(median(times[1]).Seconds()/median(times[0]).Seconds(), 0.4, 1)
	landing := slices.Max(landings[1:])
	t.report.judge("landed within", showTime(landing), landingLimit.String(), landing <= landingLimit)
	return t.judgeMemory(1000 * megabyte)
}

// cutLines parts text after every so many lines.
func cutLines(text []byte, lines int) (parts [][]byte) {
	size, count := 0, 0
	for line := range bytes.Lines(text) {
		if size, count = size+len(line), count+1; count == lines || size == len(text) {
			parts, text, size, count = append(parts, text[:size]), text[size:], 0, 0
		}
	}
	return parts
}

// postNew sends bodies to a new dataset and checks what landed. Of the time, landing is what came after the last answer.
func postNew(ctx context.Context, t *trial, dataset string, bodies [][]byte, want digest) (took, landing time.Duration, _ error) {
	if _, err := t.sluice.Apply(ctx, "datasets: {"+dataset+": {webhook: {}}}"); err != nil {
		return 0, 0, err
	}
	hookURL, err := t.sluice.HookURL(ctx, dataset)
	if err != nil {
		return 0, 0, err
	}
	start := time.Now()
	if err := postAll(ctx, hookURL, "application/x-ndjson", bodies); err != nil {
		return 0, 0, err
	}
	answered := time.Now()
	if err := t.sluice.Wait(ctx); err != nil {
		return 0, 0, err
	}
	took, landing = time.Since(start), time.Since(answered)
	table, err := t.table(ctx, dataset)
	if err != nil {
		return 0, 0, err
	}
	return took, landing, t.duck.expectDigest(ctx, t.shape.fields, readParquet(table.Files...), want)
}

// postAll keeps a request in flight on each connection.
func postAll(ctx context.Context, hookURL, contentType string, bodies [][]byte) error {
	target, err := url.Parse(hookURL)
	if err != nil {
		return err
	}
	var taken atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range min(connections, len(bodies)) {
		group.Go(func() error {
			conn, err := new(net.Dialer).DialContext(ctx, "tcp", target.Host)
			if err != nil {
				return err
			}
			defer conn.Close()
			answers := bufio.NewReader(conn)
			for n := taken.Add(1); n <= int64(len(bodies)) && ctx.Err() == nil; n = taken.Add(1) {
				body := bodies[n-1]
				head := fmt.Appendf(nil, "POST %s HTTP/1.1\r\nHost: %s\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n",
					target.RequestURI(), target.Host, contentType, len(body))
				if _, err := (&net.Buffers{head, body}).WriteTo(conn); err != nil {
					return err
				}
				status, length, err := readHead(answers)
				if err != nil {
					return err
				}
				answer := make([]byte, length)
				if _, err := io.ReadFull(answers, answer); err != nil {
					return err
				}
				if status != http.StatusAccepted {
					return fmt.Errorf("request %d was answered %d: %s", n, status, answer)
				}
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}
