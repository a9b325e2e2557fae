package pipeline

import (
	"context"
	"errors"
	"fmt"

	"sluice/config"
	"sluice/internal/column"
	"sluice/internal/table"
	"sluice/internal/wire"
)

// ErrNotBuilt says that a view has no rows from its present definition.
var ErrNotBuilt = errors.New("the view has not run since it was defined; see its status")

// ErrBehind says that a view cannot be compared with a rebuild.
var ErrBehind = errors.New("the view has been stopped for so long that the versions it was made from are no longer kept; run it first")

// lastRun returns a view's table as it stands, and the versions that it was made from.
func (e *Engine) lastRun(ctx context.Context, s *setup, v *view) (own pinned, inputs versions, err error) {
	if own.Table, err = e.tables.Get(ctx, v.id); err != nil {
		return own, nil, err
	}
	if own.State = own.Head(); !v.made(own.State) {
		return own, nil, ErrNotBuilt
	}
	if inputs, _, err = e.pin(ctx, s, v, versions{}); err != nil {
		return own, nil, err
	}
	for name, in := range inputs {
		if in.SameSince(own.View.Inputs[in.ID]) {
			continue
		}
		if inputs[name], err = in.at(ctx, own.View.Inputs[in.ID]); err != nil {
			return own, nil, err
		}
	}
	return own, inputs, nil
}

// Verify rebuilds a view from the versions that it was last made from, and emits each row that
// only the view has, as removed, and each that only the rebuild has. It returns what it compared.
func (e *Engine) Verify(ctx context.Context, name string, emit func(columns column.Schema, f column.Frame, extra bool)) (_ *table.State, err error) {
	defer func() {
		if errors.Is(err, table.ErrTooOld) {
			err = ErrBehind
		}
	}()
	s := e.setup.Load()
	v := s.views[name]
	release, err := e.hold(ctx, s, v)
	if err != nil {
		return nil, err
	}
	defer release()
	own, inputs, err := e.lastRun(ctx, s, v)
	if err != nil {
		return nil, err
	}
	p, err := v.plan(inputs.layouts())
	if err != nil {
		return nil, err
	}
	r := newRun(ctx, p, inputs, e.pool)
	defer r.dropCache()
	return own.State, r.attempt(func() error {
		files, err := r.build(own.Table)
		if err != nil {
			return err
		}
		defer own.Discard(ctx, files)
		return own.Diff(ctx, p.Layout, own.Files, files, func(f column.Frame, extra bool) error {
			emit(p.Columns, f, extra)
			return nil
		})
	})
}

// Explain says what each step did in a view's latest run.
func (e *Engine) Explain(ctx context.Context, name string) (*table.State, []wire.StepRun, error) {
	s := e.setup.Load()
	var head *table.State
	steps := []wire.StepRun{}
	for _, v := range s.owned[name] {
		own, inputs, err := e.lastRun(ctx, s, v)
		if v.send == nil {
			head = own.State
		}
		if errors.Is(err, ErrNotBuilt) {
			continue
		}
		if errors.Is(err, table.ErrTooOld) {
			inputs, _, err = e.pin(ctx, s, v, versions{}) // only their columns matter
		}
		if err != nil {
			return nil, nil, err
		}
		if v.send != nil {
			steps = append(steps, v.explainSend(own.View.Run))
			continue
		}
		p, err := v.plan(inputs.layouts())
		if err != nil {
			return nil, nil, err
		}
		steps = explainSteps(p, own.View.Run)
	}
	return head, steps, nil
}

func explainSteps(p *plan, run table.Run) (steps []wire.StepRun) {
	costs := map[string]string{writeLabel: "added rows go to new files, and the files that held removed rows are rewritten"}
	for _, s := range p.all() {
		switch {
		case costs[s.label] != "":
		case s.logic != nil:
			costs[s.label] = s.logic.cost()
		case run.Cold:
			costs[s.label] = "it reads the rows that changed, and first any old rows that steps had to remember again"
		default:
			costs[s.label] = "it reads the rows that changed"
		}
	}
	for _, r := range run.Steps {
		step := wire.StepRun{
			Step: r.Step, Mode: "incremental", Reason: costs[r.Step],
			RowsRead: r.RowsRead, RowsWritten: r.RowsWritten, Seconds: float64(r.Micros) / 1e6,
		}
		switch {
		case run.Full && r.Scan != "":
			step.Mode, step.Reason = "full", run.Reason+"; "+r.Scan
		case run.Full:
			step.Mode, step.Reason = "full", run.Reason
		case r.Scan != "":
			step.Reason = "it scanned an input for the keys that changed: " + r.Scan
		}
		steps = append(steps, step)
	}
	return steps
}

var sendCosts = map[string]string{
	config.SendReplace: "rows that come at the end are appended; any other change copies the whole output, to keep its order",
	config.SendCombine: "it copies the whole output for each arrival",
	config.SendAddNew:  "it copies the rows that each arrival added",
	config.SendArchive: "rows that come at the end are appended; any other change copies all rows that are not frozen",
}

func (v *view) explainSend(run table.Run) wire.StepRun {
	step := wire.StepRun{
		Step: stepLabel(v.sendAt, v.view.Steps[v.sendAt]), Mode: "incremental",
		Reason:   fmt.Sprintf("it keeps the rows to send as a view of its own, which these figures are for; %s", sendCosts[v.send.Update]),
		RowsRead: run.RowsRead, RowsWritten: run.RowsWritten, Seconds: run.Seconds,
	}
	if run.Full || v.send.Update == config.SendCombine {
		step.Mode = "full"
	}
	return step
}
