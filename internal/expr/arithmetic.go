package expr

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"sluice/internal/column"
)

func arithmetic(op string, left, right *node) (*node, error) {
	additive := op == "+" || op == "-"
	switch {
	case additive && (left.typ == nullType || right.typ == nullType):
		// Until the column has a type, the result could be a number or a date.
		return null(nullType), nil
	case additive && (left.typ.IsTime() || right.typ.IsTime()):
		return dateArithmetic(op, left, right)
	}
	args := []*node{left, right}
	for i := range args {
		var err error
		if args[i], err = asNumber(op, args[i]); err != nil {
			return nil, err
		}
	}
	left, right = args[0], args[1]
	switch {
	case op == "^" || op == "**":
		return power.bind(op, args)
	case op != "/" && (left.typ == nullType || right.typ == nullType):
		return null(nullType), nil
	case op == "/", left.typ == doubleType, right.typ == doubleType, op == "//" && (!isWhole(left.typ) || !isWhole(right.typ)):
		return plain(doubleType, floatKernel(op), doubleType, doubleType).bind(op, args)
	}
	return exactArithmetic(op, left, right)
}

var power = plain(doubleType, floatRows(func(r row) (float64, error) { return math.Pow(r.float(0), r.float(1)), nil }), doubleType, doubleType)

// isWhole reports whether t is an integer, or the wide decimal that a sum of integers is.
func isWhole(t column.Type) bool { return t == integerType || t.IsWide() && t.Scale == 0 }

func bindSign(op string, args []*node) (*node, error) {
	x, err := asNumber(op, args[0])
	switch {
	case err != nil || op == "+":
		return x, err
	case x.typ.IsExact():
		return apply(op, x.typ, exactKernel(op, x.typ), integer(0), x), nil
	}
	return arithmetic("*", integer(-1), x)
}

func exactArithmetic(op string, left, right *node) (*node, error) {
	scale, whole := int(max(left.typ.Scale, right.typ.Scale)), max(left.whole(), right.whole())
	switch op {
	case "+", "-":
		whole++
	case "*":
		scale, whole = int(left.typ.Scale+right.typ.Scale), left.whole()+right.whole()
	}
	if scale > column.WideDigits {
		return nil, fmt.Errorf("the product would have %d digits after the point, and the most is %d; round a factor or cast it to DOUBLE", scale, column.WideDigits)
	}
	if left.typ == integerType && right.typ == integerType {
		return apply(op, integerType, exactKernel(op, integerType), left, right), nil
	}
	t := column.DecimalOf(whole+scale, scale)
	if op == "//" {
		t = column.DecimalOf(column.WideDigits, 0)
	}
	n := apply(op, t, exactKernel(op, t), left, right)
	n.digits = min(n.digits, whole+scale)
	return n, nil
}

var intLoops = map[string]func(out, x, y []int64) bool{"+": addInts, "-": subtractInts, "*": multiplyInts, "//": divideInts, "%": remainderInts}

// exactKernel tries all rows in 64 bits. If that goes wrong anywhere, be it under a null, it goes
// row by row in 128, which alone may fail.
func exactKernel(op string, t column.Type) kernel {
	loop := intLoops[op]
	wide := exactRows(t, func(r row) (column.Int128, error) { return exactRow(op, r) })
	return func(args []*column.Vector, n int) (*column.Vector, error) {
		x, y, ok := args[0].Ints, args[1].Ints, args[0].High == nil && args[1].High == nil
		if op != "*" {
			x, y, ok = sameScale(args[0], args[1])
		}
		if ok {
			if out := make([]int64, n); loop(out, x, y) {
				return &column.Vector{Ints: out, Nulls: nullsOf(args, n)}, nil
			}
		}
		return wide(args, n)
	}
}

func exactRow(op string, r row) (column.Int128, error) {
	if op == "*" {
		return inRange(r.exact(0).Mul(r.exact(1)))
	}
	scale := max(r.scale(0), r.scale(1))
	x, xFits := rescale(r.exact(0), r.scale(0), scale, towardZero)
	y, yFits := rescale(r.exact(1), r.scale(1), scale, towardZero)
	switch {
	case op != "+" && op != "-" && r.exact(1) == zero:
		return zero, errNull
	case !xFits || !yFits:
		return zero, errRange
	case op == "+":
		return inRange(x.Add(y))
	case op == "-":
		return inRange(x.Add(y.Neg()))
	}
	quotient, remainder := divide(x, y)
	if op == "%" {
		return remainder, nil
	}
	return quotient, nil
}

func inRange(x column.Int128, ok bool) (column.Int128, error) {
	if !ok {
		return zero, errRange
	}
	return x, nil
}

func floatKernel(op string) kernel {
	return func(args []*column.Vector, n int) (*column.Vector, error) {
		x, y, out := args[0].Floats, args[1].Floats, make([]float64, n)
		mx, my, nulls := maskOf(x), maskOf(y), nullsOf(args, n)
		switch op {
		case "+":
			for i := range out {
				out[i] = x[i&mx] + y[i&my]
			}
		case "-":
			for i := range out {
				out[i] = x[i&mx] - y[i&my]
			}
		case "*":
			for i := range out {
				out[i] = x[i&mx] * y[i&my]
			}
		case "%":
			for i := range out {
				out[i] = math.Mod(x[i&mx], y[i&my])
			}
			nulls = orZero(nulls, y, n)
		default:
			for i := range out {
				out[i] = x[i&mx] / y[i&my]
			}
			nulls = orZero(nulls, y, n)
		}
		return &column.Vector{Floats: out, Nulls: nulls}, nil
	}
}

// orZero returns nulls with the rows added whose divisor is zero.
func orZero(nulls []bool, divisors []float64, n int) []bool {
	if !slices.Contains(divisors, 0) {
		return nulls
	}
	out, mask := make([]bool, n), maskOf(divisors)
	for i := range out {
		out[i] = divisors[i&mask] == 0 || nulls != nil && nulls[i]
	}
	return out
}

func dateArithmetic(op string, left, right *node) (_ *node, err error) {
	if op == "+" && !left.typ.IsTime() {
		left, right = right, left
	}
	if op == "-" {
		if left, err = adapt(left, right.typ); err != nil {
			return nil, err
		}
		if right, err = adapt(right, left.typ); err != nil {
			return nil, err
		}
	}
	switch {
	case op == "-" && left.typ == dateType && right.typ == dateType:
		return apply(op, integerType, exactKernel(op, integerType), left, right), nil
	case op == "-" && left.typ.IsTime() && right.typ.IsTime():
		return nil, errors.New("timestamps cannot be subtracted; use date_diff('second', start, finish)")
	case left.typ != dateType || !right.typ.IsExact():
		return nil, fmt.Errorf("cannot use %s on %s and %s; move a time with an interval, such as INTERVAL 1 DAY", op, left.typ.Name(), right.typ.Name())
	}
	sign := 1 - 2*bit(op == "-")
	return plain(dateType, intRows(func(r row) (int64, error) {
		if days := r.int(1); days < -maxDays || days > maxDays {
			return 0, errYear
		}
		day := r.int(0) + sign*r.int(1)
		return day, checkTime(day * column.MicrosPerDay)
	}), dateType, integerType).bind(op, []*node{left, right})
}
