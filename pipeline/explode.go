package pipeline

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"sluice/config"
	"sluice/internal/column"
	"sluice/internal/expr"
)

// explode repeats a row for each element of an array, and adds the element's place and the element.
type explode struct {
	byRow
	array, width int
	keepEmpty    bool
}

func (p *planner) explode(definition config.Explode) error {
	array, err := p.find(p.current, definition.Column)
	if err != nil {
		return err
	}
	if t := p.current.Columns[array].Type; !t.IsBytes() && t.Kind != column.Null {
		return p.errorf(definition.Column.Line, "column %q is a %s, not a JSON array", definition.Column.Value, t.Name())
	}
	l := explode{array: array, width: len(p.current.Columns), keepEmpty: definition.KeepEmpty}
	columns := slices.Clone(p.current.Columns)
	if definition.Position.Value != "" {
		columns = append(columns, column.Field{Name: definition.Position.Value, Type: integerType})
		if err := p.distinct(columns, definition.Position.Line); err != nil {
			return err
		}
	}
	columns = append(columns, column.Field{Name: column.Reserved, Type: column.Of(column.JSON)})
	p.push(l, columns, slices.Concat(p.current.Key, []column.Type{integerType}))
	return p.moveLast(definition.Into, definition.Type)
}

func (l explode) demands(s *step) []demand {
	d := s.passed()
	d.add(l.array)
	return []demand{d}
}

func (l explode) origin(c int) (int, bool) { return c, c < l.width }

func (l explode) start(s *step) operator {
	return rowWise(func(f column.Frame, emit func(column.Frame) error) error {
		arrays := f.Columns[l.array]
		for row := 0; row < f.Len; {
			var rows []int32
			elements, places := column.New(column.Of(column.JSON)), column.New(integerType)
			for ; row < f.Len && len(rows) < frameRows; row++ {
				if err := appendElements(elements, arrays, row); err != nil {
					return fmt.Errorf("column %q: %w", s.Columns[l.array].Name, err)
				}
				if l.keepEmpty && elements.Len == len(rows) {
					elements.AppendNull()
					places.AppendNull()
					rows = append(rows, int32(row))
				}
				for place := int64(1); len(rows) < elements.Len; place++ {
					places.AppendInt(place)
					rows = append(rows, int32(row))
				}
			}
			out := s.passed().only(f).Take(rows)
			if len(s.Columns) > l.width+1 {
				out.Columns = append(out.Columns, places)
			}
			out.Columns, out.Key = append(out.Columns, elements), append(out.Key, places)
			if err := emit(s.demand.only(out)); err != nil {
				return err
			}
		}
		return nil
	})
}

func appendElements(elements, arrays *column.Vector, row int) error {
	if arrays.IsNull(row) {
		return nil
	}
	array := arrays.Bytes(row)
	if arrays.Type.Kind != column.JSON {
		var compact bytes.Buffer
		if json.Compact(&compact, array) != nil {
			return fmt.Errorf("%.60q is not a JSON array", array)
		}
		array = compact.Bytes()
	}
	isArray := expr.Elements(array, func(element []byte) {
		if string(element) == "null" {
			elements.AppendNull()
		} else {
			elements.AppendBytes(element)
		}
	})
	if !isArray && string(array) != "null" {
		return fmt.Errorf("%.60s is not a JSON array", array)
	}
	return nil
}
