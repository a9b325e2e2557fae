package pipeline

import (
	"fmt"
	"math"
	"math/big"
	"strings"

	"sluice/internal/column"
)

// spread is the variance or the standard deviation. The textbook formula from the sums of values
// and of squares loses every digit in doubles, but here both sums are exact.
type spread struct {
	perGroup[spreadTotal]
	name  string
	scale int
}

type spreadTotal struct {
	sum, squares doubleTotal
	values       int64
}

func (t *spread) add(groups []int32, in argument, from int, removed bool) {
	var buffer [3]float64
	for i, g := range groups {
		if in.values.IsNull(from + i) {
			continue
		}
		total, parts := &t.groups[g], asDoubles(buffer[:0], in.values, from+i)
		total.values += sign(removed)
		for _, a := range parts {
			total.sum.add(a, sign(removed))
			for _, b := range parts {
				product := float64(a * b)
				total.squares.add(product, sign(removed))
				total.squares.add(math.FMA(a, b, -product), sign(removed))
			}
		}
	}
}

// asDoubles appends doubles that add up to exactly a row's value, unscaled.
func asDoubles(parts []float64, v *column.Vector, row int) []float64 {
	if v.Type == doubleType {
		return append(parts, v.Floats[row])
	}
	const bits = 48
	x := v.Exact(row)
	if small := int64(x.Lo); x.IsInt64() && small > -1<<bits && small < 1<<bits {
		return append(parts, float64(small))
	}
	middle := x.Lo>>bits | uint64(uint32(x.Hi))<<(64-bits)
	return append(parts, float64(x.Lo&(1<<bits-1)), math.Ldexp(float64(middle), bits), math.Ldexp(float64(x.Hi>>32), 2*bits))
}

func (t *spread) appendResult(out *column.Vector, group int32) error {
	total := &t.groups[group]
	divisor := total.values - 1
	if strings.HasSuffix(t.name, "_pop") {
		divisor++
	}
	if divisor <= 0 {
		out.AppendNull()
		return nil
	}
	if total.squares.nans+total.squares.above+total.squares.below > 0 {
		return fmt.Errorf("%s is out of range: a value is too large or not a number", t.name)
	}
	n, sum, squares := new(big.Float).SetInt64(total.values), total.sum.exact(), total.squares.exact()
	squares.Mul(squares, n).Sub(squares, sum.Mul(sum, sum))
	unit := new(big.Float).SetPrec(exactBits).SetInt(column.Pow10(t.scale).Big())
	unit.Mul(unit, unit).Mul(unit, n).Mul(unit, new(big.Float).SetInt64(divisor))
	result, _ := new(big.Float).SetPrec(53).Quo(squares, unit).Float64()
	if result = max(result, 0); strings.HasPrefix(t.name, "stddev") {
		result = math.Sqrt(result)
	}
	out.AppendFloat(result)
	return nil
}
