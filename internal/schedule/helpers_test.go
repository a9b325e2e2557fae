package schedule

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"sluice/config"
	"sluice/internal/store"
	"sluice/internal/store/storetest"
)

const folder = "jobs/a/"

// world is a store, the processes around it, and the runs of their job. Its clock starts at
// midnight UTC on 1 January 2000.
type world struct {
	*testing.T
	memory storetest.Memory
	log    *zap.Logger
	logged *observer.ObservedLogs
	work   func(ctx context.Context, nth int) error // nil succeeds at once

	mu     sync.Mutex
	starts []time.Time
	busy   atomic.Bool
}

func simulate(t *testing.T, name string, test func(w *world)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			core, logged := observer.New(zap.DebugLevel)
			test(&world{T: t, log: zap.New(core), logged: logged})
		})
	})
}

// process is a scheduler whose link to the store can be made to fail.
type process struct {
	*Scheduler
	store.Store
	calls atomic.Int64
	// fault is asked before each call, such as "create", and after, as "create done".
	fault atomic.Pointer[func(op string) error]
}

func (p *process) setFault(fault func(op string) error) { p.fault.Store(&fault) }
func (p *process) cutOff()                              { p.setFault(func(string) error { return store.ErrUnavailable }) }
func (p *process) reconnect()                           { p.setFault(func(string) error { return nil }) }

func (p *process) call(op string, do func() error) error {
	p.calls.Add(1)
	if err := (*p.fault.Load())(op); err != nil {
		return err
	}
	if err := do(); err != nil {
		return err
	}
	return (*p.fault.Load())(op + " done")
}

func (p *process) Create(ctx context.Context, key string, data []byte) error {
	return p.call("create", func() error { return p.Store.Create(ctx, key, data) })
}

func (p *process) Delete(ctx context.Context, key string) error {
	return p.call("delete", func() error { return p.Store.Delete(ctx, key) })
}

func (p *process) Get(ctx context.Context, key string) (data []byte, err error) {
	err = p.call("get", func() error { data, err = p.Store.Get(ctx, key); return err })
	return data, err
}

func (p *process) List(ctx context.Context, prefix string) (keys []string, err error) {
	err = p.call("list", func() error { keys, err = p.Store.List(ctx, prefix); return err })
	return keys, err
}

func (w *world) start(jobs ...Job) *process {
	p := &process{Store: &w.memory}
	p.reconnect()
	p.Scheduler = Start(w.Context(), p, Process{}, w.log)
	w.Cleanup(p.Stop)
	p.set(jobs...)
	return p
}

func (p *process) set(jobs ...Job) {
	p.Set(jobs)
	synctest.Wait()
}

func (w *world) job(spec string) Job {
	return Job{Folder: folder, Schedule: config.Schedule{Spec: config.Text{Value: spec}}, Run: w.run}
}

func paused(job Job) Job {
	job.Schedule.Paused = true
	return job
}

func (w *world) run(ctx context.Context) error {
	if w.busy.Swap(true) {
		w.Errorf("runs overlap at %v", time.Now().UTC())
	}
	defer w.busy.Store(false)
	w.mu.Lock()
	w.starts = append(w.starts, time.Now().UTC())
	nth := len(w.starts)
	w.mu.Unlock()
	if w.work == nil {
		return nil
	}
	return w.work(ctx, nth)
}

// firstTakes is work that is slow the first time.
func firstTakes(d time.Duration) func(context.Context, int) error {
	return func(ctx context.Context, nth int) error {
		if nth > 1 {
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(d):
			return nil
		}
	}
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// runs gives the times of day, in UTC, at which runs started.
func (w *world) runs() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	var times []string
	for _, start := range w.starts {
		times = append(times, strings.TrimSuffix(start.Format(time.TimeOnly), ":00"))
	}
	return times
}

func (w *world) expect(want string) {
	w.Helper()
	if got := strings.Join(w.runs(), " "); got != want {
		w.Errorf("ran at %q, want %q", got, want)
	}
}

func (w *world) status(p *process) Status {
	w.Helper()
	status, err := p.Status(w.Context(), folder)
	if err != nil {
		w.Fatal(err)
	}
	return status
}
