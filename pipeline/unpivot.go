package pipeline

import (
	"slices"

	"sluice/config"
	"sluice/internal/column"
)

// unpivot repeats the other columns of a row for each of some, with that one's name and value.
type unpivot struct {
	byRow
	kept, turned []int
	names        []string // of the turned
	keepNulls    bool
}

func (p *planner) unpivot(definition config.Unpivot) (err error) {
	l := unpivot{keepNulls: definition.KeepNulls}
	if l.turned, err = p.findAll(p.current, definition.Columns); err != nil {
		return err
	}
	var valueType column.Type
	for i, at := range l.turned {
		f := p.current.Columns[at]
		if listed := definition.Columns[i].Value; column.Fold(listed) != column.Fold(f.Name) {
			f.Name = listed // later steps may compare with it, so a rename must not change it
		}
		valueType, l.names = holding(valueType, f.Type), append(l.names, f.Name)
	}
	l.kept = p.current.without(l.turned)
	_, columns := p.keep(l.kept)
	columns = append(columns, column.Field{Name: definition.Name.Value, Type: textType}, column.Field{Name: definition.Value.Value, Type: valueType})
	p.push(l, columns, slices.Concat(p.current.Key, []column.Type{integerType}))
	return p.distinct(columns, definition.Columns[0].Line)
}

func (l unpivot) demands(s *step) []demand {
	d := s.inputs[0].noDemand()
	d.key = s.demand.key
	d.add(l.turned...)
	for c, at := range l.kept {
		d.columns[at] = s.demand.columns[c]
	}
	return []demand{d}
}

func (l unpivot) origin(c int) (int, bool) {
	if c < len(l.kept) {
		return l.kept[c], true
	}
	return 0, false
}

func (l unpivot) start(s *step) operator {
	names := column.New(textType)
	for _, name := range l.names {
		names.AppendBytes([]byte(name))
	}
	return rowWise(func(f column.Frame, emit func(column.Frame) error) error {
		for from, size := 0, max(frameRows/len(l.turned), 1); from < f.Len; from += size {
			out, err := l.turn(f.Slice(from, min(from+size, f.Len)), names, s.Columns[len(l.kept)+1].Type)
			if err == nil {
				err = emit(s.demand.only(out))
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (l unpivot) turn(f column.Frame, names *column.Vector, valueType column.Type) (column.Frame, error) {
	values := column.New(valueType) // one column after another
	for _, v := range f.Pick(l.turned) {
		v, err := coerce(v, valueType)
		if err != nil {
			return f, err
		}
		values.Append(v)
	}
	var rows, which, cells []int32
	for row := range f.Len {
		for i := range l.turned {
			if cell := i*f.Len + row; l.keepNulls || !values.IsNull(cell) {
				rows, which, cells = append(rows, int32(row)), append(which, int32(i)), append(cells, int32(cell))
			}
		}
	}
	out := column.Frame{Columns: f.Pick(l.kept), Key: f.Key}.Take(rows)
	out.Columns, out.Key = append(out.Columns, names.Take(which), values.Take(cells)), append(out.Key, integers(which))
	return out, nil
}
