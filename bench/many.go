package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

// measureMany has many small datasets with a view each, and leaves them alone.
func measureMany(ctx context.Context, t *trial) error {
	count, idle := max(2, int(1000*t.size)), shorten(time.Minute+5*time.Second, t.size, time.Second)
	t.report.work = fmt.Sprintf("%d datasets with a view each and three commits, idle for %s", count, idle)
	var datasets, views strings.Builder
	for i := range count {
		fmt.Fprintf(&datasets, "  d%d: {webhook: {}}\n", i)
		fmt.Fprintf(&views, "  v%d: {from: d%[1]d, steps: [{aggregate: {by: [kind], columns: {total: sum(n)}}}]}\n", i)
	}
	began := time.Now()
	if _, err := t.sluice.Apply(ctx, "datasets:\n"+datasets.String()+"views:\n"+views.String()); err != nil {
		return err
	}
	t.report.add("apply", showTime(time.Since(began)))
	for range 3 {
		if err := postToAll(ctx, t); err != nil {
			return err
		}
	}
	if err := t.judgeMemory(300 * megabyte); err != nil {
		return err
	}
	if err := judgeRestart(ctx, t, "d1", "n"); err != nil {
		return err
	}
	if err := postToAll(ctx, t); err != nil {
		return err
	}
	for i := range count {
		if rows, err := t.sluice.Rows(ctx, fmt.Sprint("v", i)); err != nil || fmt.Sprint(rows) != "[map[kind:a total:4]]" {
			return errors.Join(err, fmt.Errorf("wrong result: v%d has %v", i, rows))
		}
	}
	began = time.Now()
	if err := t.sluice.Wait(ctx); err != nil {
		return err
	}
	t.report.add("idle /v1/wait", showTime(time.Since(began)))
	return judgeIdle(ctx, t, idle)
}

func postToAll(ctx context.Context, t *trial) error {
	tables, err := t.sluice.Tables(ctx)
	for _, table := range tables {
		if table.Webhook != nil && err == nil {
			_, err = t.sluice.Post(ctx, table.Webhook.URL, []byte(`{"kind":"a","n":1}`))
		}
	}
	return errors.Join(err, t.sluice.Wait(ctx))
}

// judgeIdle first gives the work that follows a commit the time to end.
func judgeIdle(ctx context.Context, t *trial, idle time.Duration) error {
	var used [2]float64
	for i := range used {
		err := pause(ctx, idle)
		if err == nil {
			used[i], err = t.sluice.Metric(ctx, "process_cpu_seconds_total")
		}
		if err != nil {
			return err
		}
	}
	share := (used[1] - used[0]) / idle.Seconds()
	t.report.judge("idle", fmt.Sprintf("%.2f%% of a core", 100*share), "1%", share < 0.01)
	return t.judgeMemory(300 * megabyte)
}

// measureFlood times one dataset's requests, alone and while another takes all that it can.
func measureFlood(ctx context.Context, t *trial) error {
	duration, events, err := prepareHook(ctx, t)
	if err != nil {
		return err
	}
	t.report.work = fmt.Sprintf("a request to one dataset every 50 ms, alone and while %d connections flood another for %s, median of %d", connections, duration, t.runs)
	_, err = t.sluice.Apply(ctx, "datasets: {quiet: {webhook: {}}}\nviews: {copy: {from: quiet}}")
	floodURL, floodErr := t.sluice.HookURL(ctx, "orders")
	quietURL, quietErr := t.sluice.HookURL(ctx, "quiet")
	lines, readErr := os.ReadFile(events)
	if err := errors.Join(err, floodErr, quietErr, readErr); err != nil {
		return err
	}
	flood, err := newSender(floodURL, lines)
	if err != nil {
		return err
	}
	var rates []float64
	sent := 0
	trickle := func() (latencies []time.Duration, _ error) {
		for end := time.Now().Add(duration); time.Now().Before(end); sent++ {
			err := pause(ctx, 50*time.Millisecond)
			began := time.Now()
			if err == nil {
				_, err = t.sluice.Post(ctx, quietURL, []byte(`{"n":1}`))
			}
			if latencies = append(latencies, time.Since(began)); err != nil {
				return nil, err
			}
		}
		return latencies, nil
	}
	times, err := alternate(t.runs, trickle, func() ([]time.Duration, error) {
		flooded := make(chan error, 1)
		go func() {
			b, err := flood.send(ctx, duration)
			rates = append(rates, b.rate())
			flooded <- err
		}()
		latencies, err := trickle()
		return latencies, errors.Join(err, <-flooded, t.sluice.Wait(ctx))
	})
	if err != nil {
		return err
	}
	if copied, err := t.table(ctx, "copy"); err != nil || copied.Rows != int64(sent) {
		return errors.Join(err, fmt.Errorf("wrong result: %d rows of %d", copied.Rows, sent))
	}
	alone, beside := slices.Concat(times[0]...), slices.Concat(times[1]...)
	t.report.add("alone", showTime(median(alone))+", p99 "+showTime(percentile(alone, 99)))
	t.report.add("beside the flood", showTime(median(beside))+", p99 "+showTime(percentile(beside, 99)))
	t.report.add("the flood", showRates(rates))
	t.report.atMost("ratio", median(beside).Seconds()/median(alone).Seconds(), 3)
	return checkLanded(ctx, t, flood, "orders", events)
}
