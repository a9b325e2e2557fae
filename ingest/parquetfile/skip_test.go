package parquetfile

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"sluice/internal/column"
)

// skipAll skips every group that it is asked about, and returns their highest values.
func skipAll(t *testing.T, data []byte) string {
	t.Helper()
	var highest []string
	err := ReadSome(bytes.NewReader(data), int64(len(data)), &Skip{
		Column: func(names []string) int { return slices.Index(names, "k") },
		Below: func(v *column.Vector) bool {
			highest = append(highest, string(v.AppendText(nil, 0)))
			return true
		},
	}, func([]string, column.Frame) error { return nil })
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(highest, " ")
}

func TestHighestValueOfEachType(t *testing.T) {
	for values, want := range map[string]string{
		"(-5), (-3)":                                      "-3",
		"(1::uinteger), (4000000000::uinteger)":           "4000000000",
		"(1::ubigint), (18446744073709551615::ubigint)":   "18446744073709551615",
		"(-1.5::decimal(9,2)), (12.25::decimal(9,2))":     "12.25",
		"(-1.5::decimal(30,4)), (2.5::decimal(30,4))":     "2.5",
		"(0.5::double), (-7::double)":                     "0.5",
		"(date '2020-05-01'), (date '1960-01-01')":        "2020-05-01",
		"('2020-05-01 12:00:00.25'::timestamp_ms)":        "2020-05-01T12:00:00.25Z",
		"('2020-05-01 12:00:00.123456789'::timestamp_ns)": "2020-05-01T12:00:00.123456Z",
		"(1), (null)":     "",
		"('99'), ('100')": "",
		"([1]), ([2])":    "",
	} {
		if got := skipAll(t, fromDuckDB(t, "select {'a': 7, 'b': [8]} as s, k from (values "+values+") v(k)", "")); got != want {
			t.Errorf("%s has the highest value %q, want %q", values, got, want)
		}
	}
}

func withFooter(t *testing.T, data []byte, edit func(*format.FileMetaData), patch func([]byte) []byte) []byte {
	meta, old, err := (&source{file: bytes.NewReader(data), size: int64(len(data))}).footer()
	if err != nil {
		t.Fatal(err)
	}
	edit(meta)
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), meta)
	if err != nil {
		t.Fatal(err)
	}
	footer = patch(footer)
	return slices.Concat(data[:len(data)-8-len(old)], footer, binary.LittleEndian.AppendUint32(nil, uint32(len(footer))), []byte("PAR1"))
}

func TestStatisticsThatProveNothing(t *testing.T) {
	statistics := func(meta *format.FileMetaData) *format.Statistics {
		return &meta.RowGroups[0].Columns[0].MetaData.Statistics
	}
	seven := binary.LittleEndian.AppendUint32(nil, 7)
	older := func(meta *format.FileMetaData) { *statistics(meta) = format.Statistics{Max: seven} }
	for name, c := range map[string]struct {
		kind, want string
		edit       func(*format.FileMetaData)
	}{
		"none":                {"integer", "", func(meta *format.FileMetaData) { *statistics(meta) = format.Statistics{} }},
		"older, and signed":   {"integer", "7", older},
		"older, and unsigned": {"uinteger", "", older},
		"of the wrong width":  {"bigint", "", older},
		"in no declared order": {"integer", "", func(meta *format.FileMetaData) {
			*statistics(meta), meta.ColumnOrders = format.Statistics{MaxValue: seven}, nil
		}},
	} {
		if got := skipAll(t, withFooter(t, fromDuckDB(t, "select 7::"+c.kind+" as k", ""), c.edit, bytes.Clone)); got != c.want {
			t.Errorf("statistics that are %s give %q, want %q", name, got, c.want)
		}
	}
	// The count of nulls follows the 7 as field 3, here turned into field 4.
	uncounted := withFooter(t, fromDuckDB(t, "select 7 as k", ""), func(meta *format.FileMetaData) { *statistics(meta) = format.Statistics{Max: seven, Min: seven} },
		func(footer []byte) []byte {
			at := bytes.LastIndex(footer, append(seven, 0x16, 0))
			footer[at+4] = 0x26
			return footer
		})
	if got := skipAll(t, uncounted); got != "" {
		t.Errorf("with no count of nulls, a group is skipped by %s", got)
	}
}

type logged struct {
	io.ReaderAt
	offsets []int64
}

func (l *logged) ReadAt(p []byte, offset int64) (int, error) {
	l.offsets = append(l.offsets, offset)
	return l.ReaderAt.ReadAt(p, offset)
}

func TestSkippedGroupsAreNotRead(t *testing.T) {
	type row struct {
		K    int64
		Text string
	}
	for _, c := range []struct{ width, reads int }{{10, 3}, {aheadBytes / 900, 10}} {
		rows := make([]row, 2000)
		for i := range rows {
			if rows[i].K = int64(i); i >= 1000 {
				rows[i].Text = strings.Repeat("x", c.width)
			}
		}
		data := fromRows(t, rows, parquet.MaxRowsPerRowGroup(1000), parquet.PageBufferSize(1000))
		file, next := &logged{ReaderAt: bytes.NewReader(data)}, int64(1000)
		skip := &Skip{func([]string) int { return 0 }, func(v *column.Vector) bool { return v.Ints[0] < 1500 }}
		err := ReadSome(file, int64(len(data)), skip, func(_ []string, f column.Frame) error {
			for i, k := range f.Columns[0].Ints {
				if next++; k != next-1 || string(f.Columns[1].Bytes(i)) != rows[k].Text {
					t.Fatalf("row %d is wrong", k)
				}
			}
			return nil
		})
		if err != nil || next != 2000 || len(file.offsets) > c.reads || slices.Min(file.offsets) < 8000 {
			t.Errorf("rows up to %d were read at %v, with the error %v", next, file.offsets, err)
		}
	}
}
