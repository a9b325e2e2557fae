package pipeline

import (
	"fmt"

	"sluice/config"
	"sluice/internal/column"
	"sluice/internal/expr"
)

// project gives each output column from the row's own: set, select, drop and rename.
type project []projected

// projected is an expression or, if that is nil, a column of the input, perhaps cast.
type projected struct {
	from int
	expr *expr.Expr
	cast *expr.Expr
}

// keep returns the projection and the columns that repeat those at the given positions.
func (p *planner) keep(positions []int) (project, column.Schema) {
	l, columns := make(project, len(positions)), make(column.Schema, len(positions))
	for i, at := range positions {
		l[i], columns[i] = projected{from: at}, p.current.Columns[at]
	}
	return l, columns
}

// place gives a column a value: where the column is, or at the end if it is new.
func place(l project, columns column.Schema, f column.Field, value projected) (project, column.Schema) {
	at := columns.Find(f.Name)
	if at < 0 {
		return append(l, value), append(columns, f)
	}
	l[at], columns[at].Type = value, f.Type
	return l, columns
}

func computed(e *expr.Expr) projected {
	if from, ok := e.Column(); ok {
		return projected{from: from}
	}
	return projected{expr: e}
}

// set adds a step for each column, so that each sees those before it.
func (p *planner) set(pairs []config.Pair) error {
	for _, pair := range pairs {
		e, err := expr.Compile(pair.Value.Value, p.current.Columns)
		if err != nil {
			return p.columnError(pair, err)
		}
		l, columns := p.keep(p.current.positions())
		l, columns = place(l, columns, column.Field{Name: pair.Name.Value, Type: e.Type()}, computed(e))
		p.push(l, columns, p.current.Key)
	}
	return nil
}

// moveLast takes the last column to its place under a name, as the type that users call typeName
// unless that is empty.
func (p *planner) moveLast(name config.Text, typeName string) error {
	last := len(p.current.Columns) - 1
	value, t := projected{from: last}, p.current.Columns[last].Type
	if typeName != "" {
		cast, err := expr.CastTo(t, typeName)
		if err != nil {
			return p.errorf(name.Line, "%v", err)
		}
		value.cast, t = cast, cast.Type()
	}
	l, columns := p.keep(p.current.positions()[:last])
	l, columns = place(l, columns, column.Field{Name: name.Value, Type: t}, value)
	p.push(l, columns, p.current.Key)
	return nil
}

func (p *planner) selectColumns(names []config.Text) error {
	positions, err := p.findAll(p.current, names)
	if err != nil {
		return err
	}
	l, columns := p.keep(positions)
	p.push(l, columns, p.current.Key)
	if len(names) == 0 {
		return nil
	}
	return p.distinct(columns, names[0].Line) // a column may be listed under a former name too
}

func (p *planner) drop(names []config.Text) error {
	dropped, err := p.findAll(p.current, names)
	if err != nil {
		return err
	}
	l, columns := p.keep(p.current.without(dropped))
	p.push(l, columns, p.current.Key)
	return nil
}

// rename renames all at once, so two columns can swap names.
func (p *planner) rename(pairs []config.Pair) error {
	l, columns := p.keep(p.current.positions())
	for _, pair := range pairs {
		at, err := p.find(p.current, pair.Name)
		if err != nil {
			return err
		}
		columns[at] = column.Field{Name: pair.Value.Value, Type: columns[at].Type}
	}
	p.push(l, columns, p.current.Key)
	return p.distinct(columns, pairs[0].Name.Line)
}

func (l project) demands(s *step) []demand {
	d := s.inputs[0].noDemand()
	d.key = s.demand.key
	for c, value := range l {
		switch {
		case !s.demand.columns[c]:
		case value.expr != nil:
			d.add(value.expr.Columns()...)
		default:
			d.add(value.from)
		}
	}
	return []demand{d}
}

func (l project) origin(c int) (int, bool) { return l[c].from, l[c].expr == nil && l[c].cast == nil }
func (project) cost() string               { return byRow{}.cost() }

func (l project) start(s *step) operator {
	return rowWise(func(f column.Frame, emit func(column.Frame) error) (err error) {
		out := column.Frame{Len: f.Len, Columns: make([]*column.Vector, len(l)), Key: f.Key}
		for c, value := range l {
			switch {
			case !s.demand.columns[c]:
			case value.expr != nil:
				out.Columns[c], err = value.expr.Eval(f)
			case value.cast != nil:
				out.Columns[c], err = value.cast.Eval(column.Frame{Len: f.Len, Columns: f.Columns[value.from : value.from+1]})
			default:
				out.Columns[c] = f.Columns[value.from]
			}
			if err != nil {
				return fmt.Errorf("column %q: %w", s.Columns[c].Name, err)
			}
		}
		return emit(out)
	})
}
