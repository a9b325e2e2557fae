package expr

import (
	"fmt"
	"math"

	"sluice/internal/column"
)

// cast converts n. A pair of types that can never be converted is an error now.
func cast(n *node, to target) (*node, error) {
	from := n.typ
	if to.lossless {
		switch {
		case from.IsNumber() || from == nullType:
			return n, nil
		case from == booleanType:
			to = targetOf(integerType)
		}
	}
	switch {
	case from == nullType:
		return null(to.typ), nil
	case from == to.typ && !to.bounded():
		typed := *n
		typed.untyped = false
		return &typed, nil
	}
	k := castKernel(from, to)
	if k == nil {
		return nil, errCast(from, to.name)
	}
	out := apply("cast to "+to.name, to.typ, k, n)
	if to.digits != 0 {
		out.digits = min(out.digits, to.digits)
	}
	return out, nil
}

func errCast(from column.Type, to string) error {
	return fmt.Errorf("cannot cast %s to %s", from.Name(), to)
}

// castNow casts a literal, whose failure is a mistake in the expression.
func castNow(n *node, to target) (*node, error) {
	out, err := cast(n, to)
	if err == nil {
		_, err = out.eval(scope{n: 1})
	}
	return out, err
}

func castKernel(from column.Type, to target) kernel {
	switch t := to.typ; {
	case t == textType && from == jsonType, t == integerType && from == booleanType && !to.bounded():
		return retype
	case t == textType:
		return textRows(appendText)
	case from.IsBytes():
		return parseKernel(to)
	case t == jsonType:
		return textRows(appendJSON)
	case t == dateType && from == timestampType:
		return datesOf
	case t == timestampType && from == dateType:
		return mapInts(func(day int64) int64 { return day * column.MicrosPerDay })
	case t.IsTime() || from.IsTime():
		return nil
	case t == booleanType && from == doubleType:
		return intRows(func(r row) (int64, error) { return bit(r.float(0) != 0), nil })
	case t == booleanType:
		return intRows(func(r row) (int64, error) { return bit(r.exact(0) != zero), nil })
	case t == doubleType:
		return func(args []*column.Vector, _ int) (*column.Vector, error) { return column.Doubles(args[0]), nil }
	case from == doubleType:
		return floatToExact(to)
	}
	return exactToExact(from, to)
}

// appendText prints a value as the column does, except that SQL spells a timestamp with a space.
func appendText(dst []byte, r row) ([]byte, error) {
	if r.args[0].Type == timestampType {
		return timeOf(r.int(0)).AppendFormat(dst, "2006-01-02 15:04:05.999999"), nil
	}
	return r.args[0].AppendText(dst, r.index(0)), nil
}

func datesOf(args []*column.Vector, n int) (*column.Vector, error) {
	out := make([]int64, n)
	for i, micros := range args[0].Ints {
		out[i] = floorDiv(micros, column.MicrosPerDay)
	}
	return &column.Vector{Ints: out, Nulls: args[0].Nulls}, nil
}

func floatToExact(to target) kernel {
	scale, round := int(to.typ.Scale), math.Round
	if to.digits == 0 {
		round = math.RoundToEven
	}
	return exactRows(to.typ, func(r row) (column.Int128, error) {
		x, ok := fromFloat(round(r.float(0) * math.Pow10(scale)))
		if !ok {
			return zero, to.failure(errRange)
		}
		return to.fit(x, scale)
	})
}

func exactToExact(from column.Type, to target) kernel {
	byRow := exactRows(to.typ, func(r row) (column.Int128, error) { return to.fit(r.exact(0), r.scale(0)) })
	if to.bounded() || !to.typ.IsWide() || to.typ.Scale < from.Scale {
		return byRow
	}
	return func(args []*column.Vector, n int) (*column.Vector, error) {
		if values, ok := atScale(args[0], int(to.typ.Scale)); ok {
			return &column.Vector{Ints: values, Nulls: args[0].Nulls}, nil
		}
		return byRow(args, n)
	}
}
