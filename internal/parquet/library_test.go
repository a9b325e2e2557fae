package parquet

import (
	"bytes"
	"errors"
	"io"
	"testing"

	library "github.com/parquet-go/parquet-go"

	"sluice/internal/column"
)

func TestTheLibraryReadsTheSameValues(t *testing.T) {
	file, groups, _ := sampleFile(sizes...)
	reader := library.NewReader(bytes.NewReader(file))
	defer reader.Close()
	rows := make([]library.Row, 1)
	for _, vectors := range groups {
		for i := range vectors[0].Len {
			if n, err := reader.ReadRows(rows); n != 1 {
				t.Fatal(err)
			}
			for c, v := range vectors {
				var same bool
				got := rows[0][c]
				switch {
				case v.IsNull(i) || got.IsNull():
					same = v.IsNull(i) == got.IsNull()
				case v.Type.IsBytes():
					same = bytes.Equal(got.ByteArray(), v.Bytes(i))
				case v.Type.IsWide():
					same = bytes.Equal(got.ByteArray(), appendWide(nil, v.Exact(i)))
				case v.Type.Kind == column.Double:
					same = got.Double() == v.Floats[i]
				case v.Type.Kind == column.Date:
					same = int64(got.Int32()) == v.Ints[i]
				default:
					same = got.Int64() == v.Ints[i]
				}
				if !same {
					t.Fatalf("%v: got %v, want %s", v.Type, got, v.AppendJSON(nil, i))
				}
			}
		}
	}
	if _, err := reader.ReadRows(rows); !errors.Is(err, io.EOF) {
		t.Errorf("after the last row: %v", err)
	}
}
