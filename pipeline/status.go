package pipeline

import (
	"context"
	"fmt"
	"slices"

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

// byConcern is the order in which the statuses of a view and its send_to steps outweigh each other.
var byConcern = []string{Ready, Paused, Running, Waiting, Failed}

// Status describes a view whose table is at head.
func (e *Engine) Status(ctx context.Context, name string, head *table.State) (Status, error) {
	s := e.setup.Load()
	status := Status{Status: Ready, Columns: head.Columns}
	if s.views[name] == nil {
		return Status{Status: Running}, nil // Configure has yet to see it
	}
	if head.View == nil {
		layout, _ := newForecast(e.tables, s.catalog).layout(ctx, name)
		status.Columns = layout.Columns
	} else {
		status.Warnings = slices.Clone(head.View.Warnings)
	}
	for _, v := range s.owned[name] {
		if v.send != nil {
			t, err := e.tables.Get(ctx, v.id)
			if err != nil {
				return status, err
			}
			head = t.Head()
		}
		own, err := e.statusOf(ctx, s, v, head)
		if err != nil {
			return status, err
		}
		if slices.Index(byConcern, own.Status) > slices.Index(byConcern, status.Status) {
			status.Status, status.Error, status.Warnings = own.Status, own.Error, append(status.Warnings, own.Warnings...)
		}
	}
	for _, above := range s.above(name) {
		if stopped := above.stopped.Load(); stopped != nil && stopped.status == Failed {
			status.Warnings = append(status.Warnings, fmt.Sprintf("the view %s above it has failed, so its rows may be behind", above.owner))
		} else if above.view.Paused {
			status.Warnings = append(status.Warnings, fmt.Sprintf("the view %s above it is paused, so its rows may be behind", above.owner))
		}
	}
	return status, nil
}

func (e *Engine) statusOf(ctx context.Context, s *setup, v *view, head *table.State) (status Status, err error) {
	inputs, ready, err := e.pin(ctx, s, v, versions{})
	if err != nil {
		return status, err
	}
	current := ready && (v.current(head, inputs) || v.inline == nil && v.unaffected(head, inputs))
	switch stopped, unsent := v.stopped.Load(), v.unsent.Load(); {
	case unsent != "":
		status.Status, status.Error = Failed, unsent
	case stopped != nil && stopped.status == Failed && (!current || v.full.Load()):
		status.Status, status.Error = Failed, stopped.reason
	case v.resting(head):
		status.Status = Paused
	case current:
		return Status{Status: Ready}, nil
	case stopped != nil:
		status.Status, status.Warnings = stopped.status, []string{stopped.reason}
	default:
		return Status{Status: Running, Error: e.retrying(s, v)}, nil
	}
	if head.Rows > 0 && e.holdsRemoved(ctx, head) {
		status.Warnings = append(status.Warnings, "it has stopped, and may still hold rows that have since been removed from its inputs")
	}
	return status, nil
}

func (e *Engine) holdsRemoved(ctx context.Context, head *table.State) bool {
	for id, version := range head.View.Roots {
		if t, err := e.tables.Get(ctx, id); err == nil && t.Head().Lost > version {
			return true
		}
	}
	return false
}
