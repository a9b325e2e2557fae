package main

import (
	"context"
	"fmt"
	"strings"
	"time"
)

// measureRevise moves one customer to another region until both views follow, beside DuckDB recomputing both.
// A customer's orders are spread over the whole table.
func measureRevise(ctx context.Context, t *trial) error {
	f := t.shape.format()
	g := scaled(t.shape, f, 5e6*t.size)
	t.report.work = fmt.Sprintf("change one of %d customers under %d orders, until both views follow, median of %d", customerCount, g.rows, t.runs)
	s, err := openShop(ctx, t, g, f)
	if err != nil {
		return err
	}
	// Those whose number of orders is the usual one.
	ids, err := t.duck.query(ctx, fmt.Sprintf(`SELECT customer_id FROM %s WHERE status <> 'returned' GROUP BY ALL
		ORDER BY abs(count(*) - %d), customer_id LIMIT %d`, readParquet(s.orderFiles...), g.rows*4/5/customerCount, t.runs+1))
	if err != nil {
		return err
	}
	r := &revision{shop: s, waiting: strings.Fields(ids), original: s.customerFile}
	s.customerFile = t.path("revised.parquet")
	times, err := alternate(t.runs,
		func() (time.Duration, error) { return r.move(ctx) },
		func() (time.Duration, error) { return r.recomputeMoved(ctx) },
	)
	if err != nil {
		return err
	}
	if _, err := s.checkCells(ctx); err != nil {
		return err
	}
	t.report.add("sluice", showTimes(times[0]))
	t.report.add("duckdb", showTimes(times[1]))
	t.report.ratio(median(times[1]).Seconds()/median(times[0]).Seconds(), 1, 4)
	return t.judgeMemory(1000 * megabyte)
}

// A revision is a shop whose customers move one by one.
type revision struct {
	*shop
	waiting, moved []string // ids
	original       string   // DuckDB's file of the customers as they were
	latest         views
}

const newRegion = "overseas"

func (r *revision) move(ctx context.Context) (time.Duration, error) {
	id := r.waiting[len(r.moved)]
	r.moved = append(r.moved, id)
	start := time.Now()
	if _, err := r.land(ctx, "customers", "moved.csv", strings.NewReader("id,name,region\n"+id+",moved,"+newRegion+"\n")); err != nil {
		return 0, err
	}
	if err := r.sluice.Wait(ctx); err != nil {
		return 0, err
	}
	took := time.Since(start)
	var err error
	r.latest, err = r.views(ctx) // taken now, so that a view which catches up only later is found out
	return took, err
}

func (r *revision) recomputeMoved(ctx context.Context) (time.Duration, error) {
	revised := fmt.Sprintf("SELECT * REPLACE (if(id IN (%s), %s, region) AS region) FROM %s",
		strings.Join(r.moved, ", "), literal(newRegion), readParquet(r.original))
	if _, err := r.duck.query(ctx, copyToParquet(revised, r.customerFile)); err != nil {
		return 0, err
	}
	took, err := r.recompute(ctx)
	if err != nil {
		return 0, err
	}
	return took, r.checkViews(ctx, r.latest)
}
