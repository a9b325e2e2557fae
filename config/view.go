package config

import (
	"cmp"
	"strings"

	"go.yaml.in/yaml/v3"
)

func (r reader) view(e entry) View {
	s := r.settings(e.value, "from", "steps", "auto_sync", "hidden", "time_limit")
	v := View{
		Line:      e.key.Line,
		From:      r.in("from").reference(r.require(s, e.key.Line, "from", "the dataset or view to start from")),
		Paused:    !isNull(s.get("auto_sync")) && !r.in("auto_sync").flag(s.get("auto_sync")),
		Hidden:    r.in("hidden").columns(s.get("hidden"), columnSet{}),
		TimeLimit: r.in("time_limit").duration(s.get("time_limit")),
	}
	for i, item := range r.in("steps").list(s.get("steps"), `a list, with "- " before each step`) {
		v.Steps = append(v.Steps, r.in("step %d", i+1).step(item))
	}
	return v
}

func (r reader) step(n *yaml.Node) Step {
	step := Step{Line: n.Line}
	for _, e := range r.stepKind(n, "filter: total > 0", kindNames) {
		r.in("%s", e.key.Value).fillStep(&step, e)
	}
	return step
}

// stepKind returns a step's entries, and reports a fault unless there is exactly one.
func (r reader) stepKind(n *yaml.Node, example string, kinds []string) []entry {
	if n.Kind != yaml.MappingNode {
		r.expected(n, `a step such as "`+example+`"`)
		return nil
	}
	s := r.settings(n, kinds...)
	if len(s.entries) == 0 && len(s.blamed) == 0 {
		r.errorf(n.Line, "the step is empty; expected one of %s", strings.Join(kinds, ", "))
	}
	for i, e := range s.entries {
		if i > 0 {
			r.errorf(e.key.Line, `a step has one kind, but this has both %s and %s; start a new step with "- "`,
				s.entries[0].key.Value, e.key.Value)
		}
	}
	return s.entries
}

func (r reader) fillStep(step *Step, e entry) {
	switch e.key.Value {
	case "filter":
		filter, _ := r.text(e.value, "an expression")
		step.Filter = &filter
	case "set":
		step.Set = r.expressions(r.someColumns(e.value), columnSet{})
	case "select":
		step.Select = r.columns(r.someColumns(e.value), columnSet{})
	case "drop":
		step.Drop = r.columns(r.someColumns(e.value), columnSet{})
	case "rename":
		step.Rename = r.renames(r.someColumns(e.value))
	case "join":
		step.Join = r.join(e)
	case "aggregate":
		step.Aggregate = r.aggregate(e)
	case "lookup":
		step.Lookup = r.lookup(e)
	case "union":
		step.Union = r.union(e)
	case "send_to":
		step.SendTo = r.sendTo(e)
	case "dedupe":
		step.Dedupe = r.dedupe(e)
	case "sort":
		step.Sort = r.sort(e)
	case "window":
		step.Window = r.window(e)
	case "explode":
		step.Explode = r.explode(e)
	case "unpivot":
		step.Unpivot = r.unpivot(e)
	case "pivot":
		step.Pivot = r.pivot(e)
	case "check":
		step.Check = r.check(e)
	case "limit":
		step.Limit = new(r.count(e.value, 0))
	}
}

// someColumns returns n, which must not be empty unless it is absent.
func (r reader) someColumns(n *yaml.Node) *yaml.Node {
	if n != nil && isEmpty(n) {
		r.errorf(n.Line, "name at least one column")
		return nil
	}
	return n
}

// requiredColumns reads the names under key, of which there must be some.
func (r reader) requiredColumns(s settings, line int, key, meaning string, seen columnSet) []Text {
	n := r.require(s, line, key, meaning)
	r = r.in("%s", key)
	return r.columns(r.someColumns(n), seen)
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

func (r reader) check(e entry) *Check {
	s := r.settingsOrShort(e.value, "expr", "on_fail")
	condition, _ := r.in("expr").text(r.require(s, e.key.Line, "expr", "what must hold for every row"), "an expression")
	return &Check{
		Expr:   condition,
		OnFail: cmp.Or(r.in("on_fail").choice(s.get("on_fail"), CheckFail, CheckWarn, CheckDrop), CheckFail),
	}
}
