package expr

import (
	"math"
	"math/big"
	"math/bits"

	"sluice/internal/column"
)

var zero column.Int128

func signOf(x column.Int128) int { return x.Cmp(zero) }

// hasDigits reports whether x has at most that many digits.
func hasDigits(x column.Int128, digits int) bool {
	abs := x.Abs()
	return abs.Hi >= 0 && abs.Cmp(column.Pow10(digits)) < 0
}

// divide returns the quotient, cut toward zero, and the remainder.
func divide(x, y column.Int128) (quotient, remainder column.Int128) {
	a, b := x.Abs(), y.Abs()
	switch {
	case b.Hi == 0:
		quotient.Hi = int64(uint64(a.Hi) / b.Lo)
		quotient.Lo, remainder.Lo = bits.Div64(uint64(a.Hi)%b.Lo, a.Lo, b.Lo)
	case a.Cmp(b) < 0:
		remainder = a
	default:
		q, r := new(big.Int).QuoRem(a.Big(), b.Big(), new(big.Int))
		quotient, remainder = fromBig(q), fromBig(r)
	}
	if x.Hi^y.Hi < 0 {
		quotient = quotient.Neg()
	}
	if x.Hi < 0 {
		remainder = remainder.Neg()
	}
	return quotient, remainder
}

// fromBig takes a number that fits.
func fromBig(b *big.Int) column.Int128 {
	low := new(big.Int).And(b, new(big.Int).SetUint64(math.MaxUint64))
	return column.Int128{Hi: new(big.Int).Rsh(b, 64).Int64(), Lo: low.Uint64()}
}

// fromFloat converts a whole double.
func fromFloat(f float64) (column.Int128, bool) {
	switch abs := math.Abs(f); {
	case abs < 1<<63:
		return column.Int128From(int64(f)), true
	case abs < 1<<127:
		high := math.Floor(abs / (1 << 64))
		x := column.Int128{Hi: int64(high), Lo: uint64(abs - high*(1<<64))}
		if f < 0 {
			x = x.Neg()
		}
		return x, true
	}
	return zero, false
}

// rounding is what happens to digits that are dropped.
type rounding uint8

const (
	halfAway rounding = iota
	towardZero
	down
	up
)

// rescale moves x from one scale to another, and reports whether it fits 128 bits. Scales may be negative.
func rescale(x column.Int128, from, to int, mode rounding) (column.Int128, bool) {
	switch {
	case to == from || x == zero:
		return x, true
	case to-from > column.WideDigits:
		return zero, false
	case to > from:
		return x.Mul(column.Pow10(to - from))
	case from-to > column.WideDigits:
		return zero, true
	}
	unit := column.Pow10(from - to)
	quotient, remainder := divide(x, unit)
	step := signOf(remainder)
	rest, _ := unit.Add(remainder.Abs().Neg())
	if mode == halfAway && remainder.Abs().Cmp(rest) >= 0 || mode == down && step < 0 || mode == up && step > 0 {
		return quotient.Add(column.Int128From(int64(step)))
	}
	return quotient, true
}

// rescaleExactly is rescale that is false if a digit would be lost.
func rescaleExactly(x column.Int128, from, to int) (column.Int128, bool) {
	y, ok := rescale(x, from, to, towardZero)
	return y, ok && compareExact(x, from, y, to) == 0
}

func compareExact(x column.Int128, xScale int, y column.Int128, yScale int) int {
	if xScale > yScale {
		return -compareExact(y, yScale, x, xScale)
	}
	scaled, ok := rescale(x, xScale, yScale, towardZero)
	if !ok {
		return signOf(x)
	}
	return scaled.Cmp(y)
}

// sameScale returns both vectors' values at the larger of their scales, if all fit 64 bits.
func sameScale(a, b *column.Vector) (x, y []int64, ok bool) {
	scale := int(max(a.Type.Scale, b.Type.Scale))
	if x, ok = atScale(a, scale); ok {
		y, ok = atScale(b, scale)
	}
	return x, y, ok
}

// atScale returns v's values at a scale no less than its own, if all fit 64 bits.
func atScale(v *column.Vector, scale int) ([]int64, bool) {
	more := scale - int(v.Type.Scale)
	switch {
	case v.High != nil || more > column.NarrowDigits:
		return nil, false
	case more == 0:
		return v.Ints, true
	}
	out := make([]int64, v.Len)
	return out, multiplyInts(out, v.Ints, []int64{int64(column.Pow10(more).Lo)})
}

// The loops below report whether no row wrapped around.

func addInts(out, x, y []int64) bool {
	mx, my, wrapped := maskOf(x), maskOf(y), int64(0)
	for i := range out {
		a, b := x[i&mx], y[i&my]
		sum := a + b
		out[i], wrapped = sum, wrapped|(a^sum)&(b^sum)
	}
	return wrapped >= 0
}

func subtractInts(out, x, y []int64) bool {
	mx, my, wrapped := maskOf(x), maskOf(y), int64(0)
	for i := range out {
		a, b := x[i&mx], y[i&my]
		difference := a - b
		out[i], wrapped = difference, wrapped|(a^b)&(a^difference)
	}
	return wrapped >= 0
}

func multiplyInts(out, x, y []int64) bool {
	mx, my, wrapped := maskOf(x), maskOf(y), int64(0)
	for i := range out {
		a, b := x[i&mx], y[i&my]
		hi, lo := bits.Mul64(uint64(a), uint64(b))
		signedHi := int64(hi) - a>>63&b - b>>63&a
		out[i], wrapped = int64(lo), wrapped|(signedHi^int64(lo)>>63)
	}
	return wrapped == 0
}

// divideInts and remainderInts also give up on a divisor of zero.

func divideInts(out, x, y []int64) bool {
	mx, my := maskOf(x), maskOf(y)
	for i := range out {
		a, b := x[i&mx], y[i&my]
		if b == 0 || a == math.MinInt64 {
			return false
		}
		out[i] = a / b
	}
	return true
}

func remainderInts(out, x, y []int64) bool {
	mx, my := maskOf(x), maskOf(y)
	for i := range out {
		if y[i&my] == 0 {
			return false
		}
		out[i] = x[i&mx] % y[i&my]
	}
	return true
}
