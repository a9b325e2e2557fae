package pipeline

import (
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
	plan    *plan
	inputs  versions
	version int64 // of the view
}

// run is one attempt to bring a view to new versions of its inputs.
type run struct {
	flow
	view  *table.Table
	base  *table.State
	plan  *plan
	cache *cache // may be nil or out of date; afterwards it stands at the new versions
	stats table.Run
}

// execute returns the entry to commit. A reason, if given, forces a rebuild.
func (r *run) execute(reason string) (e *table.Entry, err error) {
	defer worker.Recover(&err)
	started := time.Now()
	r.rowsRead = &r.stats.RowsRead
	if reason == "" {
		if reason, err = r.prepare(); err != nil {
			return nil, err
		}
	}
	if reason == "" {
		if e, err = r.update(); errors.Is(err, table.ErrTooManyRemoved) {
			reason = "too many of its rows changed"
		} else if errors.Is(err, table.ErrMissingRows) {
			reason = "its files lacked rows that it had to remove"
		}
	}
	if reason != "" {
		r.stats.Full, r.stats.Reason = true, reason
		e, err = r.rebuild()
	}
	if err != nil {
		return nil, err
	}
	r.stats.RowsWritten, r.stats.Seconds = table.CountRows(e.Add), time.Since(started).Seconds()
	return e, nil
}

// prepare finds the inputs' changes, or the reason why a rebuild is needed or cheaper.
func (r *run) prepare() (reason string, err error) {
	if r.base.View.Plan != r.plan.digest {
		return "the columns of its inputs changed", nil
	}
	r.from, r.changes = versions{}, map[string]table.Changes{}
	for name, in := range r.to {
		consumed := r.base.View.Inputs[in.ID]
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
	if r.cache != nil && r.cache.version == r.base.Version && r.cache.plan == r.plan {
		r.from = r.cache.inputs
		return "", nil
	}
	for name, in := range r.to {
		old, err := in.At(r.ctx, r.base.View.Inputs[in.ID])
		if err != nil {
			return "", err
		}
		r.from[name] = pinned{in.Table, old}
	}
	r.cache = &cache{instance: r.plan.instantiate(), plan: r.plan}
	return "", stream{flow: r.fromNothing(r.from), instance: r.cache.instance}.change(nil)
}

func (r *run) update() (*table.Entry, error) {
	u := r.view.NewUpdate(r.ctx, r.base)
	if err := (stream{flow: &r.flow, instance: r.cache.instance}).change(u.Write); err != nil {
		u.Discard()
		return nil, err
	}
	return u.Finish(r.ctx)
}

func (r *run) rebuild() (*table.Entry, error) {
	r.cache = &cache{instance: r.plan.instantiate(), plan: r.plan}
	w := r.view.NewWriter(r.ctx, r.plan.Layout)
	err := stream{flow: r.fromNothing(r.to), instance: r.cache.instance}.change(func(f column.Frame, _ bool) error { return w.Write(f) })
	if err != nil {
		w.Discard()
		return nil, err
	}
	files, err := w.Finish()
	if err != nil {
		return nil, err
	}
	return r.view.Replace(r.ctx, r.base, r.plan.Layout, files)
}
