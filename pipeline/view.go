package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"

	"go.uber.org/atomic"

	"sluice/internal/store"
	"sluice/internal/table"
)

// The statuses of a table.
const (
	Ready   = "ready"
	Running = "running"
	Waiting = "waiting"
	Paused  = "paused"
	Failed  = "failed"
)

// view runs one definition of a node. An edit makes a new one.
type view struct {
	*node
	id         string
	definition string // the node's digest
	catalog    int64
	since      map[string]int64 // see catalog.Send
	pool       *pool

	// stopped is why the view is not following its inputs, or nil.
	stopped atomic.Pointer[stop]
	// due lets it run once though it is paused or stopped, and full makes that run a rebuild.
	due, full atomic.Bool
	// edited has it built, even if it does not follow its inputs, unless another process has done that.
	edited atomic.Bool
	// retrying is why the process that runs it, if that is another, has to try again.
	retrying atomic.String
	// unsent is why a send_to step's dataset lacks its rows, or "".
	unsent atomic.String

	// These belong to the view's team.
	bound   *plan
	layouts map[string]table.Layout
	sent    int64 // versions up to this one have nothing more to send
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

func (in versions) layouts() map[string]table.Layout {
	layouts := map[string]table.Layout{}
	for name, t := range in {
		layouts[name] = t.Layout
	}
	return layouts
}

// roots returns the version of each dataset behind the inputs, unless two of them disagree.
func (in versions) roots() (map[string]int64, bool) {
	roots := map[string]int64{}
	for _, t := range in {
		own := map[string]int64{t.ID: max(t.Changed, t.LaidOut)}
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

// lacking returns the first of the named inputs that has no columns, or "".
func (in versions) lacking(names []string) string {
	for _, name := range names {
		if len(in[name].Columns) == 0 {
			return name
		}
	}
	return ""
}

// made reports whether s was made by this definition.
func (v *view) made(s *table.State) bool { return s.View != nil && s.View.Definition == v.definition }

// current reports whether s was made by this definition from these input versions.
func (v *view) current(s *table.State, inputs versions) bool {
	return v.made(s) && maps.Equal(s.View.Inputs, inputs.numbers())
}

// unaffected reports whether s was made by this definition from the rows that the inputs still have.
func (v *view) unaffected(s *table.State, inputs versions) bool {
	if !v.made(s) {
		return false
	}
	for _, in := range inputs {
		if !in.SameSince(s.View.Inputs[in.ID]) {
			return false
		}
	}
	return true
}

// stoppedAt reports whether the view has tried these input versions and stopped.
func (v *view) stoppedAt(inputs versions) bool {
	s := v.stopped.Load()
	return s != nil && maps.Equal(s.inputs, inputs.numbers())
}

// retryable reports whether another try may fix an error, with the same inputs.
func retryable(ctx context.Context, err error) bool {
	return ctx.Err() != nil || errors.Is(err, store.ErrUnavailable) || errors.Is(err, table.ErrConflict) ||
		errors.Is(err, table.ErrTooOld) || errors.Is(err, table.ErrSwept)
}

// advance brings the view to the given inputs, or stops it. It returns only retryable errors.
func (v *view) advance(ctx context.Context, t *table.Table, inputs versions, cause table.Cause) error {
	t.Writing.Lock()
	defer t.Writing.Unlock()
	base := t.Head()
	if v.current(base, inputs) && !v.full.Load() {
		v.stopped.Store(nil)
		return nil
	}
	if base.View != nil && base.View.Catalog > v.catalog && !v.made(base) {
		return nil // another process has a newer definition, which this one will soon read
	}
	for _, in := range inputs {
		if base.View != nil && base.View.Inputs[in.ID] > in.Version {
			if head, err := in.Refresh(ctx); err != nil || head.Version > in.Version || in.Damage() != nil {
				return cmp.Or(err, table.ErrConflict)
			}
			v.full.Store(true) // the input has been restored from an older copy
		}
	}
	halt := func(status, reason string) error {
		v.stopped.Store(&stop{status, reason, inputs.numbers()})
		return nil
	}
	if name := inputs.lacking(v.inputs); name != "" {
		return halt(Waiting, name+" has no columns yet")
	}
	roots, agree := inputs.roots()
	if !agree {
		return halt(Waiting, "its inputs stand at different versions of a dataset, because a view above it has stopped")
	}
	commit := v.commit
	if v.unaffected(base, inputs) && !v.full.Load() {
		commit = v.carryOver
	}
	err := commit(ctx, t, base, inputs, &table.ViewEntry{Roots: roots, Cause: cause})
	if err != nil && !retryable(ctx, err) {
		return halt(Failed, err.Error())
	}
	if err == nil {
		v.stopped.Store(nil)
		v.full.Store(false)
	}
	return err
}

// carryOver moves an unaffected view on to newer versions, since the files of the old ones will go.
func (v *view) carryOver(ctx context.Context, t *table.Table, base *table.State, inputs versions, made *table.ViewEntry) error {
	same := *base.View
	same.Inputs, same.Roots, same.Cause = inputs.numbers(), made.Roots, made.Cause
	e := &table.Entry{Action: table.ActionUpkeep, View: &same}
	err := t.Commit(ctx, base, e)
	if c := v.pool.take(v); c != nil {
		if err == nil && c.version == base.Ran {
			c.inputs, c.version = inputs, e.Version
		}
		v.pool.park(c)
	}
	return err
}

func (v *view) commit(ctx context.Context, t *table.Table, base *table.State, inputs versions, made *table.ViewEntry) (err error) {
	if layouts := inputs.layouts(); v.bound == nil || !maps.EqualFunc(layouts, v.layouts, table.Layout.Equal) {
		v.layouts = layouts
		if v.bound, err = v.plan(layouts); err != nil {
			return err
		}
	}
	var reason string
	switch {
	case base.View == nil:
		reason = "it is the first run"
	case !v.made(base):
		reason = "it was edited"
	case v.full.Load():
		reason = "a full run was asked for"
	}
	limited, cancel := context.WithTimeout(ctx, v.view.RunLimit())
	defer cancel()
	r := newRun(limited, v.bound, inputs, v.pool)
	r.cache = v.pool.take(v)
	defer r.dropCache()
	e, err := r.execute(t, base, reason)
	if err != nil {
		if limited.Err() != nil && ctx.Err() == nil {
			return fmt.Errorf("time limit reached: the run took more than %v; raise the view's time_limit", v.view.RunLimit())
		}
		return err
	}
	made.Catalog, made.Definition, made.Plan, made.Inputs = v.catalog, v.definition, v.bound.digest, inputs.numbers()
	made.Run, made.Warnings = r.stats, r.cache.warnings()
	if e.Action, e.View = table.ActionRun, made; r.stats.Full {
		e.Note = "rebuilt, because " + r.stats.Reason
	} else if !e.Change.Empty() {
		e.Note = "updated"
	}
	if err := t.Commit(ctx, base, e); err != nil {
		return err
	}
	r.cache.view, r.cache.inputs, r.cache.version = v, inputs, e.Version
	v.pool.park(r.cache)
	r.cache = nil
	return nil
}
