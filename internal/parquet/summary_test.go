package parquet

import (
	"bytes"
	"testing"

	"sluice/internal/column"
)

func TestSummarySpansRowGroups(t *testing.T) {
	schema := column.Schema{{Name: "n", Type: column.Of(column.Integer)}, {Name: "s", Type: column.Of(column.Text)}}
	group := func(numbers []int64, letters string) Group {
		text := column.New(schema[1].Type)
		for _, letter := range []byte(letters) {
			text.AppendBytes([]byte{letter})
		}
		return EncodeGroup(4, []*column.Vector{column.FromInts(schema[0].Type, numbers), text})
	}
	data := Assemble(nil, schema, []Group{group([]int64{1, 2, 3, 4}, "aaaa"), {Rows: 3}, group([]int64{0, -5, 9, 0}, "wxyz"), group([]int64{2, 2, 2, 2}, "bbbb")})
	f := must(ReadFooter(bytes.NewReader(data), int64(len(data))))
	if s := f.Summarize(0); s.Nulls != 3 || s.Bounds.Ints[0] != -5 || s.Bounds.Ints[1] != 9 {
		t.Errorf("numbers: %d nulls, between %v", s.Nulls, s.Bounds.Ints)
	}
	if s := f.Summarize(1); s.Nulls != 3 || s.Bounds != nil {
		t.Errorf("text with a row group that has no bounds: %+v", s)
	}
}
