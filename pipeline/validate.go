package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"sluice/config"
	"sluice/internal/catalog"
	"sluice/internal/dataset"
	"sluice/internal/expr"
	"sluice/internal/table"
)

// forecast works out the columns that tables will have under some definitions, without running anything.
type forecast struct {
	tables  *table.Tables
	catalog *catalog.Snapshot
	known   map[string]forecastResult
	// clashes counts, for each view, the names that both sides of its joins have.
	clashes map[string]int
}

type forecastResult struct {
	layout table.Layout
	err    error
}

func newForecast(tables *table.Tables, c *catalog.Snapshot) *forecast {
	return &forecast{tables, c, map[string]forecastResult{}, map[string]int{}}
}

// layout returns no columns for a view with an input that has none, and a *config.Error for one
// that does not fit its inputs.
func (f *forecast) layout(ctx context.Context, name string) (table.Layout, error) {
	r, ok := f.known[name]
	if ok {
		return r.layout, r.err
	}
	if f.catalog.Kind(name) == catalog.KindView {
		r.layout, r.err = f.planned(ctx, nodesOf(name, f.catalog.Definitions.Views)[0])
	} else {
		var t *table.Table
		if t, r.err = f.tables.Get(ctx, f.catalog.Tables[name].ID); r.err == nil {
			r.layout = dataset.Declare(t.Head().Layout, f.catalog.Definitions.Datasets[name])
		}
	}
	f.known[name] = r
	return r.layout, r.err
}

func (f *forecast) planned(ctx context.Context, n *node) (table.Layout, error) {
	layouts := map[string]table.Layout{}
	for _, name := range n.inputs {
		layout, err := f.layout(ctx, name)
		if _, misfit := errors.AsType[*config.Error](err); misfit {
			err = nil // it is reported where it arises
		}
		if layouts[name] = layout; len(layout.Columns) == 0 {
			return table.Layout{}, err
		}
	}
	p, err := n.plan(layouts)
	if err != nil {
		return table.Layout{}, err
	}
	for _, s := range p.all() {
		if j, ok := s.logic.(*join); ok && n.send == nil {
			f.clashes[n.name] += j.clashes
		}
	}
	return p.Layout, nil
}

// misfit returns why a view or one of its send_to steps cannot be planned, or nil.
func (f *forecast) misfit(ctx context.Context, name string) (*config.Error, error) {
	layout, err := f.layout(ctx, name)
	for _, n := range nodesOf(name, f.catalog.Definitions.Views)[1:] {
		if err == nil && len(layout.Columns) > 0 {
			_, err = f.planned(ctx, n)
		}
	}
	if misfit, ok := errors.AsType[*config.Error](err); ok {
		return misfit, nil
	}
	return nil, err
}

// Validate refuses views that could not run, as far as that can be known now. A view that had
// stopped fitting its inputs before, and is not being changed, does not stand in the way.
func (e *Engine) Validate(ctx context.Context, p *catalog.Proposal) (warnings []string, err error) {
	g, err := checkWithoutColumns(p.After)
	if err != nil {
		return nil, err
	}
	var problems config.Errors
	before, after := newForecast(e.tables, p.Before), newForecast(e.tables, p.After)
	for _, n := range g {
		if n.send != nil {
			continue
		}
		misfit, err := after.misfit(ctx, n.name)
		if err != nil {
			return nil, err
		}
		if misfit == nil {
			continue
		}
		if !p.Changed(catalog.KindView, n.name) {
			if was, _ := before.misfit(ctx, n.name); was != nil {
				warnings = append(warnings, fmt.Sprintf("view %q cannot run: %s", n.name, misfit.Message))
				continue
			}
		}
		problems = append(problems, config.Errorf(misfit.Line, "view %q: %s", n.name, misfit.Message))
	}
	if problems != nil {
		return nil, problems
	}
	notes, err := e.registerSends(ctx, g, p)
	return append(warnings, notes...), err
}

// registerSends gives each send_to step its table, and the versions after which arrivals count.
func (e *Engine) registerSends(ctx context.Context, g graph, p *catalog.Proposal) (warnings []string, _ error) {
	p.After.Sends = map[string]catalog.Send{}
	for _, n := range g {
		if n.send == nil {
			continue
		}
		was := p.Before.Sends[n.name]
		send := catalog.Send{ID: cmp.Or(was.ID, catalog.NewID(n.owner+"-send")), Since: map[string]int64{}}
		for i, name := range n.inputs {
			t, err := e.tables.Get(ctx, p.After.Tables[name].ID)
			if err != nil {
				return nil, err
			}
			if i == 0 && was.ID == "" && t.Head().Rows > 0 && n.appends() {
				warnings = append(warnings, fmt.Sprintf("view %q: %s is new, so it starts by appending its present output to %s",
					n.owner, stepLabel(n.sendAt, n.view.Steps[n.sendAt]), n.send.Dataset.Value))
			}
			if since, ok := was.Since[t.ID]; ok && n.inline != nil {
				send.Since[t.ID] = since
			} else if n.inline != nil {
				send.Since[t.ID] = t.Head().Version
			}
		}
		p.After.Sends[n.name] = send
	}
	return warnings, nil
}

func checkWithoutColumns(c *catalog.Snapshot) (graph, error) {
	var problems config.Errors
	for _, name := range slices.Sorted(maps.Keys(c.Definitions.Views)) {
		view := c.Definitions.Views[name]
		refuse := func(line int, format string, args ...any) {
			problems = append(problems, config.Errorf(line, "view %q: %s", name, fmt.Sprintf(format, args...)))
		}
		for _, in := range view.Inputs() {
			if c.Kind(in.Value) == "" {
				refuse(in.Line, "unknown table %q%s", in.Value, config.Hint(in.Value, c.Names()))
			}
		}
		for i, s := range view.Steps {
			for _, source := range s.Expressions() {
				if err := expr.Check(source.Value); err != nil {
					refuse(source.Line, "%s: %v", stepLabel(i, s), err)
				}
			}
			if s.SendTo != nil && c.Kind(s.SendTo.Dataset.Value) == catalog.KindView {
				refuse(s.SendTo.Dataset.Line, "%s: %s is a view; rows can only be sent to a dataset", stepLabel(i, s), s.SendTo.Dataset.Value)
			}
			if s.Union != nil && i == 0 && slices.ContainsFunc(s.Union.With, func(in config.Text) bool { return in.Value == view.From.Value }) {
				refuse(s.Line, "%s: a union needs two different inputs, and the current rows are %s already", stepLabel(i, s), view.From.Value)
			}
		}
	}
	if problems != nil {
		return nil, problems
	}
	return newGraph(c.Definitions.Views)
}
