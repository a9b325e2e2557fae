package service

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"sluice/config"
	"sluice/internal/bus"
	"sluice/internal/column"
	"sluice/internal/render"
	"sluice/internal/store"
	"sluice/internal/table"
)

var faultStride = flag.Int("fault-stride", 4, "of the calls that only read, and for crashes, fail one in this many")

const faultDefinitions = `
datasets:
  orders: {webhook: {}, retention: {where: "name = 'old.csv'"}}
  customers: {source: {path: customers.csv}}
views:
  sales:
    from: orders
    steps:
      - join: {with: customers, keys: [customer]}
      - send_to: {dataset: ledger, update: add_new, columns: {id: id}}
      - aggregate: {by: [region], columns: {ids: sum(id)}}`

// The ways in which a call fails.
const (
	before = "before it acts"
	after  = "after it acts"
	crash  = "and all later ones, until a restart"
)

// fault fails the nth call of an operation.
type fault struct {
	op, way string
	nth     int

	mu             sync.Mutex
	calls          map[string]int
	fired, failing bool
}

func (f *fault) intercept(part, op string, call func() error) error {
	f.mu.Lock()
	op = part + " " + op
	f.calls[op]++
	hit, dead := op == f.op && f.calls[op] == f.nth, f.failing
	f.fired, f.failing = f.fired || hit, dead || hit && f.way == crash
	f.mu.Unlock()
	if !hit && !dead {
		return call()
	} else if hit && f.way != before {
		_ = call()
	}
	if part == partStore {
		return store.ErrUnavailable
	}
	return bus.ErrUnavailable
}

func (f *fault) crashed() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.failing
}

// trial is a user who tries each thing again until it is done, and an operator who restarts a server that has crashed.
type trial struct {
	*Service
	ctx      context.Context
	settings config.Settings
	fault    *fault
}

func (r *trial) start() {
	for r.Service = nil; r.Service == nil && r.ctx.Err() == nil; {
		r.fault.mu.Lock()
		r.fault.failing = false
		r.fault.mu.Unlock()
		r.Service, _ = open(r.ctx, r.settings, zap.NewNop(), r.fault.intercept)
	}
}

func (r *trial) insist(do func(context.Context) error) (err error) {
	for r.ctx.Err() == nil {
		ctx, cancel := context.WithCancel(r.ctx)
		go func() {
			for ; ctx.Err() == nil && !r.fault.crashed(); time.Sleep(5 * time.Millisecond) {
			}
			cancel()
		}()
		err = do(ctx)
		if cancel(); r.fault.crashed() {
			r.release()
			r.start()
		}
		if err == nil {
			return nil
		}
	}
	return fmt.Errorf("it never recovered: %w", err)
}

func (r *trial) onOrders(do func(context.Context, *Dataset) error) func(context.Context) error {
	return func(ctx context.Context) error {
		d, err := r.Dataset(ctx, "orders")
		if err == nil {
			err = do(ctx, d)
		}
		return err
	}
}

func (r *trial) post(id int) func(context.Context) error {
	return r.onOrders(func(_ context.Context, d *Dataset) error {
		request := httptest.NewRequest("POST", "/", nil)
		request.Header.Set("Idempotency-Key", fmt.Sprint(id))
		_, err := d.hook.Receive(httptest.NewRecorder(), request, strings.NewReader(fmt.Sprintf(`{"id":%d,"customer":1}`, id)))
		return err
	})
}

func named(d *Dataset, name string) []*table.Batch {
	return d.Head().Batches.Where(func(b *table.Batch) bool { return b.Name == name })
}

// upload looks at the batches first, as the error of one that may have landed says to.
func (r *trial) upload(name string, id int) func(context.Context) error {
	return r.onOrders(func(ctx context.Context, d *Dataset) (err error) {
		if err = d.Sync(ctx); err == nil && len(named(d, name)) == 0 {
			_, err = d.Upload(ctx, name, "", strings.NewReader(fmt.Sprintf("id,customer\n%d,2\n", id)), -1)
		}
		return err
	})
}

func (r *trial) work() error {
	wait := func(ctx context.Context) error { return r.Wait(ctx) }
	for _, step := range []func(context.Context) error{
		func(ctx context.Context) error {
			if _, err := r.Apply(ctx, []byte(faultDefinitions), false); err != nil {
				return err
			}
			customers, err := r.Dataset(ctx, "customers")
			if err == nil {
				_, err = customers.Pull(ctx, false)
			}
			return err
		},
		r.post(1), r.upload("old.csv", 10), r.upload("wrong.csv", 100), r.post(1000), wait,
		r.onOrders(func(ctx context.Context, d *Dataset) error {
			_, err := d.Suspend(ctx, []int64{named(d, "wrong.csv")[0].ID})
			return err
		}),
		r.onOrders(func(ctx context.Context, d *Dataset) error {
			_, err := d.RunRetention(ctx, false)
			return err
		}),
		wait,
	} {
		if err := r.insist(step); err != nil {
			return err
		}
	}
	return nil
}

func (r *trial) judge() error {
	if err := r.Wait(r.ctx); err != nil {
		return err
	}
	for name, want := range map[string]string{
		"orders": "id,customer\n1,1\n1000,1\n", "customers": "customer,region\n1,north\n2,south\n", "sales": "region,ids\nnorth,1001\n", "ledger": "id\n1\n10\n100\n1000\n",
	} {
		t := must(r.Table(r.ctx, name))
		var got strings.Builder
		if err := render.File(r.ctx, &got, render.Rows{Table: t.Table, Layout: t.Head().Layout, Files: t.Head().Files}, "csv", name); err != nil || got.String() != want {
			return fmt.Errorf("%s has %q (%w)", name, &got, err)
		}
	}
	differs := false
	_, err := r.Verify(r.ctx, must(r.Table(r.ctx, "sales")), func(column.Schema, column.Frame, bool) { differs = true })
	if found := must(r.Check(r.ctx, nil)); err != nil || differs || !found.OK {
		return fmt.Errorf("verify: %w; differs: %v; check: %+v", err, differs, found)
	}
	return nil
}

// try returns the calls that were made.
func (f *fault) try(ctx context.Context, dir, files string) (map[string]int, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	f.calls = map[string]int{}
	r := &trial{ctx: ctx, fault: f, settings: config.Settings{
		Data: must(os.MkdirTemp(dir, "")), Files: files, Memory: 1 << 28, Grace: config.DefaultGrace, KeepChanges: config.DefaultKeepChanges,
	}}
	defer os.RemoveAll(r.settings.Data)
	r.start()
	defer func() { r.release() }()
	err := r.work()
	f.mu.Lock()
	f.op = ""
	calls := maps.Clone(f.calls)
	f.mu.Unlock()
	if err == nil {
		err = r.insist(func(context.Context) error { return nil }) // it may only just have crashed
	}
	if err == nil {
		err = r.judge()
	}
	return calls, err
}

func TestEachCallFailsInTurn(t *testing.T) {
	dir, files := t.TempDir(), t.TempDir()
	must(0, os.WriteFile(filepath.Join(files, "customers.csv"), []byte("customer,region\n1,north\n2,south\n"), 0o600))
	calls := must(new(fault).try(t.Context(), dir, files))
	t.Log("calls:", calls)
	var trials errgroup.Group
	trials.SetLimit(8)
	var faults []*fault
	for _, op := range slices.Sorted(maps.Keys(calls)) {
		writes := slices.ContainsFunc([]string{"put", "create", "delete", "publish", "purge", "announce"}, func(verb string) bool { return strings.HasSuffix(op, verb) })
		for nth := 1; nth <= calls[op]; nth++ {
			// For a read, before and after are the same.
			sampled := nth%*faultStride == 0
			for way, wanted := range map[string]bool{before: writes || sampled, after: writes, crash: writes && sampled} {
				if wanted {
					faults = append(faults, &fault{op: op, way: way, nth: nth})
				}
			}
		}
	}
	for _, f := range faults {
		name := fmt.Sprintf("%s number %d fails %s", f.op, f.nth, f.way)
		trials.Go(func() error {
			if _, err := f.try(t.Context(), dir, files); err != nil {
				t.Errorf("%s: %v", name, err)
			}
			return nil
		})
	}
	_ = trials.Wait()
	// Calls overlap, so a run may have a few less than the first.
	fired := len(slices.DeleteFunc(slices.Clone(faults), func(f *fault) bool { return !f.fired }))
	if t.Logf("%d of %d faults came about", fired, len(faults)); fired < len(faults)*2/3 {
		t.Error("that is too few")
	}
}
