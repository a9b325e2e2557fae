package pipeline

import (
	"slices"

	"sluice/internal/column"
)

// partitioning is how dedupe and window see their input: in groups, each in an order.
type partitioning struct {
	by    []int
	order ordering
}

func (l partitioning) demand(s *step) demand {
	d := s.passed()
	d.key = true
	d.add(l.by...)
	l.order.addTo(d)
	return d
}

func (l partitioning) origin(c int) (int, bool) { return c, slices.Contains(l.by, c) }

// redo emits what a change did to the groups that it touched.
type redo func(rows *groupedRows, out emitter) error

// start returns an operator that keeps the input's rows, with a redo of its own.
func (l partitioning) start(s *step, newRedo func() redo) operator {
	return &keyed{step: s, columns: [][]int{l.by}, create: func() remembering { return &partitioner{partitioning: l, redo: newRedo()} }}
}

type partitioner struct {
	partitioning
	redo   redo
	groups column.Index
	rows   groupedRows
}

func (p *partitioner) size() int { return p.groups.Size() + p.rows.size() }

func (p *partitioner) apply(_ *flow, in []input, out emitter) error {
	err := in[0].change(func(f column.Frame, removed bool) (err error) {
		groups := p.groups.Add(f.Pick(p.by), f.Len)
		p.rows.grow(p.groups.Len())
		if f.Key, err = p.order.key(f); err == nil {
			p.rows.take(f, groups, removed)
		}
		return err
	})
	if err != nil {
		return err
	}
	p.rows.mark()
	defer p.rows.settle()
	if out == nil {
		return nil
	}
	return p.redo(&p.rows, out)
}
