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
	groups  []doubleTotal
}

type doubleTotal struct {
	// parts add up to the sum exactly. They ascend in size, and share no bits.
	parts []float64
	// huge has the values that could make the parts overflow.
	huge                       *big.Float
	values, nans, above, below int64
}

// exactBits holds any sum of doubles.
const exactBits = 2200

func (t *doubleSum) grow(groups int) { t.groups = grown(t.groups, groups) }

func (t *doubleSum) add(groups []int32, v *column.Vector, removed bool) {
	for row, g := range groups {
		if !v.IsNull(row) {
			t.groups[g].add(v.Floats[row], sign(removed))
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
	exact := new(big.Float).SetPrec(exactBits)
	if t.huge != nil {
		exact.Set(t.huge)
	}
	for _, part := range t.parts {
		exact.Add(exact, big.NewFloat(part))
	}
	sum, _ = exact.Float64()
	return sum
}

func (t *doubleSum) result(groups []int32) (*column.Vector, error) {
	out := column.New(column.Of(column.Double))
	for _, g := range groups {
		switch total := &t.groups[g]; {
		case total.values == 0:
			out.AppendNull()
		case t.average:
			out.AppendFloat(total.sum() / float64(total.values))
		default:
			out.AppendFloat(total.sum())
		}
	}
	return out, nil
}
