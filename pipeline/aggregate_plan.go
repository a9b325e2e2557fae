package pipeline

import (
	"slices"

	"sluice/config"
	"sluice/internal/column"
	"sluice/internal/expr"
)

// aggregate gives one row for each group, keyed and so ordered by the group's values. Without
// columns to group by there is always exactly one row, as in SQL.
type aggregate struct {
	by      []int
	calls   []call
	outputs []output
}

// call is an aggregate function. In a pivot it takes only the rows of one value.
type call struct {
	expr.Call
	only *expr.Expr
}

// output is an expression on the group's values, followed by the results of the calls from first on.
type output struct {
	*expr.Expr
	first int
}

func sourcesOf(pairs []config.Pair) []string {
	sources := make([]string, len(pairs))
	for i, pair := range pairs {
		sources[i] = pair.Value.Value
	}
	return sources
}

func (p *planner) aggregate(definition config.Aggregate) error {
	by, err := p.findAll(p.current, definition.By)
	if err != nil {
		return err
	}
	calls, outputs, failed, err := expr.CompileAggregates(sourcesOf(definition.Columns), p.current.Columns, by)
	if err != nil {
		return p.columnError(definition.Columns[failed], err)
	}
	l := &aggregate{by: by}
	for _, c := range calls {
		l.calls = append(l.calls, call{Call: c})
	}
	var names []config.Text
	for i, pair := range definition.Columns {
		l.outputs, names = append(l.outputs, output{Expr: outputs[i]}), append(names, pair.Name)
	}
	return p.pushAggregate(l, names)
}

// pivot is an aggregate with the same expression once for each listed value.
func (p *planner) pivot(definition config.Pivot) error {
	by, err := p.findAll(p.current, definition.By)
	if err != nil {
		return err
	}
	if _, err := p.find(p.current, definition.Column); err != nil {
		return err
	}
	calls, outputs, _, err := expr.CompileAggregates([]string{definition.Value.Value}, p.current.Columns, by)
	if err != nil {
		return p.errorf(definition.Value.Line, "value: %v", err)
	}
	l := &aggregate{by: by}
	for _, value := range definition.Values {
		only, err := expr.CompileCondition(expr.Quote(definition.Column.Value)+" = "+expr.Literal(value.Value), p.current.Columns)
		if err != nil {
			return p.errorf(value.Line, "%q is not a value that column %q can have", value.Value, definition.Column.Value)
		}
		l.outputs = append(l.outputs, output{outputs[0], len(l.calls)})
		for _, c := range calls {
			l.calls = append(l.calls, call{c, only})
		}
	}
	return p.pushAggregate(l, definition.Values)
}

func (p *planner) pushAggregate(l *aggregate, names []config.Text) error {
	_, columns := p.keep(l.by)
	for i, name := range names {
		if columns.Named(name.Value) >= 0 {
			return p.errorf(name.Line, "two columns would be named %q", name.Value)
		}
		columns = append(columns, column.Field{Name: name.Value, Type: l.outputs[i].Type()})
	}
	p.push(l, columns, []column.Type{binaryType})
	return p.distinct(columns, 0)
}

func readCalls(d demand, calls []expr.Call) {
	for _, c := range calls {
		d.read(c.Arg, c.Filter, c.Default)
		ordering(c.OrderBy).addTo(d)
	}
}

func (l *aggregate) demands(s *step) []demand {
	d := s.inputs[0].noDemand()
	d.add(l.by...)
	for _, c := range l.calls {
		readCalls(d, []expr.Call{c.Call})
		d.read(c.only)
		d.key = d.key || needsKey(c.Call)
	}
	return []demand{d}
}

func (l *aggregate) origin(c int) (int, bool) {
	if c < len(l.by) {
		return l.by[c], true
	}
	return 0, false
}

func (l *aggregate) cost() string {
	const cost = "it updates running totals of the groups that changed"
	if slices.ContainsFunc(l.calls, func(c call) bool { return c.Func == "string_agg" }) {
		return cost + "; string_agg writes the whole text of those groups again"
	}
	return cost
}

func (l *aggregate) start(s *step) operator {
	return &keyed{step: s, columns: [][]int{l.by}, create: func() remembering {
		a := &aggregator{aggregate: l, step: s}
		for _, c := range l.calls {
			a.totals = append(a.totals, newTotal(c.Call))
		}
		return a
	}}
}
