package expr

import (
	"errors"
	"math"

	"sluice/internal/column"
)

var trigonometricFunctions = map[string]function{
	"sin":     partial(math.Sin),
	"cos":     partial(math.Cos),
	"tan":     partial(math.Tan),
	"asin":    partial(math.Asin),
	"acos":    partial(math.Acos),
	"atan":    partial(math.Atan),
	"atan2":   plain(doubleType, floatRows(func(r row) (float64, error) { return math.Atan2(r.float(0), r.float(1)), nil }), doubleType, doubleType),
	"radians": partial(func(x float64) float64 { return x * (math.Pi / 180) }),
	"degrees": partial(func(x float64) float64 { return x * (180 / math.Pi) }),
	"pi": {0, 0, func(string, []*node) (*node, error) {
		return constant(&column.Vector{Type: doubleType, Len: 1, Floats: []float64{math.Pi}}), nil
	}},
}

var errDomain = errors.New("the function is not defined there")

// partial is a function of a double that fails where it would turn a number into NaN.
func partial(f func(float64) float64) function {
	return plain(doubleType, floatRows(func(r row) (float64, error) {
		y := f(r.float(0))
		if math.IsNaN(y) && !math.IsNaN(r.float(0)) {
			return 0, errDomain
		}
		return y, nil
	}), doubleType)
}
