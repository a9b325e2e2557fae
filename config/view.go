package config

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

var stepKinds = []string{"filter", "set", "select", "drop", "rename", "join", "aggregate"}

func (r reader) view(e entry) View {
	s := r.settings(e.value, "from", "steps")
	v := View{
		Line: e.key.Line,
		From: r.in("from").reference(r.require(s, e.key.Line, "from", "the dataset or view to start from")),
	}
	for i, item := range r.in("steps").list(s.get("steps"), `a list, with "- " before each step`) {
		v.Steps = append(v.Steps, r.in("step %d", i+1).step(item))
	}
	return v
}

func (r reader) step(n *yaml.Node) Step {
	step := Step{Line: n.Line}
	if n.Kind != yaml.MappingNode {
		r.expected(n, `a step such as "filter: total > 0"`)
		return step
	}
	s := r.settings(n, stepKinds...)
	if len(s.entries) == 0 && len(s.blamed) == 0 {
		r.errorf(n.Line, "the step is empty; expected one of %s", strings.Join(stepKinds, ", "))
	}
	for i, e := range s.entries {
		if i > 0 {
			r.errorf(e.key.Line, `a step has one kind, but this has both %s and %s; start a new step with "- "`,
				s.entries[0].key.Value, e.key.Value)
		}
		r.in("%s", e.key.Value).fillStep(&step, e)
	}
	return step
}

func (r reader) fillStep(step *Step, e entry) {
	switch e.key.Value {
	case "filter":
		filter, _ := r.text(e.value, "an expression")
		step.Filter = &filter
	case "set":
		step.Set = r.expressions(r.someColumns(e), columnSet{})
	case "select":
		step.Select = r.columns(r.someColumns(e), columnSet{})
	case "drop":
		step.Drop = r.columns(r.someColumns(e), columnSet{})
	case "rename":
		step.Rename = r.renames(r.someColumns(e))
	case "join":
		step.Join = r.join(e)
	case "aggregate":
		step.Aggregate = r.aggregate(e)
	}
}

// someColumns returns e's value, which must not be empty.
func (r reader) someColumns(e entry) *yaml.Node {
	if isEmpty(e.value) {
		r.errorf(e.key.Line, "name at least one column")
		return nil
	}
	return e.value
}

// expressions reads {column: expression}.
func (r reader) expressions(n *yaml.Node, seen columnSet) []Pair {
	var pairs []Pair
	entries, _ := r.mapping(n)
	for _, e := range entries {
		r.checkColumn(e.key, seen)
		expression, _ := r.in("column %q", clip(e.key.Value)).text(e.value, "an expression")
		pairs = append(pairs, Pair{Name: e.key, Value: expression})
	}
	return pairs
}

// renames reads {old: new}.
func (r reader) renames(n *yaml.Node) []Pair {
	var pairs []Pair
	before, after := columnSet{}, columnSet{}
	entries, _ := r.mapping(n)
	for _, e := range entries {
		r.checkColumn(e.key, before)
		pairs = append(pairs, Pair{Name: e.key, Value: r.column(e.value, after)})
	}
	return pairs
}

func (r reader) aggregate(e entry) *Aggregate {
	s := r.settings(e.value, "by", "columns")
	if isEmpty(s.get("by")) && isEmpty(s.get("columns")) && len(s.blamed) == 0 {
		r.errorf(e.key.Line, `give "by", "columns" or both`)
	}
	outputs := columnSet{}
	return &Aggregate{
		By:      r.in("by").columns(s.get("by"), outputs),
		Columns: r.in("columns").expressions(s.get("columns"), outputs),
	}
}
