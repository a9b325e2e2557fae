package config

import (
	"cmp"
	"time"
)

const defaultRunLimit = 5 * time.Minute

// RunLimit is how long one run of the view may take.
func (v View) RunLimit() time.Duration { return cmp.Or(time.Duration(v.TimeLimit), defaultRunLimit) }

// Inputs lists the tables that the view reads: From, then those of its steps. A table may repeat.
func (v View) Inputs() []Text {
	inputs := []Text{v.From}
	for _, step := range v.Steps {
		switch {
		case step.Join != nil:
			inputs = append(inputs, step.Join.With)
		case step.Lookup != nil:
			inputs = append(inputs, step.Lookup.With)
		case step.Union != nil:
			for _, table := range step.Union.With {
				if table.Value != Self {
					inputs = append(inputs, table)
				}
			}
		}
	}
	return inputs
}

var kindNames = []string{
	"filter", "set", "select", "drop", "rename", "join", "lookup", "union", "send_to", "aggregate",
	"dedupe", "sort", "limit", "window", "explode", "unpivot", "pivot", "check",
}

// Kind is the step's key in a document, such as "filter"; it is empty for the zero Step.
func (s Step) Kind() string {
	kind, _ := s.content()
	return kind
}

// content returns the step's key, and its value in a form that marshals as users write it.
func (s Step) content() (string, any) {
	switch {
	case s.Filter != nil:
		return "filter", s.Filter
	case s.Set != nil:
		return "set", pairs(s.Set)
	case s.Select != nil:
		return "select", s.Select
	case s.Drop != nil:
		return "drop", s.Drop
	case s.Rename != nil:
		return "rename", pairs(s.Rename)
	case s.Join != nil:
		return "join", s.Join
	case s.Lookup != nil:
		return "lookup", s.Lookup
	case s.Union != nil:
		return "union", s.Union
	case s.SendTo != nil:
		return "send_to", s.SendTo
	case s.Aggregate != nil:
		return "aggregate", s.Aggregate
	case s.Dedupe != nil:
		return "dedupe", s.Dedupe
	case s.Sort != nil:
		return "sort", s.Sort
	case s.Limit != nil:
		return "limit", s.Limit
	case s.Window != nil:
		return "window", s.Window
	case s.Explode != nil:
		return "explode", s.Explode
	case s.Unpivot != nil:
		return "unpivot", s.Unpivot
	case s.Pivot != nil:
		return "pivot", s.Pivot
	case s.Check != nil:
		return "check", s.Check
	}
	return "", nil
}

// Expressions lists the step's expressions. It leaves out the terms of orderings, which may be
// bare names with spaces.
func (s Step) Expressions() []Text {
	columns := s.Set
	switch {
	case s.Filter != nil:
		return []Text{*s.Filter}
	case s.SendTo != nil && s.SendTo.Where != nil:
		return []Text{*s.SendTo.Where}
	case s.Pivot != nil:
		return []Text{s.Pivot.Value}
	case s.Check != nil:
		return []Text{s.Check.Expr}
	case s.Aggregate != nil:
		columns = s.Aggregate.Columns
	case s.Window != nil:
		columns = s.Window.Columns
	}
	var expressions []Text
	for _, column := range columns {
		expressions = append(expressions, column.Value)
	}
	return expressions
}
