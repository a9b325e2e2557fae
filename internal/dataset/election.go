package dataset

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"hash/maphash"
	"slices"

	"sluice/internal/column"
	"sluice/internal/table"
)

// passKeys is about the most keys that an election holds in memory at once.
var passKeys int64 = 1 << 20

// election finds the winning row of some keys, reading only the columns that the rule names.
type election struct {
	ballot
	table   *table.Table
	in, out []*table.File // the rows that are live unless they lose, and those that are not unless they win
	touched []*table.File // the rows whose keys are elected
	all     bool          // touched is in and out
}

// candidate is the best row of a key so far.
type candidate struct {
	version []byte // in an order of bytes; empty for null
	id      int64
	deletes bool
}

// run returns the ids of the rows that change sides.
func (e *election) run(ctx context.Context) (idSet, error) {
	moves, seed := idSet{}, maphash.MakeSeed()
	passes := uint64((table.CountRows(e.touched) + passKeys - 1) / passKeys)
	for pass := range passes {
		share := func(key []*column.Vector, n int) []int32 {
			var text []byte
			return slices.DeleteFunc(column.Sequence(n), func(row int32) bool {
				if passes == 1 {
					return false
				}
				text = column.AppendKey(text[:0], key, int(row))
				return maphash.Bytes(seed, text)%passes != pass
			})
		}
		if err := e.pass(ctx, share, moves); err != nil {
			return nil, err
		}
	}
	return moves, nil
}

// pass elects the touched keys that share picks.
func (e *election) pass(ctx context.Context, share func([]*column.Vector, int) []int32, moves idSet) error {
	var keys column.Index
	number, match := keys.Add, table.Filter{Match: share}
	if !e.all {
		err := e.scan(ctx, e.touched, e.columns[:e.keys], match, func(f column.Frame) error {
			keys.Add(f.Columns, f.Len)
			match.Within = column.Span(match.Within, f.Columns[0])
			return nil
		})
		if err != nil {
			return err
		}
		number, match.Match = keys.Find, func(key []*column.Vector, n int) []int32 {
			numbers := keys.Find(key, n)
			return slices.DeleteFunc(column.Sequence(n), func(row int32) bool { return numbers[row] < 0 })
		}
	}
	var best []candidate
	for side, files := range [][]*table.File{e.in, e.out} {
		err := e.scan(ctx, files, e.columns, match, func(f column.Frame) error {
			numbers := number(f.Columns[:e.keys], f.Len)
			best = append(best, make([]candidate, keys.Len()-len(best))...)
			if side == 0 {
				for _, id := range f.Key[0].Ints {
					moves.toggle(id) // and back again below, if it wins
				}
			}
			return e.challenge(f, numbers, best)
		})
		if err != nil {
			return err
		}
	}
	for _, winner := range best {
		if winner.id != 0 && !winner.deletes {
			moves.toggle(winner.id)
		}
	}
	return nil
}

// challenge puts each row in the place of its key's best one, if it is better.
func (e *election) challenge(f column.Frame, numbers []int32, best []candidate) error {
	deletes := make([]bool, f.Len)
	if e.deleteWhen != nil {
		rows, err := e.deleteWhen.Select(f)
		if err != nil {
			return fmt.Errorf("delete_when: %w", err)
		}
		for _, row := range rows {
			deletes[row] = true
		}
	}
	var version []byte
	for row, id := range f.Key[0].Ints {
		if version = version[:0]; !f.Columns[e.keys].IsNull(row) {
			version = column.AppendKey(version, f.Columns[e.keys:e.keys+1], row)
		}
		if b := &best[numbers[row]]; cmp.Or(bytes.Compare(version, b.version), cmp.Compare(id, b.id)) > 0 {
			*b = candidate{append(b.version[:0], version...), id, deletes[row]}
		}
	}
	return nil
}

// scan emits the rows whose keys match, and refuses one that has no key.
func (e *election) scan(ctx context.Context, files []*table.File, columns column.Schema, filter table.Filter, emit func(column.Frame) error) error {
	for c := range e.keys {
		filter.Columns = append(filter.Columns, c)
	}
	return e.table.Scan(ctx, files, table.Selection{Columns: columns, Filter: &filter}, func(f column.Frame) error {
		for c, v := range f.Columns[:e.keys] {
			if slices.Contains(v.Nulls, true) {
				return Refuse("a row has no value for %q, which is in the primary_key", columns[c].Name)
			}
		}
		return emit(f)
	})
}
