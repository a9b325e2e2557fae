package pipeline

import (
	"math"
	"math/big"

	"sluice/internal/column"
)

// doubleSum adds doubles without rounding and rounds once, for the result. So the order of the
// rows does not matter, and removing 1e18 from 1e18 + 1 leaves 1.
type doubleSum struct {
	average bool
	perGroup[doubleTotal]
}

type doubleTotal struct {
	// parts add up to the sum exactly. They ascend in size, and share no bits.
	parts []float64
	// huge has the values that could make the parts overflow.
	huge                       *big.Float
	values, nans, above, below int64
}

// exactBits holds any sum of doubles, and its square.
const exactBits = 4400

func (t *doubleSum) add(groups []int32, in argument, from int, removed bool) {
	for i, g := range groups {
		if !in.values.IsNull(from + i) {
			t.groups[g].add(in.values.Floats[from+i], sign(removed))
		}
	}
}

func (t *doubleTotal) add(x float64, times int64) {
	t.values += times
	switch {
	case math.Abs(x) < 0x1p950:
		t.addPart(x * float64(times))
	case math.IsNaN(x):
		t.nans += times
	case math.IsInf(x, 1):
		t.above += times
	case math.IsInf(x, -1):
		t.below += times
	default:
		if t.huge == nil {
			t.huge = new(big.Float).SetPrec(exactBits)
		}
		t.huge.Add(t.huge, big.NewFloat(x*float64(times)))
	}
}

// addPart adds x to each part in turn, and keeps what each addition rounded away.
func (t *doubleTotal) addPart(x float64) {
	kept := t.parts[:0]
	for _, part := range t.parts {
		sum := x + part
		share := sum - x
		if lost := (x - (sum - share)) + (part - share); lost != 0 {
			kept = append(kept, lost)
		}
		x = sum
	}
	t.parts = append(kept, x)
}

func (t *doubleTotal) sum() float64 {
	switch {
	case t.nans > 0 || t.above > 0 && t.below > 0:
		return math.NaN()
	case t.above > 0:
		return math.Inf(1)
	case t.below > 0:
		return math.Inf(-1)
	}
	sum := 0.0
	if t.huge == nil && len(t.parts) <= 2 {
		for _, part := range t.parts {
			sum += part
		}
		return sum
	}
	sum, _ = t.exact().Float64()
	return sum
}

func (t *doubleTotal) exact() *big.Float {
	exact := new(big.Float).SetPrec(exactBits)
	if t.huge != nil {
		exact.Set(t.huge)
	}
	for _, part := range t.parts {
		exact.Add(exact, big.NewFloat(part))
	}
	return exact
}

func (t *doubleSum) appendResult(out *column.Vector, group int32) error {
	switch total := &t.groups[group]; {
	case total.values == 0:
		out.AppendNull()
	case t.average:
		out.AppendFloat(total.sum() / float64(total.values))
	default:
		out.AppendFloat(total.sum())
	}
	return nil
}
