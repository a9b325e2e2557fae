package pipeline

import (
	"fmt"

	"sluice/config"
	"sluice/internal/column"
	"sluice/internal/expr"
)

// filter keeps the rows where a condition is true.
type filter struct {
	byRow
	condition *expr.Expr
}

func (p *planner) condition(source config.Text) (filter, error) {
	condition, err := expr.CompileCondition(source.Value, p.current.Columns)
	if err != nil {
		return filter{}, p.errorf(source.Line, "%v", err)
	}
	return filter{condition: condition}, nil
}

func (p *planner) filter(source config.Text) error {
	l, err := p.condition(source)
	if err == nil {
		p.push(l, p.current.Columns, p.current.Key)
	}
	return err
}

func (l filter) demands(s *step) []demand {
	d := s.passed()
	d.read(l.condition)
	return []demand{d}
}

func (filter) origin(c int) (int, bool) { return c, true }

func (l filter) start(s *step) operator {
	return rowWise(func(f column.Frame, emit func(column.Frame) error) error {
		rows, err := l.condition.Select(f)
		if err != nil {
			return err
		}
		return emit(s.demand.only(f).Keep(rows))
	})
}

// check is a filter that tells of the rows where its condition is not true.
type check struct {
	filter
	definition config.Check
}

func (p *planner) check(definition config.Check) error {
	l, err := p.condition(definition.Expr)
	if err == nil {
		p.push(check{l, definition}, p.current.Columns, p.current.Key)
	}
	return err
}

func (l check) start(s *step) operator { return &checker{check: l, step: s} }

type checker struct {
	check
	step    *step
	failing int64
}

func (c *checker) apply(_ *flow, in []input, out emitter) error {
	if out == nil && c.definition.OnFail == config.CheckFail {
		return in[0].change(nil)
	}
	return in[0].change(func(f column.Frame, removed bool) error {
		rows, err := c.condition.Select(f)
		if err != nil {
			return err
		}
		if len(rows) < f.Len && c.definition.OnFail == config.CheckFail {
			return c.failure(f, rows)
		}
		if c.failing += sign(removed) * int64(f.Len-len(rows)); out == nil {
			return nil
		}
		if f = c.step.demand.only(f); c.definition.OnFail == config.CheckDrop {
			f = f.Keep(rows)
		}
		return out(f, removed)
	})
}

func (c *checker) failure(f column.Frame, passing []int32) error {
	row := 0
	for row < len(passing) && int(passing[row]) == row {
		row++
	}
	read := c.condition.Columns()
	return fmt.Errorf("%s is not true of a row with %s", c.definition.Expr.Value, describeRow(c.step.Columns, read, f.Pick(read), row))
}

func (c *checker) warnings() []string {
	if c.failing == 0 {
		return nil
	}
	warning := fmt.Sprintf("%s is not true of %s", c.definition.Expr.Value, counted(c.failing, "row"))
	if c.definition.OnFail == config.CheckDrop {
		warning += ", left out"
	}
	return []string{warning}
}
