package pipeline

import (
	"errors"
	"fmt"

	"sluice/internal/column"
	"sluice/internal/table"
)

// remembering is an operator whose memory grows with its inputs.
type remembering interface {
	operator
	size() int
}

// keyed runs an operator under which rows with different keys never meet. While it fits the
// memory budget it is kept between runs. Beyond that, each run parts the rows that it needs by
// key on local disk, and takes a new operator through each part.
type keyed struct {
	step *step
	// columns has each input's key columns, and prepare, if set, makes them comparable.
	columns [][]int
	prepare func([]*column.Vector) []*column.Vector
	create  func() remembering

	kept    remembering
	held    int // bytes
	repeats repeats
}

// spillPlan is how a step runs when its operator does not fit the budget.
type spillPlan struct {
	parts int // zero while it fits
	// unbounded says that parting cannot help, because most rows share one key.
	unbounded bool
}

// errReplan ends a run that has just changed a step's spillPlan. It must start again.
var errReplan = errors.New("a step must spill")

const (
	firstParts = 8
	mostParts  = 512
	// manyKeys is the most changed keys that are worth looking for one by one.
	manyKeys = 1 << 20
)

func (k *keyed) warnings() []string {
	if k.step.spill.unbounded {
		return []string{"it needs more than --memory allows, and cannot spill because most of its rows belong together"}
	}
	return nil
}

func (k *keyed) apply(f *flow, in []input, out emitter) error {
	if k.step.spill.parts > 0 {
		return k.applyInParts(f, in, out)
	}
	if k.kept == nil {
		k.kept = k.create()
	}
	err := k.run(f, k.kept, in, out, len(k.columns[0]) > 0)
	k.repeats = repeatsOf(k.kept)
	return err
}

// run applies an operator and watches its size. More parts can help it only if it is divisible.
func (k *keyed) run(f *flow, op remembering, in []input, out emitter, divisible bool) error {
	weigh := func(part column.Frame, removed bool, out emitter) error {
		if err := out(part, removed); err != nil {
			return err
		}
		size, plan := op.size(), &k.step.spill
		fits := f.memory.grow(size - k.held)
		if k.held = size; fits || size < f.memory.pool.budget/8 || plan.unbounded {
			return nil
		}
		if plan.unbounded = !divisible || plan.parts == mostParts; plan.unbounded {
			return nil
		}
		plan.parts = max(firstParts, 4*plan.parts)
		return errReplan
	}
	weighed := make([]input, len(in))
	for i := range in {
		weighed[i] = watched{in[i], weigh}
	}
	return op.apply(f, weighed, out)
}

func (k *keyed) keys(input int, f column.Frame) []*column.Vector {
	if k.prepare == nil {
		return f.Pick(k.columns[input])
	}
	return k.prepare(f.Pick(k.columns[input]))
}

func (k *keyed) applyInParts(f *flow, in []input, out emitter) error {
	if out == nil && len(in) == 1 {
		return in[0].change(nil) // nothing is kept, so there is nothing to catch up
	}
	disk, err := newSpool(f.memory.pool.folder, k.step.spill.parts)
	if err != nil {
		return err
	}
	defer disk.close()
	touched, err := k.spoolRows(f, disk, in)
	if err != nil {
		return err
	}
	k.repeats.forget(touched)
	for part := range k.step.spill.parts {
		old, changed := make([]input, len(in)), make([]input, len(in))
		for i := range in {
			old[i], changed[i] = spooled{in[i], disk, i, part, true}, spooled{in[i], disk, i, part, false}
		}
		op, divisible := k.create(), 2*disk.rows[part] < disk.total
		if err := k.run(f, op, old, nil, divisible); err != nil {
			return err
		}
		before := repeatsOf(op)
		if err := k.run(f, op, changed, out, divisible); err != nil {
			return err
		}
		k.repeats.replace(before, repeatsOf(op))
	}
	f.memory.grow(-k.held)
	k.held = 0
	return nil
}

// spoolRows writes the inputs' changes to disk, and then their old rows with the same keys. It
// returns those keys, or nil if it took all rows.
func (k *keyed) spoolRows(f *flow, disk *spool, in []input) (touched *column.Index, err error) {
	if f.from != nil {
		touched = new(column.Index)
	}
	for i := range in {
		err := in[i].change(func(rows column.Frame, removed bool) error {
			keys, pile := k.keys(i, rows), addedPile
			if removed {
				pile = removedPile
			}
			if touched != nil {
				if touched.Add(keys, rows.Len); touched.Len() > manyKeys {
					touched = nil
				}
			}
			return disk.write(i, pile, rows, keys)
		})
		if err != nil {
			return nil, err
		}
	}
	why := fmt.Sprintf("it does not fit --memory, so it keeps nothing between runs and works in %d parts on disk", k.step.spill.parts)
	f.meter.scanned(k.step.label, why)
	for i := 0; i < len(in) && disk.total > 0; i++ {
		var filter *table.Filter
		if touched != nil {
			filter = keyFilter(k.columns[i], touched, k.prepare)
		}
		err := in[i].before(why, filter, func(rows column.Frame) error {
			if filter != nil {
				rows = rows.Keep(filter.Match(rows.Pick(filter.Columns), rows.Len))
			}
			return disk.write(i, oldPile, rows, k.keys(i, rows))
		})
		if err != nil {
			return nil, err
		}
	}
	return touched, disk.flush()
}

// spooled is one part of an input: its change or, if old, the change from nothing to its old rows.
type spooled struct {
	input
	disk        *spool
	index, part int
	old         bool
}

func (s spooled) change(out emitter) error {
	read := func(p pile) error {
		return s.disk.read(s.index, p, s.part, func(f column.Frame) error { return out(f, p == removedPile) })
	}
	if s.old {
		return read(oldPile)
	}
	if err := read(removedPile); err != nil {
		return err
	}
	return read(addedPile)
}

func (s spooled) before(_ string, _ *table.Filter, out func(column.Frame) error) error {
	if s.old {
		return nil
	}
	return s.disk.read(s.index, oldPile, s.part, out)
}
