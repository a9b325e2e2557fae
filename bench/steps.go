package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"
)

// stepCases are a view for each kind of step, and for each way in which one can cost more.
var stepCases = []struct{ name, steps string }{
	{"filter", `filter: "status <> 'returned'"`},
	{"set", `set: {total: quantity * unit_price}`},
	{"select", `select: [id, sku]`},
	{"check", `check: {expr: quantity < 12, on_fail: warn}`},
	{"join", `join: {with: customers, keys: [{left: customer_id, right: id}]}`},
	{"outer join", `join: {with: customers, type: outer, keys: [{left: customer_id, right: id}]}`},
	{"range join", `join: {with: customers, keys: [{left: customer_id, right: id, below: 0.5, above: 0.5}]}`},
	{"lookup", `lookup: {with: customers, keys: [{left: customer_id, right: id}], value: region}`},
	{"union", `union: {with: [customers]}`},
	{"sort", `sort: [unit_price desc]`},
	{"limit", `sort: [unit_price desc]}, {limit: 100`},
	{"dedupe", `dedupe: {keys: [id]}`},
	{"dedupe, last", `dedupe: {keys: [customer_id], keep: last}`},
	{"explode", `set: {pair: "json_array(quantity, id)"}}, {explode: pair`},
	{"unpivot", `select: [id, quantity, unit_price]}, {unpivot: [quantity, unit_price]`},
	{"pivot", `pivot: {by: [sku], column: status, values: [paid, shipped], value: sum(quantity)}`},
	{"aggregate", `aggregate: {by: [sku], columns: {n: count(*), s: sum(unit_price), a: avg(quantity), hi: max(unit_price), sd: stddev(unit_price), l: last(status)}}`},
	{"count distinct", `aggregate: {by: [country], columns: {n: count(distinct customer_id)}}`},
	{"median", `aggregate: {by: [sku], columns: {m: median(unit_price)}}`},
	{"string_agg", `aggregate: {by: [customer_id], columns: {s: string_agg(country)}}`},
	{"window", `window: {partition_by: [customer_id], order_by: [id], columns: {n: row_number(), spent: sum(unit_price)}}`},
	{"window, whole", `window: {order_by: [id], columns: {n: row_number(), spent: sum(unit_price), before: lag(id)}}`},
	{"send_to", `send_to: {dataset: "@_mirror"}`},
	{"send_to, add_new", `send_to: {dataset: "@_log", update: add_new}`},
}

// measureSteps adds the same few rows to a small table and to one ten times its size, under each step.
func measureSteps(ctx context.Context, t *trial) error {
	large := scaled(t.shape, asCSV, 5e6*t.size)
	sides := []*grower{{trial: t, dataset: "small", generator: generator{t.shape, large.rows / 10}}, {trial: t, dataset: "large", generator: large}}
	t.report.work = fmt.Sprintf("%d rows onto %d and onto %d, until the view has them, median of %d", freshRows, sides[0].rows, large.rows, t.runs)
	if err := t.loadNamed(ctx, "customers", generator{customers, customerCount}); err != nil {
		return err
	}
	for _, side := range sides {
		if err := t.loadNamed(ctx, side.dataset, side.generator); err != nil {
			return err
		}
	}
	for i, c := range stepCases {
		var built time.Duration
		for _, side := range sides {
			start := time.Now()
			if err := side.define(ctx, i, true); err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			built = time.Since(start)
		}
		times, err := alternate(t.runs, func() (time.Duration, error) { return sides[0].add(ctx) }, func() (time.Duration, error) { return sides[1].add(ctx) })
		if err == nil {
			err = t.verify(ctx, sides[0].view(i))
		}
		for _, side := range sides {
			err = cmp.Or(err, side.define(ctx, i, false))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		ratio := median(times[1]).Seconds() / median(times[0]).Seconds()
		t.report.judge(c.name, fmt.Sprintf("%s, %s; ratio %.2f×; first built in %s", showTime(median(times[0])), showTime(median(times[1])), ratio, showTime(built)),
			"at most 2×", ratio <= 2)
	}
	return nil
}

// loadNamed makes a dataset with a webhook, and uploads a generator's rows to it.
func (t *trial) loadNamed(ctx context.Context, dataset string, g generator) error {
	if _, err := t.sluice.Apply(ctx, fmt.Sprintf("datasets: {%s: {webhook: {}}}", dataset)); err != nil {
		return err
	}
	source, err := g.file(ctx, t.inputs, asCSV)
	if err == nil {
		_, err = t.upload(ctx, dataset, source)
	}
	return err
}

// verify fails unless a view is ready and equal to its rebuild.
func (t *trial) verify(ctx context.Context, view string) error {
	if _, err := t.table(ctx, view); err != nil {
		return err
	}
	v, err := t.sluice.Verify(ctx, view)
	if err == nil && !v.Equal {
		err = fmt.Errorf("wrong result: %s lacks %d rows of its rebuild and has %d others", view, v.Missing, v.Extra)
	}
	return err
}

// A grower adds rows to one dataset.
type grower struct {
	*trial
	generator
	dataset string
	added   int64
}

func (g *grower) view(i int) string { return fmt.Sprintf("%s_%d", g.dataset, i) }

// define applies the view of a case, and waits for it. Paused, it is out of the way of the next.
func (g *grower) define(ctx context.Context, i int, following bool) error {
	steps := strings.ReplaceAll(stepCases[i].steps, "@", g.view(i))
	_, err := g.sluice.Apply(ctx, fmt.Sprintf("views: {%s: {from: %s, auto_sync: %t, steps: [{%s}]}}", g.view(i), g.dataset, following, steps))
	if err == nil {
		err = g.sluice.Wait(ctx)
	}
	if err == nil {
		_, err = g.table(ctx, g.view(i))
	}
	return err
}

func (g *grower) add(ctx context.Context) (time.Duration, error) {
	hookURL, err := g.sluice.HookURL(ctx, g.dataset)
	if err != nil {
		return 0, err
	}
	body := g.appendRows(nil, asNDJSON, g.rows+g.added+1, freshRows)
	g.added += freshRows
	start := time.Now()
	if _, err = g.sluice.Post(ctx, hookURL, body); err == nil {
		err = g.sluice.Wait(ctx)
	}
	return time.Since(start), err
}
