package pipeline

import (
	"context"
	"slices"

	"sluice/internal/table"
)

// Misfits returns the views that fit their inputs now, but would not if a dataset had any one of some layouts.
// That includes a new clash in a join, after which a name could mean the other side's column.
func (e *Engine) Misfits(ctx context.Context, dataset string, layouts ...table.Layout) (views []string, err error) {
	c := e.setup.Load().catalog
	now := newForecast(e.tables, c)
	for _, layout := range layouts {
		then := newForecast(e.tables, c)
		then.known[dataset] = forecastResult{layout: layout}
		for name := range c.Definitions.Views {
			before, err := now.misfit(ctx, name)
			if err != nil {
				return nil, err
			}
			after, err := then.misfit(ctx, name)
			if err != nil {
				return nil, err
			}
			if before == nil && (after != nil || then.clashes[name] > now.clashes[name]) {
				views = append(views, name)
			}
		}
	}
	slices.Sort(views)
	return slices.Compact(views), nil
}
