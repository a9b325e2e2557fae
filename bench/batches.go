package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"sluice/internal/client"
)

// measureBatches gives a dataset very many batches, and lists them. Each is a request that is held,
// since those need no commit of their own.
func measureBatches(ctx context.Context, t *trial) error {
	count := max(2, int(100_000*t.size))
	t.report.work = fmt.Sprintf("hold %d requests, each as a batch, and list them, median of %d", count, t.runs)
	if _, err := t.sluice.Apply(ctx, "datasets: {orders: {webhook: {}, columns: [{name: id, type: number}]}}"); err != nil {
		return err
	}
	hookURL, err := t.sluice.HookURL(ctx, "orders")
	if err != nil {
		return err
	}
	start := time.Now()
	if err := postAll(ctx, hookURL, "application/json", append(slices.Repeat([][]byte{[]byte(`{"id":"none"}`)}, count), []byte(`{"id":1}`))); err != nil {
		return err
	}
	if err := t.sluice.Wait(ctx); err != nil {
		return err
	}
	t.report.add("until held", showTime(time.Since(start)))
	for _, listing := range []struct {
		name    string
		options client.BatchOptions
		want    int
	}{
		{"list all", client.BatchOptions{}, count + 1},
		{"the last ones", client.BatchOptions{After: int64(count) - 1}, 2},
		{"the active one", client.BatchOptions{State: "active"}, 1},
	} {
		times, err := alternate(t.runs, func() (time.Duration, error) {
			start := time.Now()
			listed, err := t.sluice.ListBatches(ctx, "orders", listing.options)
			if err == nil && len(listed.Batches) != listing.want {
				err = fmt.Errorf("wrong result: %s gave %d batches, not %d", listing.name, len(listed.Batches), listing.want)
			}
			return time.Since(start), err
		})
		if err != nil {
			return err
		}
		t.report.add(listing.name, showTimes(times[0]))
	}
	if err := t.judgeMemory(1000 * megabyte); err != nil {
		return err
	}
	return judgeRestart(ctx, t, "orders", "id")
}
