package pipeline

import (
	"context"
	"errors"
	"fmt"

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
}

type forecastResult struct {
	layout table.Layout
	err    error
}

func newForecast(tables *table.Tables, c *catalog.Snapshot) *forecast {
	return &forecast{tables, c, map[string]forecastResult{}}
}

// layout returns no columns for a view with an input that has none, and a *config.Error for one
// that does not fit its inputs.
func (f *forecast) layout(ctx context.Context, name string) (table.Layout, error) {
	r, ok := f.known[name]
	if !ok {
		r.layout, r.err = f.work(ctx, name)
		f.known[name] = r
	}
	return r.layout, r.err
}

func (f *forecast) work(ctx context.Context, name string) (table.Layout, error) {
	view, isView := f.catalog.Definitions.Views[name]
	if !isView {
		t, err := f.tables.Get(ctx, f.catalog.Tables[name].ID)
		if err != nil {
			return table.Layout{}, err
		}
		return dataset.Declare(t.Head().Layout, f.catalog.Definitions.Datasets[name].Columns), nil
	}
	layouts := map[string]table.Layout{}
	for _, in := range view.Inputs() {
		layout, err := f.layout(ctx, in.Value)
		if len(layout.Columns) == 0 {
			if misfit := new(config.Error); errors.As(err, &misfit) {
				err = nil // it is reported where it arises
			}
			return table.Layout{}, err
		}
		layouts[in.Value] = layout
	}
	p, err := newPlan(view, layouts)
	if err != nil {
		return table.Layout{}, err
	}
	return p.Layout, nil
}

// Validate refuses views that could not run, as far as that can be known now. A view that had
// stopped fitting its inputs before, and is not being changed, does not stand in the way.
func (e *Engine) Validate(ctx context.Context, p *catalog.Proposal) (warnings []string, err error) {
	views := graph(p.After.Definitions.Views)
	order, err := views.order()
	if err != nil {
		return nil, err
	}
	var problems config.Errors
	for _, name := range order {
		problems = append(problems, checkWithoutColumns(name, views[name], p.After)...)
	}
	if problems != nil {
		return nil, problems
	}
	before, after := newForecast(e.tables, p.Before), newForecast(e.tables, p.After)
	for _, name := range order {
		var misfit *config.Error
		if _, err := after.layout(ctx, name); !errors.As(err, &misfit) {
			if err != nil {
				return nil, err
			}
			continue
		}
		if !p.Changed(catalog.KindView, name) {
			if _, err := before.layout(ctx, name); err != nil {
				warnings = append(warnings, fmt.Sprintf("view %q cannot run: %s", name, misfit.Message))
				continue
			}
		}
		problems = append(problems, config.Errorf(misfit.Line, "view %q: %s", name, misfit.Message))
	}
	if problems != nil {
		return nil, problems
	}
	return warnings, nil
}

func checkWithoutColumns(name string, view config.View, c *catalog.Snapshot) (problems config.Errors) {
	for _, in := range view.Inputs() {
		if c.Kind(in.Value) == "" {
			problems = append(problems, config.Errorf(in.Line, "view %q: unknown table %q%s", name, in.Value, config.Hint(in.Value, c.Names())))
		}
	}
	for i, s := range view.Steps {
		for _, source := range expressions(s) {
			if err := expr.Check(source.Value); err != nil {
				problems = append(problems, config.Errorf(source.Line, "view %q: step %d (%s): %v", name, i+1, s.Kind(), err))
			}
		}
	}
	return problems
}

func expressions(s config.Step) (sources []config.Text) {
	pairs := s.Set
	if s.Aggregate != nil {
		pairs = s.Aggregate.Columns
	}
	for _, pair := range pairs {
		sources = append(sources, pair.Value)
	}
	if s.Filter != nil {
		sources = append(sources, *s.Filter)
	}
	return sources
}
