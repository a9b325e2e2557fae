package pipeline

import (
	"context"
	"errors"
	"fmt"

	"sluice/internal/column"
	"sluice/internal/table"
)

// Status is how a view stands.
type Status struct {
	Status   string
	Error    string
	Warnings []string
	// Columns are those of its rows or, before its first run, those that it will have.
	Columns column.Schema
}

// Status describes a view whose table is at s.
func (e *Engine) Status(ctx context.Context, name string, s *table.State) (Status, error) {
	current := e.setup.Load()
	v := current.views[name]
	status := Status{Status: Running, Columns: s.Columns}
	if v == nil {
		return status, nil // Configure has yet to see it
	}
	inputs, ready, err := e.pin(ctx, current, v, versions{})
	if err != nil {
		return status, err
	}
	if s.View == nil {
		layout, _ := newForecast(e.tables, current.catalog).layout(ctx, name)
		status.Columns = layout.Columns
	}
	switch stopped := v.stopped.Load(); {
	case ready && v.current(s, inputs.numbers()):
		status.Status = Ready
	case stopped == nil:
		if err := current.teams[name].loop.Err(); err != nil && !errors.Is(err, table.ErrConflict) {
			status.Error = err.Error()
		}
	case stopped.status == Failed:
		status.Status, status.Error = Failed, stopped.reason
	default:
		status.Status, status.Warnings = stopped.status, []string{stopped.reason}
	}
	current.warnOfFailures(v, map[string]bool{}, &status)
	return status, nil
}

func (s *setup) warnOfFailures(v *view, seen map[string]bool, status *Status) {
	for _, in := range v.definition.Inputs() {
		above := s.views[in.Value]
		if above == nil || seen[above.name] {
			continue
		}
		seen[above.name] = true
		if stopped := above.stopped.Load(); stopped != nil && stopped.status == Failed {
			status.Warnings = append(status.Warnings, fmt.Sprintf("the view %s above it has failed, so its rows may be behind", above.name))
		}
		s.warnOfFailures(above, seen, status)
	}
}
