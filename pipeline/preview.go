package pipeline

import (
	"context"
	"errors"
	"slices"
	"strings"

	"sluice/config"
	"sluice/internal/catalog"
	"sluice/internal/column"
	"sluice/internal/dataset"
	"sluice/internal/expr"
	"sluice/internal/store"
)

// sampleRows is how many rows of a view's from table a preview reads. Other tables are read whole.
const sampleRows = 10_000

// Result is rows that are worked out for a person to look at, and not kept.
type Result struct {
	Columns  column.Schema
	Rows     column.Frame
	Sampled  bool
	Warnings []string
}

// Preview returns the first rows after a view's first steps, or after all if steps is negative.
// The view need not be saved: c may be a proposal.
func (e *Engine) Preview(ctx context.Context, c *catalog.Snapshot, name string, steps int, limit int64) (Result, error) {
	if _, err := checkWithoutColumns(c); err != nil {
		return Result{}, err
	}
	view := c.Definitions.Views[name]
	if steps > len(view.Steps) {
		return Result{}, dataset.Refuse("%s has only %s", name, counted(int64(len(view.Steps)), "step"))
	}
	if steps >= 0 {
		view.Steps, view.Hidden = view.Steps[:steps], nil
	}
	return e.work(ctx, c, view, true, func(p *planner) error {
		err := p.view(view)
		if err == nil {
			p.limit(limit)
		}
		return err
	})
}

// RepeatedKeys returns each key that the right side of a view's join has more than once, with each
// side's count. The join is the step at that place, from 1, or the first if that is 0.
func (e *Engine) RepeatedKeys(ctx context.Context, name string, place int) (Result, error) {
	c := e.setup.Load().catalog
	view := c.Definitions.Views[name]
	if place == 0 {
		place = 1 + slices.IndexFunc(view.Steps, func(s config.Step) bool { return s.Join != nil })
	}
	if place < 1 || place > len(view.Steps) || view.Steps[place-1].Join == nil {
		return Result{}, dataset.Refuse("%s has no join there; give the number of a join step", name)
	}
	view.Steps = view.Steps[:place]
	return e.work(ctx, c, view, false, func(p *planner) error { return p.repeatedKeys(view) })
}

// repeatedKeys plans the counting of the keys of a view's last step, a join.
func (p *planner) repeatedKeys(view config.View) error {
	last := len(view.Steps) - 1
	var keys []config.Key
	var lefts, rights []config.Text
	var present strings.Builder
	present.WriteString("true")
	for _, key := range view.Steps[last].Join.Keys {
		if key.Range != nil || key.Between != nil {
			return dataset.Refuse("the join has a range, so its other keys are meant to repeat")
		}
		keys, lefts, rights = append(keys, config.Key{Left: key.Right, Right: key.Left}), append(lefts, key.Left), append(rights, key.Right)
		present.WriteString(" AND " + expr.Quote(key.Right.Value) + " IS NOT NULL")
	}
	text := func(value string) config.Text { return config.Text{Value: value} }
	counting := func(by []config.Text, name string) config.Step {
		return config.Step{Aggregate: &config.Aggregate{By: by, Columns: []config.Pair{{Name: text(name), Value: text("count(*)")}}}}
	}
	left := config.View{From: view.From, Steps: append(slices.Clip(view.Steps[:last]), counting(lefts, "left_rows"))}
	if err := p.view(left); err != nil {
		return err
	}
	leftCounts := p.current
	err := p.view(config.View{From: view.Steps[last].Join.With, Steps: []config.Step{
		counting(rights, "right_rows"), {Filter: new(text("right_rows > 1 AND " + present.String()))},
	}})
	if err == nil {
		err = p.joinWith(leftCounts, config.Join{Type: config.JoinLeft, Keys: keys, Columns: []config.Text{text("left_rows")}})
	}
	if err == nil {
		err = p.set([]config.Pair{{Name: text("left_rows"), Value: text("coalesce(left_rows, 0)")}})
	}
	if err != nil {
		return err
	}
	return p.selectColumns(append(rights, text("left_rows"), text("right_rows")))
}

// work runs a plan over a view's inputs as they stand. Views among them that are not built as c
// defines them are worked out too.
func (e *Engine) work(ctx context.Context, c *catalog.Snapshot, view config.View, sampled bool, build func(*planner) error) (Result, error) {
	inputs, inline, err := e.standing(ctx, c, view)
	if err != nil {
		return Result{}, err
	}
	for _, in := range inputs {
		defer in.HoldFrom(in.Version)()
	}
	p := &planner{layouts: inputs.layouts(), inline: inline}
	if err := build(p); err != nil {
		return Result{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, view.RunLimit())
	defer cancel()
	r := newRun(ctx, p.finish(), inputs, e.pool)
	defer r.dropCache()
	result := Result{Columns: r.plan.Columns}
	if result.Sampled = sampled && inputs[p.first.table].Rows > sampleRows; result.Sampled {
		r.sample = &sample{p.first, sampleRows}
	}
	err = r.attempt(func() error {
		result.Rows = column.Frame{}
		return r.rows(func(f column.Frame) error {
			result.Rows.Append(f)
			return nil
		})
	})
	if err != nil {
		if !errors.Is(err, store.ErrUnavailable) {
			err = dataset.Refuse("%v", err)
		}
		return Result{}, err
	}
	result.Rows, result.Warnings = result.Rows.Sorted(), r.cache.warnings()
	return result, nil
}

// standing returns every table above a view as it stands, and those views among them that are not
// built as c defines them.
func (e *Engine) standing(ctx context.Context, c *catalog.Snapshot, view config.View) (versions, map[string]config.View, error) {
	inline, heads := map[string]config.View{}, versions{}
	var visit func(view config.View) (built bool, err error)
	visit = func(view config.View) (built bool, err error) {
		built = true
		for _, name := range inputsOf(view, nil) {
			if _, seen := heads[name]; !seen {
				t, err := e.tables.Get(ctx, c.Tables[name].ID)
				if err != nil {
					return false, err
				}
				head := *t.Head()
				heads[name] = pinned{t, &head}
				above, isView := c.Definitions.Views[name]
				if !isView {
					head.Layout = dataset.Declare(head.Layout, c.Definitions.Datasets[name])
				} else if aboveBuilt, err := visit(above); err != nil {
					return false, err
				} else if !aboveBuilt || head.View == nil || head.View.Definition != (&node{view: above}).digest() {
					inline[name] = above
				}
			}
			_, unbuilt := inline[name]
			built = built && !unbuilt
		}
		return built, nil
	}
	if _, err := visit(view); err != nil {
		return nil, nil, err
	}
	if name := heads.lacking(inputsOf(view, inline)); name != "" {
		return nil, nil, dataset.Refuse("%s has no columns yet", name)
	}
	return heads, inline, nil
}
