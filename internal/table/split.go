package table

import (
	"context"
	"slices"

	"sluice/internal/column"
	"sluice/internal/parquet"
)

// mostRanges is how many ranges of ids the log lists for a file. One with more stores its ids.
const mostRanges = 16

// Split parts a dataset's files into the rows whose ids are picked and the rest. A file or a row
// group that goes wholly to one side is not decoded. pick may be called concurrently.
func (t *Table) Split(ctx context.Context, files []*File, layout Layout, pick func(id int64) bool) (picked, rest []*File, err error) {
	n := len(files)
	made := make([]*File, 2*n)
	err = t.derive(ctx, files, made, func(ctx context.Context, i int, r *reader) error {
		r.use(Selection{Layout: layout, NoKey: true})
		sides, err := r.part(pick)
		for side := 0; side < len(sides) && err == nil; side++ {
			made[side*n+i], err = t.putPart(ctx, layout, r.file, sides[side])
		}
		return err
	})
	return present(made[:n]), present(made[n:]), err
}

// part is one side of a split file. It has no groups if it is the whole.
type part struct {
	ids    []int64
	groups []parquet.Group
}

func (r *reader) part(pick func(id int64) bool) (sides [2]part, err error) {
	rows := make([][2][]int32, r.Groups())
	for group := range rows {
		key, err := r.key(group)
		if err != nil {
			return sides, err
		}
		for row, id := range key[0].Ints {
			side := 1
			if pick(id) {
				side = 0
			}
			rows[group][side], sides[side].ids = append(rows[group][side], int32(row)), append(sides[side].ids, id)
		}
	}
	if len(sides[0].ids) == 0 || len(sides[1].ids) == 0 {
		return sides, nil
	}
	for group, bySide := range rows {
		if whole := slices.IndexFunc(bySide[:], func(own []int32) bool { return len(own) == r.Rows(group) }); whole >= 0 {
			g, err := r.copyGroup(group)
			if err != nil {
				return sides, err
			}
			g.Chunks = g.Chunks[:len(r.sel.Columns)]
			sides[whole].groups = append(sides[whole].groups, g)
			continue
		}
		frame, err := r.read(group)
		if err != nil {
			return sides, err
		}
		for side, own := range bySide {
			sides[side].groups = append(sides[side].groups, parquet.EncodeGroup(len(own), frame.Keep(own).Columns))
		}
	}
	return sides, nil
}

func (t *Table) putPart(ctx context.Context, layout Layout, whole *File, p part) (*File, error) {
	switch int64(len(p.ids)) {
	case 0:
		return nil, nil
	case whole.Rows:
		return whole, nil
	}
	f := &File{Rows: int64(len(p.ids)), IDs: rangesOf(p.ids)}
	if f.scattered() {
		layout.Key = layout.KeyTypes()
		for i, g := range p.groups {
			p.groups[i].Chunks, p.ids = append(g.Chunks, parquet.Encode(column.FromInts(layout.Key[0], p.ids[:g.Rows]))), p.ids[g.Rows:]
		}
	}
	return f, t.put(ctx, f, layout, p.groups)
}

// rangesOf returns ascending ids as ranges, or only their span if that would take too many.
func rangesOf(ids []int64) (r Ranges) {
	for _, id := range ids {
		switch last := len(r) - 1; {
		case last >= 0 && r[last][1]+1 == id:
			r[last][1] = id
		case len(r) == mostRanges:
			return Ranges{{ids[0], ids[len(ids)-1]}}
		default:
			r = append(r, [2]int64{id, id})
		}
	}
	return r
}
