package pipeline

import (
	"fmt"
	"slices"
	"strings"

	"sluice/config"
	"sluice/internal/column"
)

// Unless max_rows is set, a join may not give more rows than both of these allow.
const (
	guardRows  = 100_000
	guardTimes = 5
)

// joinGuard counts the rows that go in and out of a join, and judges it on the whole of them.
type joinGuard struct {
	*join
	joining *keyed
	sides   [2]int64
	result  int64
}

func (g *joinGuard) limit(left int64) int64 {
	if g.definition.MaxRows > 0 {
		return g.definition.MaxRows
	}
	return max(guardRows, guardTimes*max(left, g.sides[1]))
}

func (g *joinGuard) apply(f *flow, in []input, out emitter) error {
	counting := make([]input, len(in))
	for i := range in {
		counting[i] = watched{in[i], func(rows column.Frame, removed bool, out emitter) error {
			g.sides[i] += sign(removed) * int64(rows.Len)
			return out(rows, removed)
		}}
	}
	var added, left int64
	leftKnown := g.definition.MaxRows > 0
	err := g.joining.apply(f, counting, func(rows column.Frame, removed bool) error {
		if g.result += sign(removed) * int64(rows.Len); !removed {
			added += int64(rows.Len)
		}
		// The result has at least the added rows, so it can be stopped long before it is built.
		if !f.replay && added > g.limit(max(left, g.sides[0])) {
			if !leftKnown {
				err := in[0].after("it counted the left rows to judge its size", nil, func(rows column.Frame) error {
					left += int64(rows.Len)
					return nil
				})
				if leftKnown = true; err != nil {
					return err
				}
			}
			if added > g.limit(left) {
				return g.tooLarge(left)
			}
		}
		if out == nil {
			return nil
		}
		return out(rows, removed)
	})
	switch {
	case err != nil || f.replay:
		return err
	case g.result > g.limit(g.sides[0]):
		return g.tooLarge(g.sides[0])
	case g.result == 0 && min(g.sides[0], g.sides[1]) > 0 && g.definition.Type == config.JoinInner && !g.definition.AllowEmpty && f.sample == nil:
		return g.noMatch(in)
	}
	return nil
}

func (g *joinGuard) tooLarge(left int64) error {
	if g.definition.MaxRows > 0 {
		return fmt.Errorf("the join would give more than %d rows, its max_rows; dedupe the keys, or raise max_rows", g.definition.MaxRows)
	}
	return fmt.Errorf("the join would give more than %d rows from inputs of %d and %d, because keys repeat on both sides; dedupe the keys, or set max_rows",
		g.limit(left), left, g.sides[1])
}

func (g *joinGuard) noMatch(in []input) error {
	const examples = 3
	var samples [2][]string
	left, right := g.columns()
	for side, columns := range [][]int{left, right} {
		err := in[side].after("it looked for sample keys", nil, func(f column.Frame) error {
			for row := 0; row < f.Len && len(samples[side]) < examples; row++ {
				if key := describeRow(g.joining.step.inputs[side].Columns, columns, f.Pick(columns), row); !slices.Contains(samples[side], key) {
					samples[side] = append(samples[side], key)
				}
			}
			return errEnough
		})
		if err != nil {
			return err
		}
	}
	return fmt.Errorf("no row matches; the current rows have keys such as %s, and %s has %s; set allow_empty if that is expected",
		strings.Join(samples[0], "; "), g.definition.With.Value, strings.Join(samples[1], "; "))
}

func (g *joinGuard) warnings() []string {
	r := g.joining.repeats
	if r.count == 0 {
		return g.joining.warnings()
	}
	var listed []string
	for _, e := range r.examples {
		listed = append(listed, fmt.Sprintf("%s (%d left, %d right)", e.text, e.left, e.right))
	}
	if r.count > len(listed) {
		listed = append(listed, "`sluice repeats` lists them all")
	}
	return append(g.joining.warnings(), fmt.Sprintf("%s has %s, which can multiply rows: %s",
		g.definition.With.Value, counted(int64(r.count), "repeated key"), strings.Join(listed, "; ")))
}
