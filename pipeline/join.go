package pipeline

import (
	"cmp"
	"maps"
	"slices"

	"sluice/internal/column"
	"sluice/internal/table"
)

// joiner remembers the right rows, and how many left rows have each key. Removed left rows meet
// the old right rows, and added ones the new. The left rows that stay matter only where the right
// side changed, and are found by a scan.
type joiner struct {
	*join
	step   *step
	flow   *flow        // the current one
	keys   column.Index // of the equal keys
	rights groupedRows  // by key; the spans' bounds follow the input's columns
	forest spanForest
	lefts  []int64 // by key
	// partners counts the left rows that match each right row, if unmatched ones are kept.
	partners []int64
	// wasAlone says of the right rows whose partners changed in this run whether they had none.
	wasAlone map[int32]bool
	repeated repeatedKeys
	// paired counts the pairs of this run, and coded is the right rows as rightRows has prepared them.
	paired int
	coded  column.Frame
}

func (j *joiner) size() int {
	return j.keys.Size() + j.rights.size() + 8*len(j.lefts) + 8*len(j.partners) + 40*min(len(j.spans), 1)*j.rights.rows.Len
}

func (j *joiner) apply(f *flow, in []input, out emitter) error {
	j.flow = f
	if err := j.takeRights(in[1]); err != nil {
		return err
	}
	// For each key that changed on the right: the left rows that both versions have.
	staying := map[int32]int64{}
	for _, key := range j.rights.touched {
		if j.lefts[key] > 0 {
			staying[key] = j.lefts[key]
		}
	}
	var departed column.Index // the row keys of removed left rows
	err := in[0].change(func(f column.Frame, removed bool) error {
		p, err := j.probe(f, j.number(f.Pick(j.left), f.Len))
		if err != nil {
			return err
		}
		lefts, change := j.lefts, sign(removed)
		for _, key := range p.keys {
			if key < 0 {
				continue
			}
			if lefts[key] += change; removed && staying[key] > 0 {
				staying[key]--
			}
		}
		if removed && len(staying) > 0 {
			departed.Add(f.Key, f.Len)
		}
		return j.pairChanged(p, removed, out)
	})
	if err == nil {
		err = j.pairStaying(in[0], staying, &departed, out)
	}
	if err == nil && j.keepRight && out != nil {
		err = j.emitUnmatchedRights(out)
	}
	j.settle()
	return err
}

func (j *joiner) takeRights(right input) error {
	err := right.change(func(f column.Frame, removed bool) error {
		bounds, err := j.rightBounds(f)
		if err == nil {
			f.Columns = slices.Concat(f.Columns, bounds)
			j.rights.take(f, j.number(f.Pick(j.right), f.Len), removed)
		}
		return err
	})
	if err != nil {
		return err
	}
	if len(j.spans) > 0 {
		var added []spanEntry
		for i, key := range j.rights.addedIn {
			added = j.appendEntry(added, int32(key), j.rights.born+int32(i))
		}
		j.forest = j.forest.with(added, j.bounds(), &j.rights)
	}
	j.rights.mark()
	if j.keepRight {
		j.partners, j.wasAlone = grown(j.partners, j.rights.rows.Len), map[int32]bool{}
	}
	return nil
}

func (j *joiner) bounds() []*column.Vector {
	return j.rights.rows.Columns[len(j.step.inputs[1].Columns):]
}

// appendEntry leaves out a row that can match nothing.
func (j *joiner) appendEntry(entries []spanEntry, key, row int32) []spanEntry {
	for _, s := range j.spans {
		if !s.open && j.rights.rows.Columns[s.start].IsNull(int(row)) {
			return entries
		}
	}
	return append(entries, spanEntry{key: key, row: row})
}

func (j *joiner) settle() {
	if !j.lastOnly && len(j.spans) == 0 {
		j.repeated.update(j)
	}
	kept, renumbered := j.rights.settle()
	if j.wasAlone, j.paired, j.coded = nil, 0, (column.Frame{}); !renumbered {
		return
	}
	if j.keepRight {
		j.partners = column.FromInts(integerType, j.partners).Take(kept).Ints
	}
	if len(j.spans) > 0 {
		var entries []spanEntry
		for key := range int32(j.rights.groups.len()) {
			for _, row := range j.rights.groups.get(key) {
				entries = j.appendEntry(entries, key, row)
			}
		}
		j.forest = spanForest{}.with(entries, j.bounds(), &j.rights)
	}
}

// number returns the number of each row's equal keys.
func (j *joiner) number(columns []*column.Vector, n int) []int32 {
	keys := j.keys.Add(j.comparable(columns), n)
	j.rights.grow(j.keys.Len())
	j.lefts = grown(j.lefts, j.keys.Len())
	return keys
}

// probe is left rows, ready to be matched.
type probe struct {
	rows         column.Frame
	keys         []int32 // -1 for a row that can match nothing
	search       spanSearch
	inOld, inNew func(row int32) bool
}

func (j *joiner) probe(f column.Frame, keys []int32) (*probe, error) {
	bounds, err := j.leftBounds(f)
	for _, v := range slices.Concat(f.Pick(j.left), bounds) {
		for row, null := range v.Nulls {
			if null {
				keys[row] = -1
			}
		}
	}
	p := &probe{f, keys, spanSearch{left: bounds, right: j.bounds()}, j.rights.inOld, j.rights.inNew}
	if j.lastOnly {
		p.search.only = &j.rights
	}
	return p, err
}

// matches returns the right rows of the old or the new version that a left row matches, in order.
// They are valid until the next call.
func (j *joiner) matches(p *probe, row int, old bool) (rights []int32) {
	switch key := p.keys[row]; {
	case key < 0:
	case len(j.spans) == 0:
		rights = j.rights.of(key, old)
	default:
		rights = j.overlaps(p, row, old)
	}
	if j.lastOnly {
		return lastOf(rights)
	}
	return rights
}

func (j *joiner) overlaps(p *probe, row int, old bool) []int32 {
	p.search.row, p.search.found, p.search.wanted = row, p.search.found[:0], p.inNew
	if old {
		p.search.wanted = p.inOld
	}
	for _, tree := range slices.Backward(j.forest) {
		tree.search(&p.search, p.keys[row])
	}
	slices.SortFunc(p.search.found, j.rights.compare)
	return p.search.found
}

// interrupted looks at the run's context now and then: wide ranges can make one frame take long.
func (j *joiner) interrupted(row int) error {
	if row%256 != 0 {
		return nil
	}
	return j.flow.ctx.Err()
}

// unmatched stands for the right side of a left row that has no match.
var unmatched = []int32{-1}

func (j *joiner) orUnmatched(rights []int32) []int32 {
	if len(rights) == 0 && j.keepLeft {
		return unmatched
	}
	return rights
}

func (j *joiner) pairChanged(p *probe, removed bool, out emitter) error {
	if out == nil && !j.keepRight {
		return nil
	}
	pairs := j.newPairs(p.rows, removed, out)
	for row := pairs.addSole(p.keys, 0); row < p.rows.Len; row = pairs.addSole(p.keys, row+1) {
		for _, right := range j.orUnmatched(j.matches(p, row, removed)) {
			pairs.add(row, right)
		}
		if err := j.interrupted(row); err != nil || pairs.err != nil {
			return cmp.Or(pairs.err, err)
		}
	}
	return pairs.flush()
}

// pairStaying emits what the right side's change does to the left rows that both versions have.
func (j *joiner) pairStaying(left input, staying map[int32]int64, departed *column.Index, out emitter) error {
	maps.DeleteFunc(staying, func(_ int32, rows int64) bool { return rows == 0 })
	if len(staying) == 0 || out == nil && !j.keepRight {
		return nil
	}
	filter := j.affected(staying)
	j.flow.revised = true
	return left.before("right rows changed that left rows may match", filter, func(f column.Frame) error {
		f = f.Keep(filter.Match(f.Pick(filter.Columns), f.Len))
		p, err := j.probe(f, j.keys.Find(j.comparable(f.Pick(j.left)), f.Len))
		if err != nil {
			return err
		}
		removed, added := j.newPairs(f, true, out), j.newPairs(f, false, out)
		var was []int32
		for row, gone := range departed.Find(f.Key, f.Len) {
			if err := cmp.Or(removed.err, added.err, j.interrupted(row)); err != nil {
				return err
			}
			if gone >= 0 {
				continue
			}
			was = append(was[:0], j.orUnmatched(j.matches(p, row, true))...)
			is := j.orUnmatched(j.matches(p, row, false))
			if slices.Equal(was, is) {
				continue
			}
			for _, right := range was {
				if right < 0 || j.lastOnly || !j.rights.inNew(right) {
					removed.add(row, right)
				}
			}
			for _, right := range is {
				if right < 0 || j.lastOnly || !j.rights.inOld(right) {
					added.add(row, right)
				}
			}
		}
		if err := removed.flush(); err != nil {
			return err
		}
		return added.flush()
	})
}

// affected matches the left rows that meet a right row which came or went. It only reads.
func (j *joiner) affected(keys map[int32]int64) *table.Filter {
	var changed spanTree
	if len(j.spans) > 0 {
		var entries []spanEntry
		for key := range keys {
			for _, row := range slices.Concat(j.rights.of(key, true), j.rights.of(key, false)) {
				if j.rights.inOld(row) != j.rights.inNew(row) {
					entries = j.appendEntry(entries, key, row)
				}
			}
		}
		changed = newSpanTree(entries, j.bounds(), &j.rights)
	}
	columns, _ := j.columns()
	return &table.Filter{Columns: columns, Match: func(values []*column.Vector, n int) (rows []int32) {
		f := column.Frame{Len: n, Columns: make([]*column.Vector, j.width)}
		for i, c := range columns {
			f.Columns[c] = values[i]
		}
		p, err := j.probe(f, j.keys.Find(j.comparable(f.Pick(j.left)), n))
		if err != nil {
			return column.Sequence(n) // the failing row may be one that an earlier step leaves out
		}
		for row, key := range p.keys {
			if j.interrupted(row) != nil {
				return nil // the scan ends with the same error
			}
			if key < 0 || !j.rights.isTouched[key] {
				continue
			}
			p.search.row, p.search.found, p.search.only = row, p.search.found[:0], &j.rights
			if changed.search(&p.search, key); len(j.spans) == 0 || len(p.search.found) > 0 {
				rows = append(rows, int32(row))
			}
		}
		return rows
	}}
}
