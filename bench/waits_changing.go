package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"sluice/internal/client"
	"sluice/internal/wire"
)

// loadByCommand goes through the command line.
func (v *visit) loadByCommand(ctx context.Context) (time.Duration, error) {
	f := v.shape.format()
	path := v.path("ten." + string(f))
	if err := os.WriteFile(path, v.orders.appendRows(v.orders.header(f), f, v.orders.rows+1, 10), 0o600); err != nil {
		return 0, err
	}
	v.orders.rows += 10
	cmd := exec.CommandContext(ctx, v.binary, "load", "orders", path)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), "SLUICE_URL="+v.sluice.URL, "SLUICE_TOKEN="+v.sluice.Token), io.Discard, os.Stderr
	took, err := v.timed(ctx, cmd.Run)
	return took, errors.Join(err, v.expectSize(ctx, "orders", v.orders.rows))
}

func (v *visit) editCell(ctx context.Context) (time.Duration, error) {
	v.edits++
	took, err := v.timed(ctx, func() error {
		_, err := v.sluice.SetCell(ctx, client.CellAddress{Dataset: "orders", Row: v.orders.rows * int64(v.edits) / int64(v.runs+1), Column: "quantity"}, new("99"))
		return err
	})
	return took, errors.Join(err, v.expectValue(ctx, "orders", "count_if(quantity = 99)", v.edits))
}

func (v *visit) restart(ctx context.Context) (time.Duration, error) {
	v.sluice.Kill()
	start := time.Now()
	if err := v.sluice.Restart(); err != nil {
		return 0, err
	}
	_, err := v.page(ctx, "sales", "")
	return time.Since(start), err
}

// coldRun adds rows while the views remember nothing.
func (v *visit) coldRun(ctx context.Context) (time.Duration, error) {
	f, err := newFeed(ctx, v.shop, v.orders)
	if err != nil {
		return 0, err
	}
	v.orders.rows += freshRows
	took, err := f.post(ctx)
	return took, errors.Join(err, v.verify(ctx, "by_region"))
}

func (v *visit) retype(ctx context.Context) (time.Duration, error) {
	took, err := v.timed(ctx, func() error {
		_, err := v.sluice.ChangeColumns(ctx, "orders", wire.ColumnChanges{Retype: map[string]string{"ordered_at": "text"}, Force: true})
		return err
	})
	return took, errors.Join(err, v.expectValue(ctx, "orders", "min(ordered_at)", firstOrder.Format(time.RFC3339)))
}

// changeFirst acts on the batch that has nearly all rows.
func (v *visit) changeFirst(ctx context.Context, action string) (time.Duration, error) {
	want := v.orders.rows
	if action == "suspend" {
		want -= v.loaded
	}
	took, err := v.timed(ctx, func() error {
		_, err := v.sluice.ChangeBatches(ctx, "orders", action, []int64{1})
		return err
	})
	return took, errors.Join(err, v.expectValue(ctx, "orders", "count(*)", want), v.verify(ctx, "sales"), v.verify(ctx, "by_region"))
}

// merge sends 1,000 rows to a dataset of all orders that keeps one for each id. Old ids are spread evenly.
func (v *visit) merge(ctx context.Context, newKeys bool) (time.Duration, error) {
	g, f := generator{v.shape, v.loaded}, v.shape.format()
	if v.merged == 0 {
		_, err := v.sluice.Apply(ctx, "datasets: {latest: {update: merge, primary_key: [id]}}")
		source, unmade := g.file(ctx, v.inputs, f)
		if err = errors.Join(err, unmade); err == nil {
			_, err = v.upload(ctx, "latest", source)
		}
		if v.merged = g.rows; err != nil {
			return 0, err
		}
	}
	body := g.header(f)
	for i := range int64(freshRows) {
		id := 1 + i*g.rows/freshRows
		if newKeys {
			v.merged++
			id = v.merged
		}
		body = g.appendRows(body, f, id, 1)
	}
	took, err := v.timed(ctx, func() error {
		_, err := v.land(ctx, "latest", "some."+string(f), bytes.NewReader(body))
		return err
	})
	return took, errors.Join(err, v.expectValue(ctx, "latest", "count(*), max(id)", fmt.Sprint(v.merged, "|", v.merged)))
}

// postCSV sends a row a request, to a dataset of its own.
func (v *visit) postCSV(ctx context.Context) (time.Duration, error) {
	const count = 2000
	_, err := v.sluice.Apply(ctx, "datasets: {readings: {webhook: {}}}")
	hookURL, missing := v.sluice.HookURL(ctx, "readings")
	if err := errors.Join(err, missing); err != nil {
		return 0, err
	}
	bodies := make([][]byte, count)
	for i := range bodies {
		bodies[i] = fmt.Appendf(nil, "id,sensor,value\n%d,s%d,%d.5\n", i, i%7, i%90)
	}
	took, err := v.timed(ctx, func() error { return postAll(ctx, hookURL, "text/csv", bodies) })
	return took, errors.Join(err, v.expectValue(ctx, "readings", "count(*), count(DISTINCT id)", fmt.Sprint(count, "|", count)))
}

// applyViews defines many views of by_region, until all are built.
func (v *visit) applyViews(ctx context.Context) (time.Duration, error) {
	const count = 200
	var document strings.Builder
	for i := range count {
		fmt.Fprintf(&document, "  top_%d: {from: by_region, steps: [{sort: [revenue desc]}, {limit: %d}]}\n", i, i+1)
	}
	took, err := v.timed(ctx, func() error {
		_, err := v.sluice.Apply(ctx, "views:\n"+document.String())
		return err
	})
	return took, errors.Join(err, v.expectSize(ctx, fmt.Sprint("top_", count-1), count))
}
