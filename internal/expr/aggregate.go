package expr

import (
	"fmt"
	"slices"
	"strings"

	"sluice/internal/column"
)

// Call is one aggregate or window function to work out. Its expressions are bound to the input.
type Call struct {
	Func      string // the usual name, never an alias
	Distinct  bool
	Arg       *Expr // nil for count(*), the ranks and ntile
	Type      column.Type
	Filter    *Expr      // nil, or which rows count; Arg and OrderBy may fail on the others
	OrderBy   []Ordering // only for first, last and string_agg
	Separator string     // string_agg's
	Offset    int64      // how many rows lag and lead go, never negative; ntile's number of buckets
	Default   *Expr      // nil, or what lag and lead give beyond the partition
}

// Ordering is one term of an ORDER BY.
type Ordering struct {
	By                     *Expr
	Descending, NullsFirst bool
}

// grouping gathers the calls of a step's outputs.
type grouping struct {
	window bool // the outputs see every column, not only by
	by     []int
	first  int // where the calls' results start in the outputs' frame
	calls  []Call
	known  map[string]int
}

// CompileAggregates compiles expressions over groups of in's rows. The outputs read a frame of the
// by columns, then the results of calls. If there is an error, failed is the source that it is about.
func CompileAggregates(sources []string, in column.Schema, by []int) (calls []Call, outputs []*Expr, failed int, err error) {
	return (&grouping{by: by, first: len(by)}).compile(sources, in)
}

// CompileWindows is CompileAggregates for expressions that give a value for every row. The outputs
// read a frame of all of in's columns, then the results of calls.
func CompileWindows(sources []string, in column.Schema) (calls []Call, outputs []*Expr, failed int, err error) {
	return (&grouping{window: true, first: len(in)}).compile(sources, in)
}

func (g *grouping) compile(sources []string, in column.Schema) ([]Call, []*Expr, int, error) {
	g.known = map[string]int{}
	outputs := make([]*Expr, len(sources))
	for i, source := range sources {
		t, err := parse(source)
		if err == nil {
			outputs[i], err = newBinder(source, in, g).compile(t)
		}
		if err != nil {
			return nil, nil, i, err
		}
	}
	return g.calls, outputs, 0, nil
}

func (b *binder) groupKey(t *term, position int) (*node, error) {
	at := slices.Index(b.groups.by, position)
	if at < 0 {
		return nil, errorAt(b.source, t.at, fmt.Errorf("column %q must be listed in by, or be inside an aggregate such as min or max", clip(t.name)))
	}
	return b.read(at, b.in[position].Type), nil
}

func (b *binder) aggregate(t *term) (*node, error) {
	g := b.groups
	if err := checkPlace(t, g); err != nil {
		return nil, errorAt(b.source, t.at, err)
	}
	at, ok := g.known[t.key()]
	if !ok {
		call, err := b.newCall(t)
		if err != nil {
			return nil, err
		}
		at, g.calls = len(g.calls), append(g.calls, call)
		g.known[t.key()] = at
	}
	return b.read(g.first+at, g.calls[at].Type), nil
}

// checkPlace says whether the step that g stands for can work out the call t.
func checkPlace(t *term, g *grouping) error {
	a, inWindow := aggregates[t.name], g != nil && g.window
	switch {
	case a.windowOnly && !inWindow:
		return fmt.Errorf("%s depends on the rows around it; use it in a window step", t.name)
	case g == nil:
		return fmt.Errorf("%s works on groups of rows; use it in an aggregate step or a window step", t.name)
	case inWindow && a.picks != 0:
		return fmt.Errorf("%s does not work in a window step; use first, with the step's order_by", t.name)
	case inWindow && t.clauses.order != nil:
		return fmt.Errorf("%s takes no ORDER BY in a window step; use the step's order_by", t.name)
	}
	return nil
}

func (b *binder) newCall(t *term) (Call, error) {
	a := aggregates[t.name]
	terms := t.parts()
	parts := make([]*Expr, len(terms))
	for i, part := range terms {
		var err error
		if parts[i], err = newBinder(b.source, b.in, nil).compile(part); err != nil {
			return Call{}, err
		}
	}
	call := Call{Func: a.name, Distinct: t.clauses.distinct}
	args, rest := parts[:len(t.args)], parts[len(t.args):]
	if len(args) > 0 {
		call.Arg = args[0]
	}
	if t.clauses.filter != nil {
		call.Filter, rest = rest[0], rest[1:]
	}
	if a.ordered {
		for i, o := range t.clauses.order {
			call.OrderBy = append(call.OrderBy, Ordering{By: rest[i], Descending: o.descending, NullsFirst: o.nullsFirst})
		}
	}
	if err := a.bind(&call, args); err != nil {
		return Call{}, errorAt(b.source, t.at, err)
	}
	return call, nil
}

// parts lists a call's arguments, then its filter, then what it is ordered by.
func (t *term) parts() []*term {
	parts := slices.Clone(t.args)
	if t.clauses.filter != nil {
		parts = append(parts, t.clauses.filter)
	}
	for _, o := range t.clauses.order {
		parts = append(parts, o.by)
	}
	return parts
}

func (t *term) key() string {
	var key strings.Builder
	t.writeKey(&key)
	return key.String()
}
