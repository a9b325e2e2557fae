package parquetfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"sluice/internal/column"
)

// check reads a file that may be damaged. Whatever is emitted must be whole.
func check(t *testing.T, data []byte) error {
	cells := 0
	return Read(bytes.NewReader(data), int64(len(data)), func(names []string, f column.Frame) error {
		for i, v := range f.Columns {
			if v.Len != f.Len {
				t.Fatalf("%s has %d rows of %d", names[i], v.Len, f.Len)
			}
			for row := range v.Len {
				v.AppendJSON(nil, row)
			}
		}
		if cells += f.Len * len(names); cells > 1e5 {
			return errors.New("enough")
		}
		return nil
	})
}

func TestFlippedAndCutBytes(t *testing.T) {
	rows, _ := samples(20)
	const query = "select i, 'v' || i % 2 s, [{a: i}] l from range(50) t(i)"
	for _, data := range [][]byte{
		fromRows(t, rows), fromDuckDB(t, query, ", compression lz4"),
		fromDuckDB(t, query, ", compression uncompressed, parquet_version v2"),
	} {
		var before, after runtime.MemStats
		for i := range data {
			runtime.ReadMemStats(&before)
			if err := check(t, data[:i]); !errors.Is(err, errDamaged) {
				t.Fatalf("cut at %d: %v", i, err)
			}
			for _, mask := range []byte{1, 0x80, 0xff} {
				data[i] ^= mask
				_ = check(t, data)
				data[i] ^= mask
			}
			if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 64<<20 {
				t.Fatalf("byte %d: allocated %d bytes", i, after.TotalAlloc-before.TotalAlloc)
			}
		}
	}
}

// forged returns a file of one row, with one page in each column.
func forged(t *testing.T, fields []format.SchemaElement, top int32, header format.PageHeader) []byte {
	page, err1 := thrift.Marshal(new(thrift.CompactProtocol), &header)
	chunk := format.ColumnChunk{MetaData: format.ColumnMetaData{Type: format.Int32, NumValues: 1, DataPageOffset: 4, TotalCompressedSize: int64(len(page))}}
	footer, err2 := thrift.Marshal(new(thrift.CompactProtocol), &format.FileMetaData{
		NumRows: 1, RowGroups: []format.RowGroup{{NumRows: 1, Columns: []format.ColumnChunk{chunk}}},
		Schema: append([]format.SchemaElement{{Name: "root", NumChildren: thrift.New(top)}}, fields...),
	})
	if err := errors.Join(err1, err2); err != nil {
		t.Fatal(err)
	}
	return framed(page, footer)
}

func framed(pages, footer []byte) []byte {
	return slices.Concat([]byte("PAR1"), pages, footer, binary.LittleEndian.AppendUint32(nil, uint32(len(footer))), []byte("PAR1"))
}

func TestLimits(t *testing.T) {
	leaf := []format.SchemaElement{{Name: "x", Type: thrift.New(format.Int32)}}
	group := []format.SchemaElement{{Name: "g", NumChildren: thrift.New[int32](1)}}
	for _, c := range []struct {
		want string
		data []byte
	}{
		{"more than 2000 columns", forged(t, slices.Repeat(leaf, 2001), 2001, format.PageHeader{})},
		{"more than 128 deep", forged(t, slices.Concat(slices.Repeat(group, 128), leaf), 1, format.PageHeader{})},
		{"more than 256 MB", forged(t, leaf, 1, format.PageHeader{Type: format.DictionaryPage, UncompressedPageSize: 257 << 20})},
		{"footer cannot be read", framed(nil, []byte{0x29, 0xfc, 0xff, 0xff, 0xff, 0xff, 0x07})},    // a list of two billion
		{"footer cannot be read", framed(nil, bytes.Repeat([]byte{0xfc}, 8<<20))},                   // structs within structs
		{"footer cannot be read", framed(nil, []byte{0x68, 0xff, 0xff, 0xff, 0xff, 0x07, 0, 0, 0})}, // a string of 2 GB
	} {
		if got := printed(c.data); !strings.Contains(got, c.want) {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func FuzzRead(f *testing.F) {
	rows, _ := samples(5)
	f.Add(fromRows(f, rows))
	f.Add(fromRows(f, rows, parquet.DataPageVersion(1), parquet.Compression(&parquet.Lz4Raw)))
	f.Add(oneValue(f, parquet.Decimal(1, 9, parquet.ByteArrayType), []byte{1}))
	f.Fuzz(func(t *testing.T, data []byte) { _ = check(t, data) })
}
