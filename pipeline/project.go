package pipeline

import (
	"fmt"
	"slices"

	"sluice/config"
	"sluice/internal/column"
	"sluice/internal/expr"
)

// project gives each output column from the row's own: set, select, drop and rename.
type project []projected

// projected is an expression or, if that is nil, a column of the input.
type projected struct {
	from int
	expr *expr.Expr
}

// keep returns the projection and the columns that repeat those at the given positions.
func (p *planner) keep(positions []int) (project, column.Schema) {
	l, columns := make(project, len(positions)), make(column.Schema, len(positions))
	for i, at := range positions {
		l[i], columns[i] = projected{from: at}, p.current.Columns[at]
	}
	return l, columns
}

func (s *step) positions() []int {
	all := make([]int, len(s.Columns))
	for i := range all {
		all[i] = i
	}
	return all
}

// set adds a step for each column, so that each sees those before it.
func (p *planner) set(pairs []config.Pair) error {
	for _, pair := range pairs {
		e, err := expr.Compile(pair.Value.Value, p.current.Columns)
		if err != nil {
			return p.errorf(pair.Value.Line, "column %q: %v", pair.Name.Value, err)
		}
		value := projected{expr: e}
		if from, ok := e.Column(); ok {
			value = projected{from: from}
		}
		l, columns := p.keep(p.current.positions())
		if at := columns.Find(pair.Name.Value); at >= 0 {
			l[at], columns[at].Type = value, e.Type()
		} else {
			l, columns = append(l, value), append(columns, column.Field{Name: pair.Name.Value, Type: e.Type()})
		}
		p.push(l, columns, p.current.Key)
	}
	return nil
}

func (p *planner) selectColumns(names []config.Text) error {
	positions, err := p.findAll(p.current, names)
	if err != nil {
		return err
	}
	l, columns := p.keep(positions)
	p.push(l, columns, p.current.Key)
	return nil
}

func (p *planner) drop(names []config.Text) error {
	dropped, err := p.findAll(p.current, names)
	if err != nil {
		return err
	}
	l, columns := p.keep(slices.DeleteFunc(p.current.positions(), func(at int) bool { return slices.Contains(dropped, at) }))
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
		columns[at].Name = pair.Value.Value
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

func (l project) origin(c int) (int, bool) { return l[c].from, l[c].expr == nil }

func (l project) start(s *step) operator {
	return rowWise(func(f column.Frame) (out column.Frame, err error) {
		out = column.Frame{Len: f.Len, Columns: make([]*column.Vector, len(l)), Key: f.Key}
		for c, value := range l {
			switch {
			case !s.demand.columns[c]:
			case value.expr == nil:
				out.Columns[c] = f.Columns[value.from]
			default:
				if out.Columns[c], err = value.expr.Eval(f); err != nil {
					return out, fmt.Errorf("column %q: %w", s.Columns[c].Name, err)
				}
			}
		}
		return out, nil
	})
}
