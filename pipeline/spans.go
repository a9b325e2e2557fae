package pipeline

import (
	"cmp"
	"fmt"

	"sluice/config"
	"sluice/internal/column"
	"sluice/internal/expr"
)

// span is a key that matches where the left row's low to high overlaps the right row's start to
// end. For a range the right side is one point, and for between the left is.
type span struct {
	left       int
	low, high  *expr.Expr
	start, end int
	open       bool // a null start or end has no limit; otherwise it matches nothing
	as         column.Type
}

func (p *planner) span(right *step, key config.Key) (s span, err error) {
	if s.left, err = p.find(p.current, key.Left); err != nil {
		return s, err
	}
	ends := []config.Text{key.Right, key.Right}
	if s.open = key.Between != nil; s.open {
		ends = key.Between
	}
	at, err := p.findAll(right, ends)
	if err != nil {
		return s, err
	}
	s.start, s.end = at[0], at[1]
	field := p.current.Columns[s.left]
	compared := holding(field.Type, holding(right.Columns[s.start].Type, right.Columns[s.end].Type))
	if !compared.IsNumber() && !compared.IsTime() && compared.Kind != column.Null {
		return s, p.errorf(key.Left.Line, "a range needs numbers on both sides, or dates and timestamps, but %q is a %s and %q is a %s",
			field.Name, field.Type.Name(), right.Columns[s.start].Name, right.Columns[s.start].Type.Name())
	}
	low, high := expr.Quote(field.Name), expr.Quote(field.Name)
	if r := key.Range; r != nil && field.Type.Kind != column.Null {
		amount := "%s"
		switch {
		case r.Unit != "" && field.Type.IsNumber():
			return s, p.errorf(key.Left.Line, "%q is a number, so its range takes no unit", field.Name)
		case r.Unit == "" && field.Type.Kind == column.Timestamp:
			return s, p.errorf(key.Left.Line, "%q is a timestamp, so its range needs a unit, such as minutes", field.Name)
		case field.Type.IsTime():
			amount = "INTERVAL '%s " + cmp.Or(r.Unit, "days") + "'"
		}
		low, high = low+" - "+fmt.Sprintf(amount, r.Below), high+" + "+fmt.Sprintf(amount, r.Above)
	}
	if s.low, err = expr.Compile(low, p.current.Columns); err == nil {
		s.high, err = expr.Compile(high, p.current.Columns)
	}
	if err != nil {
		return s, p.errorf(key.Left.Line, "the range of %q: %v", field.Name, err)
	}
	s.as = holding(compared, holding(s.low.Type(), s.high.Type()))
	return s, nil
}

// leftBounds returns each span's low and high, one after the other.
func (m matching) leftBounds(f column.Frame) (bounds []*column.Vector, err error) {
	for _, s := range m.spans {
		for _, e := range []*expr.Expr{s.low, s.high} {
			v, err := e.Eval(f)
			if err == nil {
				v, err = coerce(v, s.as)
			}
			if err != nil {
				return nil, err
			}
			bounds = append(bounds, v)
		}
	}
	return bounds, nil
}

// rightBounds returns each span's start and end, one after the other.
func (m matching) rightBounds(f column.Frame) (bounds []*column.Vector, err error) {
	for _, s := range m.spans {
		for _, at := range []int{s.start, s.end} {
			v, err := coerce(f.Columns[at], s.as)
			if err != nil {
				return nil, err
			}
			bounds = append(bounds, v)
		}
	}
	return bounds, nil
}
