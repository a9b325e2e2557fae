package pipeline

import (
	"context"
	"errors"
	"fmt"
	"time"

	"sluice/internal/column"
	"sluice/internal/table"
	"sluice/internal/worker"
)

// maxRemovedRows is the most that an incremental run takes out of one input.
const maxRemovedRows = 1 << 20

// cache is what a view remembers between runs. It can always be worked out again from the tables.
type cache struct {
	*instance
	memory  *lease
	view    *view
	plan    *plan
	inputs  versions
	version int64 // of the view's latest run
}

// run is one attempt to work out a plan for some versions of its inputs.
type run struct {
	flow
	plan  *plan
	pool  *pool
	cache *cache // may be nil or out of date; afterwards it stands at the new versions
	stats table.Run
}

func newRun(ctx context.Context, p *plan, inputs versions, memory *pool) *run {
	return &run{ctx: ctx, to: inputs, meter: newMeter(), plan: p, pool: memory}
}

// dropCache gives back the cache's memory.
func (r *run) dropCache() {
	if r.cache != nil {
		r.cache.memory.release()
		r.cache = nil
	}
}

// startCache makes a cache that has seen no rows.
func (r *run) startCache() {
	r.dropCache()
	r.cache = &cache{instance: r.plan.instantiate(), memory: r.pool.lease(), plan: r.plan}
}

// through takes the cache through a flow.
func (r *run) through(f *flow, out emitter) error {
	f.memory = r.cache.memory
	return stream{flow: f, instance: r.cache.instance, reader: writeLabel}.change(out)
}

// attempt calls try, and again for as long as it finds that a step must spill.
func (r *run) attempt(try func() error) (err error) {
	defer worker.Recover(&err)
	for err = try(); errors.Is(err, errReplan); err = try() {
		r.dropCache()
	}
	return err
}

// execute returns the entry that takes a view from base to the new versions. A reason, if given,
// forces a rebuild.
func (r *run) execute(view *table.Table, base *table.State, reason string) (e *table.Entry, err error) {
	started := time.Now()
	err = r.attempt(func() (err error) {
		if reason == "" {
			if reason, err = r.prepare(base); err == nil && reason == "" {
				e, err = r.update(view, base)
			}
			switch _, unread := errors.AsType[*table.FileError](err); {
			case unread && !retryable(r.ctx, err):
				reason = "a file is missing or damaged"
			case errors.Is(err, table.ErrTooOld):
				reason = "the versions of its inputs that it stood at are no longer kept"
			case errors.Is(err, table.ErrTooManyRemoved):
				reason = "too many of its rows changed"
			case errors.Is(err, table.ErrMissingRows):
				reason = "its files lacked rows that it had to remove"
			case err != nil || reason == "":
				return err
			}
		}
		files, err := r.build(view)
		if err != nil {
			return err
		}
		if e, err = view.Replace(r.ctx, base, r.plan.Layout, files); err != nil {
			view.Discard(r.ctx, files)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	r.stats.Full, r.stats.Reason, r.stats.RowsWritten = reason != "", reason, table.CountRows(e.Add)
	r.meter.of(writeLabel).RowsWritten = r.stats.RowsWritten
	r.stats.Steps, r.stats.RowsRead = r.meter.report(r.plan)
	r.stats.Seconds = time.Since(started).Seconds()
	return e, nil
}

// prepare finds the inputs' changes and a cache to apply them to, or the reason why a rebuild is
// needed or cheaper.
func (r *run) prepare(base *table.State) (reason string, err error) {
	if base.View.Plan != r.plan.digest {
		return "the columns of its inputs changed", nil
	}
	r.from, r.changes = versions{}, map[string]table.Changes{}
	for name, in := range r.to {
		consumed := base.View.Inputs[in.ID]
		if in.Reshaped > consumed {
			return fmt.Sprintf("the columns of %s changed", name), nil
		}
		if r.changes[name], err = in.Changes(r.ctx, consumed, in.Version); err != nil {
			return "", err
		}
		if removed, _ := r.changes[name].Count(); removed > maxRemovedRows || removed > max(in.Rows, frameRows) {
			return fmt.Sprintf("too many rows of %s were removed", name), nil
		}
	}
	if r.cache != nil && r.cache.version == base.Ran && r.cache.plan == r.plan {
		r.from = r.cache.inputs
		return "", nil
	}
	for name, in := range r.to {
		r.from[name], err = in.at(r.ctx, base.View.Inputs[in.ID])
		if err != nil {
			return "", err
		}
	}
	r.startCache()
	warming := r.fromNothing(r.from)
	warming.replay, r.stats.Cold = true, true
	return "", r.through(warming, nil)
}

func (r *run) update(view *table.Table, base *table.State) (*table.Entry, error) {
	u := view.NewUpdate(r.ctx, base)
	if err := r.through(&r.flow, u.Write); err != nil {
		u.Discard()
		return nil, err
	}
	u.InPlace = r.revised
	return u.Finish(r.ctx)
}

// rows emits all of the plan's rows, in no order.
func (r *run) rows(out func(column.Frame) error) error {
	r.startCache()
	return r.through(r.fromNothing(r.to), func(f column.Frame, _ bool) error { return out(f) })
}

// build writes all of the plan's rows as files of a view.
func (r *run) build(view *table.Table) ([]*table.File, error) {
	w := view.NewWriter(r.ctx, r.plan.Layout)
	if err := r.rows(w.Write); err != nil {
		w.Discard()
		return nil, err
	}
	return w.Finish()
}
