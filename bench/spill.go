package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"
)

const spillMemory = 512

func spillFlags(float64) []string { return []string{"--memory", fmt.Sprint(spillMemory, "MB")} }

// spillViews need far more than spillMemory: one keeps every right row, the other a group for each left row.
var spillViews = []struct{ name, steps, query string }{
	{
		"joined", `{set: {other: "(id * 7919) % RIGHTS + 1"}}, {join: {with: rights, keys: [{left: other, right: id}]}}`,
		"SELECT l.id, r.quantity AS quantity_right, r.note AS note_right FROM %[1]s l LEFT JOIN %[2]s r ON (l.id * 7919) %% RIGHTS + 1 = r.id",
	},
	{
		"grouped", `{aggregate: {by: [id], columns: {quantity_right: sum(quantity), note_right: max(note)}}}`,
		"SELECT id, quantity AS quantity_right, note AS note_right FROM %[1]s WHERE EXISTS (FROM %[2]s)",
	},
}

// measureSpill builds a join and an aggregate that do not fit the server's --memory.
func measureSpill(ctx context.Context, t *trial) error {
	left, right := scaled(t.shape, asCSV, 20e6*t.size), scaled(t.shape, asCSV, 5e6*t.size)
	t.report.work = fmt.Sprintf("%d rows joined with %d, and in as many groups, with --memory %dMB", left.rows, right.rows, spillMemory)
	var inputs []any
	for _, side := range []struct {
		name string
		generator
	}{{"lefts", left}, {"rights", right}} {
		if err := t.loadNamed(ctx, side.name, side.generator); err != nil {
			return err
		}
		table, err := t.table(ctx, side.name)
		if err != nil {
			return err
		}
		inputs = append(inputs, readParquet(table.Files...))
	}
	sized := strings.NewReplacer("RIGHTS", fmt.Sprint(right.rows))
	for _, v := range spillViews {
		start := time.Now()
		_, err := t.sluice.Apply(ctx, fmt.Sprintf("views: {%s: {from: lefts, steps: [%s]}}", v.name, sized.Replace(v.steps)))
		if err = cmp.Or(err, t.sluice.Wait(ctx)); err != nil {
			return err
		}
		t.report.add(v.name, showTime(time.Since(start)))
		view, err := t.table(ctx, v.name)
		if err != nil {
			return err
		}
		const digest = "count(*), sum(hash(id, quantity_right::BIGINT, note_right))"
		if err := t.duck.expectRows(ctx, digest, readParquet(view.Files...), "("+fmt.Sprintf(sized.Replace(v.query), inputs...)+")"); err != nil {
			return fmt.Errorf("%s: %w", v.name, err)
		}
	}
	return t.judgeMemory(spillMemory * megabyte)
}
