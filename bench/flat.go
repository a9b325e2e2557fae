package main

import (
	"context"
	"fmt"
	"time"
)

const (
	youngCommits = 10
	flatBar      = 1.3
	flatGoal     = 1.05
)

// measureFlat does the work of fresh on a large table with a long history, beside a small and young one.
func measureFlat(ctx context.Context, t *trial) error {
	large, small := scaled(t.shape, t.shape.format(), 10e6*t.size), scaled(t.shape, t.shape.format(), 1e6*t.size)
	commits := max(youngCommits, int64(10_000*t.size))
	small.rows, large.rows = max(small.rows, youngCommits), max(large.rows, commits)
	t.report.work = fmt.Sprintf("%d rows onto %d from %d commits, beside %d from %d, median of %d",
		freshRows, large.rows, commits, small.rows, youngCommits, t.runs)
	old, err := growShop(ctx, t, large, commits)
	if err != nil {
		return err
	}
	return t.beside(func(second *trial) error {
		young, err := growShop(ctx, second, small, youngCommits)
		if err != nil {
			return err
		}
		times, err := alternate(t.runs,
			func() (time.Duration, error) { return old.post(ctx) },
			func() (time.Duration, error) { return young.post(ctx) },
		)
		if err != nil {
			return err
		}
		for _, f := range []*feed{old, young} {
			if _, err := f.recompute(ctx); err != nil {
				return err
			}
			if _, err := f.shop.checkCells(ctx); err != nil {
				return err
			}
		}
		files, err := t.mostFiles(ctx)
		if err != nil {
			return err
		}
		ratio := median(times[0]).Seconds() / median(times[1]).Seconds()
		t.report.add("large and old", showTimes(times[0]))
		t.report.add("small and young", showTimes(times[1]))
		t.report.judge("ratio", fmt.Sprintf("%.2f×", ratio), fmt.Sprintf("at most %g× (goal %g×)", flatBar, flatGoal), ratio <= flatBar)
		t.report.add("files", fmt.Sprint(files, " in the table with most"))
		return t.judgeMemory(1000 * megabyte)
	})
}

// growShop lands the orders in equal batches. Each reaches the views before the next is sent, so
// the dataset and its views all have that many commits behind them.
func growShop(ctx context.Context, t *trial, g generator, commits int64) (*feed, error) {
	s, err := emptyShop(ctx, t, plainOrders)
	if err != nil {
		return nil, err
	}
	if _, err := s.giveDuckDB(ctx, g, g.shape.format(), s.orderFiles[0]); err != nil {
		return nil, err
	}
	for i := range commits {
		from, to := g.rows*i/commits, g.rows*(i+1)/commits
		if _, err := s.addBatch(ctx, g, from+1, to-from); err != nil {
			return nil, err
		}
	}
	table, err := t.table(ctx, "orders")
	if err != nil {
		return nil, err
	}
	if table.Version < commits {
		return nil, fmt.Errorf("%d uploads made only %d versions", commits, table.Version)
	}
	if err := t.awaitCompaction(ctx); err != nil {
		return nil, err
	}
	return newFeed(ctx, s, g)
}
