package table

import (
	"context"
	"slices"

	"sluice/internal/column"
	"sluice/internal/parquet"
	"sluice/internal/worker"
)

// mostRanges is how many ranges of ids the log lists for a file. One with more stores its ids.
const mostRanges = 16

// IDSet is a set of row ids that is safe for concurrent reading.
type IDSet interface {
	Has(id int64) bool
	Within(first, last int64) bool
}

// Split parts a dataset's files into the rows with the given ids and the rest, under the columns
// that each file has. A file or a row group that goes wholly to one side is not decoded.
func (t *Table) Split(ctx context.Context, files []*File, ids IDSet) (picked, rest []*File, err error) {
	var touched []*File
	for _, f := range files {
		some, all := ids.Within(f.Span()), false
		if ranges, ok := ids.(Ranges); ok && some {
			some, all = ranges.Holds(f)
		}
		switch {
		case all:
			picked = append(picked, f)
		case some:
			touched = append(touched, f)
		default:
			rest = append(rest, f)
		}
	}
	n := len(touched)
	made := make([]*File, 2*n)
	err = t.derive(ctx, touched, made, func(ctx context.Context, i int, r *reader) error {
		layout := Layout{Columns: r.columns()}
		r.use(Selection{Layout: layout, NoKey: true})
		sides, err := r.part(ids)
		if err != nil {
			return err
		}
		return worker.Each(len(sides), func(side int) (err error) {
			made[side*n+i], err = t.putPart(ctx, layout, r.file, sides[side])
			return err
		})
	})
	return append(picked, present(made[:n])...), append(rest, present(made[n:])...), err
}

// part is one side of a split file. It has no groups if it is the whole.
type part struct {
	ids    []int64
	groups []parquet.Group
}

func (r *reader) part(pick IDSet) (sides [2]part, err error) {
	picked := make([][]int32, r.Groups())
	sides[1].ids = make([]int64, 0, r.file.Rows)
	for group := range picked {
		key, err := r.key(group)
		if err != nil {
			return sides, err
		}
		ids := key[0].Ints
		if !pick.Within(ids[0], ids[len(ids)-1]) {
			sides[1].ids = append(sides[1].ids, ids...)
			continue
		}
		for row, id := range ids {
			if pick.Has(id) {
				picked[group], sides[0].ids = append(picked[group], int32(row)), append(sides[0].ids, id)
			} else {
				sides[1].ids = append(sides[1].ids, id)
			}
		}
	}
	if len(sides[0].ids) == 0 || len(sides[1].ids) == 0 {
		return sides, nil
	}
	for group, rows := range picked {
		if whole := slices.Index([]int{r.Rows(group), 0}, len(rows)); whole >= 0 {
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
		for side, own := range []column.Frame{frame.Keep(rows), frame.Without(rows)} {
			sides[side].groups = append(sides[side].groups, parquet.EncodeGroup(own.Len, own.Columns))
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
	return t.putRows(ctx, layout, p)
}

// putRows stores a file of a dataset, with its ids in it if the log cannot list them.
func (t *Table) putRows(ctx context.Context, layout Layout, p part) (*File, error) {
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
