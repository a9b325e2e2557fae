package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"sluice/internal/client"
	"sluice/internal/wire"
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
	v := &visit{shop: s, orders: g}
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

var nextCursor = regexp.MustCompile(`"next":"([^"]*)"}\s*$`)

// rowsAfter reads a page without decoding it, which would take longer than making it.
func (v *visit) rowsAfter(ctx context.Context, table, cursor string, limit int) (rows int64, next string, _ error) {
	answer, err := v.sluice.Do(ctx, http.MethodGet, fmt.Sprintf("/v1/tables/%s/rows?limit=%d&cursor=%s", table, limit, cursor), nil, nil)
	if err != nil || answer.Status != http.StatusOK {
		return 0, "", errors.Join(err, fmt.Errorf("answered %d: %.200s", answer.Status, answer.Body))
	}
	if found := nextCursor.FindSubmatch(answer.Body[max(0, len(answer.Body)-500):]); found != nil {
		next = string(found[1])
	}
	return int64(bytes.Count(answer.Body, []byte(`"customer_id":`))), next, nil
}

func (v *visit) page(ctx context.Context, table, cursor string) (time.Duration, error) {
	start := time.Now()
	rows, next, err := v.rowsAfter(ctx, table, cursor, 100)
	if err == nil && (rows == 0 || next != "" && rows != 100) {
		err = fmt.Errorf("wrong result: a page of 100 has %d rows", rows)
	}
	return time.Since(start), err
}

func (v *visit) allPages(ctx context.Context, table string) (time.Duration, error) {
	start, total := time.Now(), int64(0)
	for v.deep = ""; ; {
		rows, next, err := v.rowsAfter(ctx, table, v.deep, 20_000)
		if total += rows; err != nil {
			return 0, err
		} else if next == "" {
			return time.Since(start), v.expectSize(ctx, table, total)
		}
		v.deep = next
	}
}

func (v *visit) expectSize(ctx context.Context, name string, rows int64) error {
	table, err := v.sluice.Table(ctx, name)
	if err == nil && (table.Rows != rows || table.Error != "") {
		err = fmt.Errorf("wrong result: %s has %d rows, not %d; %s", name, table.Rows, rows, table.Error)
	}
	return err
}

func (v *visit) sort(ctx context.Context) (time.Duration, error) {
	took, err := v.timed(ctx, func() error {
		_, err := v.sluice.Apply(ctx, "views: {sorted: {from: orders, steps: [{sort: [unit_price desc]}]}}")
		return err
	})
	return took, errors.Join(err, v.expectSize(ctx, "sorted", v.orders.rows))
}

func (v *visit) deleteSorted(ctx context.Context) (time.Duration, error) {
	return v.timed(ctx, func() error {
		_, err := v.sluice.DeleteTable(ctx, "sorted")
		return err
	})
}

func (v *visit) download(ctx context.Context) (time.Duration, error) {
	file, err := os.Create(v.path("download.parquet"))
	if err != nil {
		return 0, err
	}
	start := time.Now()
	if err := errors.Join(v.sluice.CopyRows(ctx, file, "orders", "parquet", client.RowOptions{}), file.Close()); err != nil {
		return 0, err
	}
	return time.Since(start), v.duck.expectOrders(ctx, v.shape.fields, readParquet(file.Name()), readParquet(v.orderFiles...))
}

func (v *visit) verifySales(ctx context.Context) (time.Duration, error) {
	return v.timed(ctx, func() error { return v.verify(ctx, "sales") })
}

func (v *visit) rerun(ctx context.Context) (time.Duration, error) {
	return v.timed(ctx, func() error {
		_, err := v.sluice.Run(ctx, "sales", true)
		return err
	})
}

func (v *visit) check(ctx context.Context) (time.Duration, error) {
	return v.timed(ctx, func() error {
		found, err := v.sluice.Check(ctx, "orders")
		if err == nil && !found.OK {
			err = fmt.Errorf("wrong result: %+v", found)
		}
		return err
	})
}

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
	return v.timed(ctx, func() error {
		_, err := v.sluice.SetCell(ctx, client.CellAddress{Dataset: "orders", Row: v.orders.rows * int64(v.edits) / int64(v.runs+1), Column: "quantity"}, new("99"))
		return err
	})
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
	return v.timed(ctx, func() error {
		changed, err := v.sluice.ChangeColumns(ctx, "orders", wire.ColumnChanges{Retype: map[string]string{"ordered_at": "text"}, Force: true})
		if err == nil && len(changed.KeptType) > 0 {
			err = fmt.Errorf("wrong result: %v", changed.KeptType)
		}
		return err
	})
}

// changeFirst acts on the batch that has nearly all rows.
func (v *visit) changeFirst(ctx context.Context, action string) (time.Duration, error) {
	took, err := v.timed(ctx, func() error {
		_, err := v.sluice.ChangeBatches(ctx, "orders", action, []int64{1})
		return err
	})
	return took, errors.Join(err, v.verify(ctx, "by_region"))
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
