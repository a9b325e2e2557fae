package main

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// waits are the other things that a user waits for. Each returns how long it took, having checked its result.
var waits = []struct {
	name string
	once bool // it changes the shop for good, or is long
	do   func(*visit, context.Context) (time.Duration, error)
}{
	{"first page", false, func(v *visit, ctx context.Context) (time.Duration, error) { return v.page(ctx, "sales", "") }},
	{"all pages", true, func(v *visit, ctx context.Context) (time.Duration, error) { return v.allPages(ctx, "sales") }},
	{"last page", false, func(v *visit, ctx context.Context) (time.Duration, error) { return v.page(ctx, "sales", v.deep) }},
	{"sort", true, (*visit).sort},
	{"sorted pages", true, func(v *visit, ctx context.Context) (time.Duration, error) { return v.allPages(ctx, "sorted") }},
	{"last sorted page", false, func(v *visit, ctx context.Context) (time.Duration, error) { return v.page(ctx, "sorted", v.deep) }},
	{"delete a view", true, (*visit).deleteSorted},
	{"as Parquet", true, (*visit).download},
	{"verify", true, (*visit).verifySales},
	{"run --full", true, (*visit).rerun},
	{"check", true, (*visit).check},
	{"load, 10 rows", false, (*visit).loadByCommand},
	{"edit a cell", false, (*visit).editCell},
	{"cold start", true, (*visit).restart},
	{"first run after", true, (*visit).coldRun},
	{"retype a column", true, (*visit).retype},
	{"suspend all", true, func(v *visit, ctx context.Context) (time.Duration, error) { return v.changeFirst(ctx, "suspend") }},
	{"unsuspend all", true, func(v *visit, ctx context.Context) (time.Duration, error) { return v.changeFirst(ctx, "unsuspend") }},
	{"merge, new keys", false, func(v *visit, ctx context.Context) (time.Duration, error) { return v.merge(ctx, true) }},
	{"merge, old keys", true, func(v *visit, ctx context.Context) (time.Duration, error) { return v.merge(ctx, false) }},
	{"2,000 CSV requests", true, (*visit).postCSV},
	{"apply 200 views", true, (*visit).applyViews},
}

// measureWaits times each wait on a shop, and on one a tenth of its size.
func measureWaits(ctx context.Context, t *trial) error {
	large := scaled(t.shape, t.shape.format(), 5e6*t.size)
	t.report.work = fmt.Sprintf("other waits, on %d orders and on %d", large.rows/10, large.rows)
	var small []time.Duration
	err := t.beside(func(second *trial) (err error) {
		small, err = timeWaits(ctx, second, generator{t.shape, large.rows / 10})
		return err
	})
	if err != nil {
		return err
	}
	times, err := timeWaits(ctx, t, large)
	for i, took := range times {
		ratio := took.Seconds() / small[i].Seconds()
		t.report.judge(waits[i].name, fmt.Sprintf("%s, %s; ratio %.1f×", showTime(small[i]), showTime(took), ratio), "at most 15×", ratio <= 15)
	}
	return errors.Join(err, t.judgeMemory(1000*megabyte))
}

func timeWaits(ctx context.Context, t *trial, g generator) (medians []time.Duration, _ error) {
	s, err := emptyShop(ctx, t, plainOrders+", cell_editing: true")
	if err == nil {
		err = s.load(ctx, "orders", g, g.shape.format(), s.orderFiles[0])
	}
	if err = errors.Join(err, t.sluice.Wait(ctx)); err != nil {
		return nil, err
	}
	v := &visit{shop: s, orders: g, loaded: g.rows}
	for _, w := range waits {
		var times []time.Duration
		for len(times) < t.runs && (len(times) == 0 || !w.once) {
			took, err := w.do(v, ctx)
			if err != nil {
				return medians, fmt.Errorf("%s: %w", w.name, err)
			}
			times = append(times, took)
		}
		medians = append(medians, median(times))
	}
	return medians, nil
}

// A visit is a shop in the hands of a user.
type visit struct {
	*shop
	orders generator
	deep   string // the cursor of the last long page
	edits  int
	merged int64 // the rows of the dataset that merges
	loaded int64 // the rows of the first batch
}

// timed includes the wait for the views.
func (v *visit) timed(ctx context.Context, do func() error) (time.Duration, error) {
	start := time.Now()
	err := do()
	if err == nil {
		err = v.sluice.Wait(ctx)
	}
	return time.Since(start), err
}
