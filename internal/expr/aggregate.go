package expr

import (
	"fmt"
	"slices"
	"strings"

	"sluice/internal/column"
)

// Call is one aggregate to work out for each group.
type Call struct {
	Func     string // count, sum, avg, min or max
	Distinct bool
	Arg      *Expr // bound to the input; nil for count(*)
	Type     column.Type
}

type distinctUse uint8

const (
	distinctRefused distinctUse = iota
	distinctKept
	distinctDropped // it cannot change the answer
)

type aggregate struct {
	name     string
	star     bool // it may go without an argument
	numeric  bool
	distinct distinctUse
	result   func(arg column.Type) column.Type
}

var aggregates = map[string]aggregate{
	"count": {name: "count", star: true, distinct: distinctKept, result: always(integerType)},
	"sum":   {name: "sum", numeric: true, result: sumType},
	"avg":   {name: "avg", numeric: true, result: always(doubleType)},
	"mean":  {name: "avg", numeric: true, result: always(doubleType)},
	"min":   {name: "min", distinct: distinctDropped, result: sameType},
	"max":   {name: "max", distinct: distinctDropped, result: sameType},
}

func always(t column.Type) func(column.Type) column.Type {
	return func(column.Type) column.Type { return t }
}

func sameType(t column.Type) column.Type { return t }

func sumType(t column.Type) column.Type {
	if t.IsExact() {
		return column.DecimalOf(column.WideDigits, int(t.Scale))
	}
	return t
}

// grouping gathers the calls of a step's outputs.
type grouping struct {
	by    []int
	calls []Call
	known map[string]int
}

// CompileAggregates compiles expressions over groups of in's rows. The outputs read a frame of the
// by columns, then the results of calls. If there is an error, failed is the source that it is about.
func CompileAggregates(sources []string, in column.Schema, by []int) (calls []Call, outputs []*Expr, failed int, err error) {
	groups := &grouping{by: by, known: map[string]int{}}
	outputs = make([]*Expr, len(sources))
	for i, source := range sources {
		t, err := parse(source)
		if err == nil {
			outputs[i], err = newBinder(source, in, groups).compile(t)
		}
		if err != nil {
			return nil, nil, i, err
		}
	}
	return groups.calls, outputs, 0, nil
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
	if g == nil {
		return nil, errorAt(b.source, t.at, fmt.Errorf("%s works on groups of rows; use it in an aggregate step", t.name))
	}
	var key strings.Builder
	t.writeKey(&key)
	at, ok := g.known[key.String()]
	if !ok {
		call, err := b.newCall(t)
		if err != nil {
			return nil, err
		}
		at, g.calls = len(g.calls), append(g.calls, call)
		g.known[key.String()] = at
	}
	return b.read(len(g.by)+at, g.calls[at].Type), nil
}

func (b *binder) newCall(t *term) (Call, error) {
	a, call, argType := aggregates[t.name], Call{Func: t.name, Distinct: t.distinct}, nullType
	if len(t.args) > 0 {
		var err error
		if call.Arg, err = newBinder(b.source, b.in, nil).compile(t.args[0]); err != nil {
			return Call{}, err
		}
		argType = call.Arg.Type()
	}
	if a.numeric && !argType.IsNumber() && argType != nullType {
		return Call{}, errorAt(b.source, t.at, errNeeds(t.name, "a number", argType))
	}
	call.Type = a.result(argType)
	return call, nil
}
