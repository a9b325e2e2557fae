package pipeline

import (
	"slices"

	"sluice/config"
	"sluice/internal/column"
	"sluice/internal/expr"
)

// filter keeps the rows where a condition is true.
type filter struct{ condition *expr.Expr }

func (p *planner) filter(source config.Text) error {
	condition, err := expr.CompileCondition(source.Value, p.current.Columns)
	if err != nil {
		return p.errorf(source.Line, "%v", err)
	}
	p.push(filter{condition}, p.current.Columns, p.current.Key)
	return nil
}

func (l filter) demands(s *step) []demand {
	d := demand{slices.Clone(s.demand.columns), s.demand.key}
	d.add(l.condition.Columns()...)
	return []demand{d}
}

func (filter) origin(c int) (int, bool) { return c, true }

func (l filter) start(s *step) operator {
	return rowWise(func(f column.Frame) (column.Frame, error) {
		rows, err := l.condition.Select(f)
		if err != nil {
			return f, err
		}
		return s.demand.only(f).Keep(rows), nil
	})
}

// only returns f without the columns that are not in demand.
func (d demand) only(f column.Frame) column.Frame {
	f.Columns = slices.Clone(f.Columns)
	for c, wanted := range d.columns {
		if !wanted {
			f.Columns[c] = nil
		}
	}
	return f
}
