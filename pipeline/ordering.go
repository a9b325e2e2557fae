package pipeline

import (
	"slices"

	"sluice/config"
	"sluice/internal/column"
	"sluice/internal/expr"
)

// ordering is what rows are sorted by, ahead of their keys.
type ordering []expr.Ordering

func (p *planner) ordering(terms []config.Order) (ordering, error) {
	var o ordering
	for _, term := range terms {
		source := term.By.Value
		if p.current.Columns.Find(source) >= 0 {
			source = expr.Quote(source)
		}
		by, err := expr.Compile(source, p.current.Columns)
		if err != nil {
			return nil, p.errorf(term.By.Line, "%v", err)
		}
		if len(by.Columns()) == 0 {
			return nil, p.errorf(term.By.Line, "%s is the same for every row; name a column to order by", source)
		}
		o = append(o, expr.Ordering{By: by, Descending: term.Descending, NullsFirst: term.NullsFirst})
	}
	return o, nil
}

func (o ordering) addTo(d demand) {
	for _, term := range o {
		d.read(term.By)
	}
}

// key returns f's key with bytes in front that sort as the ordering says, unless that is empty.
func (o ordering) key(f column.Frame) ([]*column.Vector, error) {
	if len(o) == 0 {
		return f.Key, nil
	}
	values := make([]*column.Vector, len(o))
	for i, term := range o {
		var err error
		if values[i], err = term.By.Eval(f); err != nil {
			return nil, err
		}
	}
	out := &column.Vector{Type: binaryType, Len: f.Len, Offsets: make([]int, f.Len+1)}
	for row := range f.Len {
		for i, term := range o {
			marker := len(out.Data)
			out.Data = column.AppendKey(out.Data, values[i:i+1], row)
			if term.NullsFirst && values[i].IsNull(row) {
				out.Data[marker] = 0
			}
			for at := marker + 1; term.Descending && at < len(out.Data); at++ {
				out.Data[at] = ^out.Data[at]
			}
		}
		out.Offsets[row+1] = len(out.Data)
	}
	return slices.Concat([]*column.Vector{out}, f.Key), nil
}

// strip undoes key.
func (o ordering) strip(f column.Frame) column.Frame {
	f.Key = f.Key[min(len(o), 1):]
	return f
}

// sorting only gives rows new keys: a table's order is that of its keys.
type sorting struct{ ordering }

func (p *planner) sort(terms []config.Order) error {
	o, err := p.ordering(terms)
	if err == nil {
		p.push(sorting{o}, p.current.Columns, slices.Concat([]column.Type{binaryType}, p.current.Key))
	}
	return err
}

func (l sorting) demands(s *step) []demand {
	d := s.passed()
	if d.key {
		l.addTo(d)
	}
	return []demand{d}
}

func (sorting) origin(c int) (int, bool) { return c, true }
func (sorting) cost() string             { return "it gives each changed row its place, and moves no other" }

func (l sorting) start(s *step) operator {
	return rowWise(func(f column.Frame, emit func(column.Frame) error) (err error) {
		if s.demand.key {
			if f.Key, err = l.key(f); err != nil {
				return err
			}
		}
		return emit(s.demand.only(f))
	})
}
