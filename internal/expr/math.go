package expr

import (
	"errors"
	"math"

	"sluice/internal/column"
)

var mathFunctions = map[string]function{
	"abs":      {1, 1, bindAbs},
	"sign":     plain(integerType, intRows(func(r row) (int64, error) { return bit(r.float(0) > 0) - bit(r.float(0) < 0), nil }), doubleType),
	"round":    {1, 2, rounder(halfAway, math.Round)},
	"trunc":    {1, 2, rounder(towardZero, math.Trunc)},
	"floor":    {1, 1, rounder(down, math.Floor)},
	"ceil":     {1, 1, rounder(up, math.Ceil)},
	"ceiling":  {1, 1, rounder(up, math.Ceil)},
	"mod":      {2, 2, func(_ string, args []*node) (*node, error) { return arithmetic("%", args[0], args[1]) }},
	"pow":      power,
	"power":    power,
	"exp":      plain(doubleType, floatRows(func(r row) (float64, error) { return math.Exp(r.float(0)), nil }), doubleType),
	"sqrt":     plain(doubleType, floatRows(squareRoot), doubleType),
	"cbrt":     partial(math.Cbrt),
	"isnan":    floatTest(math.IsNaN),
	"isinf":    floatTest(func(x float64) bool { return math.IsInf(x, 0) }),
	"isfinite": floatTest(func(x float64) bool { return !math.IsInf(x, 0) && !math.IsNaN(x) }),
	"ln":       logarithm(math.Log),
	"log":      logarithm(log10),
	"log10":    logarithm(log10),
	"log2":     logarithm(math.Log2),
}

var (
	errNegative    = errors.New("the number is negative")
	errNotPositive = errors.New("the number is not above zero")
)

func floatTest(test func(float64) bool) function {
	return plain(booleanType, intRows(func(r row) (int64, error) { return bit(test(r.float(0))), nil }), doubleType)
}

func squareRoot(r row) (float64, error) {
	if r.float(0) < 0 {
		return 0, errNegative
	}
	return math.Sqrt(r.float(0)), nil
}

func logarithm(f func(float64) float64) function {
	return plain(doubleType, floatRows(func(r row) (float64, error) {
		if r.float(0) <= 0 {
			return 0, errNotPositive
		}
		return f(r.float(0)), nil
	}), doubleType)
}

// log10 is exact on powers of ten, where math.Log10 is not: floor(log10(1000)) must be 3.
func log10(x float64) float64 {
	y := math.Log10(x)
	if whole := math.Round(y); !math.IsInf(y, 0) && !math.IsNaN(y) && math.Pow10(int(whole)) == x {
		return whole
	}
	return y
}

func bindAbs(name string, args []*node) (*node, error) {
	x, err := asNumber(name, args[0])
	switch {
	case err != nil:
		return nil, err
	case x.typ == doubleType:
		return apply(name, x.typ, floatRows(func(r row) (float64, error) { return math.Abs(r.float(0)), nil }), x), nil
	}
	return apply(name, x.typ, exactRows(x.typ, func(r row) (column.Int128, error) { return r.exact(0).Abs(), nil }), x), nil
}

func rounder(mode rounding, whole func(float64) float64) bindFunc {
	return func(name string, args []*node) (*node, error) {
		x, err := asNumber(name, args[0])
		if err != nil {
			return nil, err
		}
		places := integer(0)
		if len(args) > 1 {
			if places, err = coerce(name, args[1], integerType); err != nil {
				return nil, err
			}
		}
		if x.typ == doubleType {
			return apply(name, x.typ, floatRows(func(r row) (float64, error) {
				return roundFloat(r.float(0), placesOf(r.int(1)), whole), nil
			}), x, places), nil
		}
		t := x.typ
		if t.Kind == column.Decimal {
			scale := int(t.Scale)
			if places.value != nil {
				scale = min(scale, max(placesOf(places.value.Ints[0]), 0))
			}
			t = column.DecimalOf(x.whole()+1+scale, scale)
		}
		return apply(name, t, exactRows(t, func(r row) (column.Int128, error) {
			kept := min(placesOf(r.int(1)), r.scale(0))
			rounded, _ := rescale(r.exact(0), r.scale(0), kept, mode)
			return inRange(rescale(rounded, kept, int(t.Scale), mode))
		}), x, places), nil
	}
}

// placesOf clamps a count of decimal places to beyond what any number has.
func placesOf(n int64) int { return int(min(max(n, -1000), 1000)) }

func roundFloat(x float64, places int, whole func(float64) float64) float64 {
	if places < 0 {
		if unit := math.Pow10(-places); !math.IsInf(unit, 0) {
			return whole(x/unit) * unit
		}
		return 0
	}
	unit := math.Pow10(places)
	if y := whole(x*unit) / unit; !math.IsInf(y, 0) && !math.IsNaN(y) {
		return y
	}
	return x
}
