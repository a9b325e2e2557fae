package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"sluice/internal/client"
	"sluice/internal/wire"
)

const (
	filesBar   = 100
	restartBar = time.Second
	storeBar   = 2
)

// yearsExpiry is both --keep-changes and --grace.
func yearsExpiry(size float64) time.Duration { return shorten(5*time.Second, size, time.Second) }

func yearsFlags(size float64) []string {
	return []string{"--keep-changes", yearsExpiry(size).String(), "--grace", yearsExpiry(size).String()}
}

// years puts a long life's commits behind a shop, one order each, and asks what they have cost.
type years struct {
	window time.Duration // if set, a batch_window so short that each commit is a batch
}

func (y years) measure(ctx context.Context, t *trial) error {
	g := generator{t.shape, max(20, int64(100_000*t.size))}
	t.report.work = fmt.Sprintf("%d commits of one event, each until both views have it", g.rows)
	settings := plainOrders
	if y.window > 0 {
		t.report.work += ", and each a batch"
		settings = fmt.Sprintf("webhook: {batch_window: %s}", y.window)
	}
	s, err := emptyShop(ctx, t, settings)
	if err != nil {
		return err
	}
	times, files, err := y.commit(ctx, s, g)
	if err != nil {
		return err
	}
	first, last := times[:min(100, len(times)/2)], times[len(times)-min(1000, len(times)/2):]
	t.report.judge("most live files", fmt.Sprint(files), fmt.Sprint("under ", filesBar), files < filesBar)
	t.report.add(fmt.Sprint("first ", len(first)), showTimes(first))
	t.report.add(fmt.Sprint("last ", len(last)), showTimes(last))
	t.report.atMost("ratio", median(last).Seconds()/median(first).Seconds(), flatBar)
	if err := t.judgeMemory(1000 * megabyte); err != nil {
		return err
	}
	if err := judgeRestart(ctx, t, "orders", "id"); err != nil {
		return err
	}
	if err := t.beside(func(second *trial) error { return judgeStore(ctx, t, second, g) }); err != nil {
		return err
	}
	// The server is at rest by now, so no file expires while DuckDB reads it.
	return checkShop(ctx, s, g)
}

// commit returns the time of each commit, and the most live files that a table had after any.
func (y years) commit(ctx context.Context, s *shop, g generator) (times []time.Duration, mostFiles int, err error) {
	hookURL, err := s.sluice.HookURL(ctx, "orders")
	if err != nil {
		return nil, 0, err
	}
	var previous wire.Receipt
	for id := int64(1); id <= g.rows; id++ {
		event := g.appendRows(nil, asNDJSON, id, 1)
		start := time.Now()
		receipt, err := s.sluice.Post(ctx, hookURL, event)
		if err != nil {
			return nil, 0, err
		}
		windowEnd := time.Now().Add(y.window)
		if err := s.sluice.Wait(ctx); err != nil {
			return nil, 0, err
		}
		times = append(times, time.Since(start))

		var landed wire.Receipt
		if err := s.sluice.Get(ctx, "/v1/receipts/"+receipt, &landed); err != nil {
			return nil, 0, err
		}
		if landed.State != "landed" || landed.Version <= previous.Version || y.window > 0 && landed.Batch <= previous.Batch {
			return nil, 0, fmt.Errorf("event %d did not land by itself: its receipt is %+v, after %+v", id, landed, previous)
		}
		files, err := s.mostFiles(ctx)
		if err != nil {
			return nil, 0, err
		}
		previous, mostFiles = landed, max(mostFiles, files)
		time.Sleep(time.Until(windowEnd))
	}
	return times, mostFiles, nil
}

// judgeRestart goes by the slowest start, since only the first finds the store as busy work left it.
func judgeRestart(ctx context.Context, t *trial, table, column string) error {
	var times []time.Duration
	for range t.runs {
		t.sluice.Kill()
		start := time.Now()
		if err := t.sluice.Restart(); err != nil {
			return err
		}
		page, err := t.sluice.Client.Rows(ctx, table, client.RowOptions{Limit: 1})
		if err != nil {
			return err
		}
		times = append(times, time.Since(start))
		if len(page.Rows) != 1 || string(page.Rows[0][column]) != "1" {
			return fmt.Errorf("wrong result: after a restart, %s begins with %s", table, page.Rows)
		}
	}
	slowest := slices.Max(times)
	t.report.judge("rows after a kill", showTime(slowest), restartBar.String(), slowest <= restartBar)
	return t.sluice.Wait(ctx)
}

// judgeStore compares the store of an aged server with that of one that gets the same rows at once.
func judgeStore(ctx context.Context, aged, young *trial, g generator) error {
	if err := postAtOnce(ctx, young, g); err != nil {
		return err
	}
	var stores, withoutCustomers []int64
	for _, t := range []*trial{aged, young} {
		// A change expires, then its files have their grace, and a sweep may follow each by as long again.
		if err := settle(ctx, "the store's size", 4*yearsExpiry(t.size), t.storeSize); err != nil {
			return err
		}
		store, err := t.storeSize()
		if err != nil {
			return err
		}
		table, err := t.table(ctx, "customers")
		if err != nil {
			return err
		}
		fixed, err := folderSize(table.Location)
		if err != nil {
			return err
		}
		stores, withoutCustomers = append(stores, store), append(withoutCustomers, store-fixed)
	}
	aged.report.add("store", showBytes(stores[0]))
	aged.report.add("loaded at once", showBytes(stores[1]))
	aged.report.atMost("ratio", float64(stores[0])/float64(stores[1]), storeBar)
	aged.report.add("without customers", fmt.Sprintf("%.2f×", float64(withoutCustomers[0])/float64(withoutCustomers[1])))
	return nil
}

// postAtOnce uses the largest requests that are safe. An upload would leave its original in the store too.
func postAtOnce(ctx context.Context, t *trial, g generator) error {
	const requestBytes, step = 24 << 20, 100
	if _, err := emptyShop(ctx, t, plainOrders); err != nil {
		return err
	}
	hookURL, err := t.sluice.HookURL(ctx, "orders")
	if err != nil {
		return err
	}
	for next := int64(1); next <= g.rows; {
		var body []byte
		for ; next <= g.rows && len(body) < requestBytes; next += step {
			body = g.appendRows(body, asNDJSON, next, min(step, g.rows+1-next))
		}
		if _, err := t.sluice.Post(ctx, hookURL, body); err != nil {
			return err
		}
	}
	if err := t.sluice.Wait(ctx); err != nil {
		return err
	}
	table, err := t.table(ctx, "orders")
	if err == nil && table.Rows != g.rows {
		err = fmt.Errorf("wrong result: %d orders that were posted at once made %d rows", g.rows, table.Rows)
	}
	return err
}

// checkShop fails unless the dataset and its views hold exactly the generator's orders.
func checkShop(ctx context.Context, s *shop, g generator) error {
	if _, err := s.giveDuckDB(ctx, g, asNDJSON, s.orderFiles[0]); err != nil {
		return err
	}
	if _, err := s.recompute(ctx); err != nil {
		return err
	}
	v, err := s.views(ctx)
	if err != nil {
		return err
	}
	if err := s.checkViews(ctx, v); err != nil {
		return err
	}
	_, err = s.checkCells(ctx)
	return err
}
