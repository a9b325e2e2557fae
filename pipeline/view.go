package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"sync/atomic"

	"sluice/config"
	"sluice/internal/store"
	"sluice/internal/table"
)

// The statuses of a table.
const (
	Ready   = "ready"
	Running = "running"
	Waiting = "waiting"
	Failed  = "failed"
)

// view is one definition of a view. An edit makes a new one.
type view struct {
	name       string
	id         string
	definition config.View
	digest     string // of the definition
	catalog    int64
	// stopped is why the view is not following its inputs, or nil.
	stopped atomic.Pointer[stop]

	// These belong to the view's team.
	plan    *plan
	planned map[string]table.Layout
	cache   *cache
}

// stop is a reason that lasts until an input has a new version.
type stop struct {
	status, reason string
	inputs         map[string]int64
}

func (in versions) numbers() map[string]int64 {
	numbers := map[string]int64{}
	for _, t := range in {
		numbers[t.ID] = t.Version
	}
	return numbers
}

// roots returns the version of each dataset behind the inputs, unless two of them disagree.
func (in versions) roots() (map[string]int64, bool) {
	roots := map[string]int64{}
	for _, t := range in {
		own := map[string]int64{t.ID: t.Version}
		if t.View != nil {
			own = t.View.Roots
		}
		for id, version := range own {
			if seen, ok := roots[id]; ok && seen != version {
				return nil, false
			}
			roots[id] = version
		}
	}
	return roots, true
}

// current reports whether s was made by this definition from these input versions.
func (v *view) current(s *table.State, inputs map[string]int64) bool {
	return s.View != nil && s.View.Definition == v.digest && maps.Equal(s.View.Inputs, inputs)
}

// advance brings the view to the given inputs, or stops it. It returns only errors that another
// try may fix.
func (v *view) advance(ctx context.Context, t *table.Table, inputs versions) error {
	base, numbers := t.Head(), inputs.numbers()
	if v.current(base, numbers) {
		v.stopped.Store(nil)
		return nil
	}
	if s := v.stopped.Load(); s != nil && maps.Equal(s.inputs, numbers) {
		return nil
	}
	if base.View != nil && base.View.Catalog > v.catalog && base.View.Definition != v.digest {
		return nil // another process has a newer definition, which this one will soon read
	}
	for _, in := range inputs {
		if base.View != nil && base.View.Inputs[in.ID] > in.Version {
			_, err := in.Refresh(ctx)
			return cmp.Or(err, table.ErrConflict)
		}
	}
	halt := func(status, reason string) error {
		v.stopped.Store(&stop{status, reason, numbers})
		return nil
	}
	for _, name := range v.definition.Inputs() {
		if len(inputs[name.Value].Columns) == 0 {
			return halt(Waiting, fmt.Sprintf("%s has no columns yet", name.Value))
		}
	}
	roots, agree := inputs.roots()
	if !agree {
		return halt(Waiting, "its inputs stand at different versions of a dataset, because a view above it has stopped")
	}
	err := v.commit(ctx, t, base, inputs, roots)
	if err == nil {
		v.stopped.Store(nil)
	}
	if err == nil || ctx.Err() != nil || errors.Is(err, store.ErrUnavailable) || errors.Is(err, table.ErrConflict) {
		return err
	}
	return halt(Failed, err.Error())
}

func (v *view) commit(ctx context.Context, t *table.Table, base *table.State, inputs versions, roots map[string]int64) error {
	warm := v.cache
	v.cache = nil
	if err := v.bind(inputs); err != nil {
		return err
	}
	reason := ""
	if base.View == nil {
		reason = "it is the first run"
	} else if base.View.Definition != v.digest {
		reason = "it was edited"
	}
	r := &run{flow: flow{ctx: ctx, to: inputs}, view: t, base: base, plan: v.plan, cache: warm}
	e, err := r.execute(reason)
	if err != nil {
		return err
	}
	e.Action = "run"
	e.View = &table.ViewEntry{
		Catalog: v.catalog, Definition: v.digest, Plan: v.plan.digest, Inputs: inputs.numbers(), Roots: roots, Run: r.stats,
	}
	if err := t.Commit(ctx, base, e); err != nil {
		return err
	}
	v.cache, r.cache.inputs, r.cache.version = r.cache, inputs, e.Version
	return nil
}

// bind plans the view again if an input's columns have changed.
func (v *view) bind(inputs versions) (err error) {
	layouts := map[string]table.Layout{}
	for name, in := range inputs {
		layouts[name] = in.Layout
	}
	if v.plan == nil || !maps.EqualFunc(layouts, v.planned, table.Layout.Equal) {
		v.planned = layouts
		v.plan, err = newPlan(v.definition, layouts)
	}
	return err
}
