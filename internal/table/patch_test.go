package table

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"sluice/internal/column"
)

// joined is a view whose key is a left row's id and then a right row's.
var joined = Layout{
	Columns: column.Schema{{Name: "n", Type: column.Of(column.Integer)}, {Name: "region", Type: column.Of(column.Text)}},
	Key:     []column.Type{column.Of(column.Integer), column.Of(column.Integer)},
}

type joinedRow struct{ left, right int64 }

func joinedFrame(rows []joinedRow) column.Frame {
	f := column.Frame{Len: len(rows)}
	for _, field := range joined.Columns {
		f.Columns, f.Key = append(f.Columns, column.New(field.Type)), append(f.Key, column.New(joined.Key[0]))
	}
	for _, row := range rows {
		f.Columns[0].AppendInt(row.left * 3)
		f.Columns[1].AppendBytes(fmt.Append(nil, "region ", row.right))
		f.Key[0].AppendInt(row.left)
		f.Key[1].AppendInt(row.right)
	}
	return f
}

// revise commits a change in place, and checks that the table then has just the wanted rows, in order.
func revise(t *testing.T, tb *Table, removed, added, want []joinedRow) {
	t.Helper()
	ctx := t.Context()
	u := tb.NewUpdate(ctx, tb.Head())
	u.InPlace = true
	check(t, errors.Join(u.Write(joinedFrame(removed), true), u.Write(joinedFrame(added), false)))
	check(t, tb.Commit(ctx, tb.Head(), must(u.Finish(ctx))))
	var got column.Frame
	rows := tb.Merge(tb.Head().Files, Selection{Layout: joined}, nil)
	defer rows.Close()
	check(t, rows.Each(ctx, func(f column.Frame) error { got.Append(f); return nil }))
	if got.Len != len(want) || column.EqualRows(got.Vectors(), 0, joinedFrame(want).Sorted().Vectors(), 0, got.Len) != got.Len {
		t.Fatalf("got %d rows that are not the %d wanted", got.Len, len(want))
	}
}

// newJoined has several row groups, and two right rows for each left one.
func newJoined(t *testing.T) (tb *Table, rows []joinedRow) {
	for i := range int64(2*groupRows + 10) {
		rows = append(rows, joinedRow{i / 2, 10 + 10*(i%2)})
	}
	tb = newTable(t)
	check(t, tb.Commit(t.Context(), tb.Head(), must(tb.Replace(t.Context(), tb.Head(), joined, must(tb.WriteRows(t.Context(), joined, joinedFrame(rows)))))))
	return tb, rows
}

func TestRevisedRowsStayInTheirFile(t *testing.T) {
	tb, rows := newJoined(t)
	old := []joinedRow{rows[101], rows[groupRows+101]}
	rows[101].right, rows[groupRows+101].right = 77, 77
	revise(t, tb, old, []joinedRow{rows[101], rows[groupRows+101]}, rows)
	if files := tb.Head().Files; len(files) != 1 {
		t.Errorf("the view has %d files", len(files))
	}
}

// A successor may belong before or after its neighbours, or outside its row group. Other rows only come or go.
func TestRevisingKeepsTheOrder(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	tb, rows := newJoined(t)
	for step := range int64(30) {
		var removed, added []joinedRow
		taken := map[int]bool{}
		for range 1 + r.IntN(4) {
			edge := []int{0, len(rows) / 2, len(rows) - 1}[r.IntN(3)]
			at := min(max(edge+r.IntN(9)-4, 0), len(rows)-1)
			if taken[at] {
				continue
			}
			taken[at], removed = true, append(removed, rows[at])
			rows[at].right = []int64{-1, 100}[r.IntN(2)] * (10*step + int64(len(removed)))
			if r.IntN(5) == 0 {
				rows[at].left += 1000
			}
			added = append(added, rows[at])
		}
		revise(t, tb, removed, added, rows)
	}
}

// Statistics rule out one of the file's row groups, whose key is then never read.
func TestRevisingASmallFileOfSeveralRowGroups(t *testing.T) {
	ctx, tb := t.Context(), newTable(t)
	var rows []joinedRow
	for i := range int64(groupRows/2 + 10) {
		rows = append(rows, joinedRow{i, 10})
	}
	w := tb.NewWriter(ctx, joined)
	check(t, errors.Join(w.Write(joinedFrame(rows[:groupRows/2])), w.Write(joinedFrame(rows[groupRows/2:]))))
	check(t, tb.Commit(ctx, tb.Head(), must(tb.Replace(ctx, tb.Head(), joined, must(w.Finish())))))
	old := rows[5]
	rows[5].right = 77
	revise(t, tb, []joinedRow{old}, []joinedRow{rows[5]}, rows)
}
