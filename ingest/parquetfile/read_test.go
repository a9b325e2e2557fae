package parquetfile

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"

	"sluice/internal/column"
	"sluice/internal/testenv"
)

func fromDuckDB(t testing.TB, query, options string) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), "f.parquet")
	testenv.DuckDB(t, fmt.Sprintf("copy (%s) to '%s' (format parquet %s)", query, path, options))
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func fromRows[T any](t testing.TB, rows []T, options ...parquet.WriterOption) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := parquet.Write(&out, rows, options...); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func oneValue(t testing.TB, node parquet.Node, value any) []byte {
	t.Helper()
	var out bytes.Buffer
	w := parquet.NewWriter(&out, parquet.NewSchema("", parquet.Group{"x": node}))
	_, err := w.WriteRows([]parquet.Row{{parquet.ValueOf(value).Level(0, 0, 0)}})
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func frames(data []byte) (names []string, all []column.Frame, err error) {
	err = Read(bytes.NewReader(data), int64(len(data)), func(n []string, f column.Frame) error {
		names, all = n, append(all, f)
		return nil
	})
	return names, all, err
}

// printed returns a line of names and types, then one for each row; or the error.
func printed(data []byte) string {
	names, all, err := frames(data)
	if err != nil {
		return err.Error()
	}
	var out []byte
	for i, name := range names {
		out = fmt.Appendf(out, "%s:%s ", name, all[0].Columns[i].Type)
	}
	for _, f := range all {
		for row := range f.Len {
			out[len(out)-1] = '\n'
			for _, v := range f.Columns {
				out = append(v.AppendJSON(out, row), ' ')
			}
		}
	}
	return string(out[:len(out)-1])
}

func TestDuckDBTypes(t *testing.T) {
	cases := [][2]string{
		{"(-128)::tinyint a, 65535::usmallint b, 4294967295::uinteger c, 18446744073709551615::ubigint d",
			"a:integer b:integer c:integer d:decimal(38,0)\n-128 65535 4294967295 18446744073709551615"},
		{"-1.5::decimal(4,2) a, 1.25::decimal(18,3) b, -123456789012345678901234567890.12::decimal(38,2) c",
			"a:decimal(18,2) b:decimal(18,3) c:decimal(38,2)\n-1.5 1.25 -123456789012345678901234567890.12"},
		{"0.1::float a, 1e-300 b, true c", "a:double b:double c:boolean\n0.1 1e-300 true"},
		{"date '0001-01-01' a, timestamp_ms '9999-12-31 23:59:59.999' b, timestamp_ns '1969-12-31 23:59:59.9999995' c",
			`a:date b:timestamp c:timestamp` + "\n" + `"0001-01-01" "9999-12-31T23:59:59.999Z" "1969-12-31T23:59:59.999999Z"`},
		{"time '01:02:03.5' a, interval '1 month 2 days 3.5 seconds' b, 'x'::enum('x') c, uuid '00112233-4455-6677-8899-aabbccddeeff' d",
			"a:text b:text c:text d:text\n" + `"01:02:03.5" "P1M2DT3.5S" "x" "00112233-4455-6677-8899-aabbccddeeff"`},
		{`'{ "a": [1, 2] }'::json a, 'hi'::blob b, '\xFF\x00'::blob c`, "a:json b:text c:text\n" + `{"a":[1,2]} "hi" "\\xff00"`},
		{"{b: {c: 1}, l: [2]} a union all select null union all select {b: null, l: []}", "a.b.c:integer a.l:json\n1 [2]\nnull null\nnull []"},
		{"[[1, null], [], null] a, [{x: 'q', y: [date '2020-01-02']}, null] b, map {1: [1.5], 2: null} c, map {}::map(text, int) d",
			"a:json b:json c:json d:json\n" + `[[1,null],[],null] [{"x":"q","y":["2020-01-02"]},null] {"1":[1.5],"2":null} {}`},
		{"1 a where false", "a:integer"},
		{"date '2020-01-01' a union all select date '10000-01-01'", `column "a", row 2: the date is outside the years 1 to 9999`},
		{"[timestamp 'infinity'] a", `column "a", row 1: the date is outside the years 1 to 9999`},
	}
	for _, c := range cases {
		if got := printed(fromDuckDB(t, "select "+c[0], "")); got != c[1] {
			t.Errorf("%s:\ngot  %s\nwant %s", c[0], got, c[1])
		}
	}
}

func TestCodecsAndVersions(t *testing.T) {
	const query = `select i, (i * 7919 % 1000 - 500)::int n, if(i % 7 = 0, null, 'v' || i) s, 'k' || i % 5 k, i + 0.5::double d,
		i % 3 = 0 b, range(i % 3) l, if(i % 2 = 0, 9223372036854775807 - i, -9223372036854775807) x from range(70000) t(i)`
	want := []byte("i:integer n:integer s:text k:text d:double b:boolean l:json x:integer")
	for i := range 70000 {
		s, x := fmt.Sprintf(`"v%d"`, i), int64(-9223372036854775807)
		if i%7 == 0 {
			s = "null"
		}
		if i%2 == 0 {
			x = -x - int64(i)
		}
		want = fmt.Appendf(want, "\n%d %d %s \"k%d\" %d.5 %t %s %d", i, i*7919%1000-500, s, i%5, i, i%3 == 0, []string{"[]", "[0]", "[0,1]"}[i%3], x)
	}
	for _, codec := range []string{"uncompressed", "snappy", "gzip", "zstd", "brotli", "lz4"} {
		for _, version := range []string{"v1", "v2"} {
			got := printed(fromDuckDB(t, query, fmt.Sprintf(", compression %s, parquet_version %s, row_group_size 30000", codec, version)))
			if got != string(want) {
				t.Errorf("%s %s: got %.300s", codec, version, got)
			}
		}
	}
}

type sample struct {
	ID   int32            `parquet:"id,delta"`
	Name string           `parquet:"name,delta"`
	Kind *string          `parquet:"kind,dict"`
	Size float32          `parquet:"size,split"`
	On   bool             `parquet:"on"`
	Bare []int64          `parquet:"bare"`
	Tags map[string]int32 `parquet:"tags"`
}

func samples(n int) (rows []sample, want string) {
	want = "id:integer name:text kind:text size:double on:boolean bare:json tags:json"
	for i := range n {
		row := sample{ID: int32(-i), Name: fmt.Sprint("name", i), Size: 0.3}
		rest := "null 0.3 false [] {}"
		if i%3 == 1 {
			row.Kind, row.On, row.Bare, row.Tags = new("é"), true, []int64{1, 2}, map[string]int32{"k": 4}
			rest = `"é" 0.3 true [1,2] {"k":4}`
		}
		rows, want = append(rows, row), want+fmt.Sprintf("\n%d \"name%d\" %s", -i, i, rest)
	}
	return rows, want
}

func TestSmallPages(t *testing.T) {
	rows, want := samples(1000)
	for version := 1; version <= 2; version++ {
		data := fromRows(t, rows, parquet.DataPageVersion(version), parquet.PageBufferSize(200),
			parquet.MaxRowsPerRowGroup(300), parquet.Compression(&parquet.Snappy))
		if got := printed(data); got != want {
			t.Errorf("version %d: got %.300s", version, got)
		}
	}
}

func TestRareTypes(t *testing.T) {
	long := [20]byte(bytes.Repeat([]byte{0xff}, 20))
	long[19] = 0x6a
	for want, data := range map[string][]byte{
		"x:timestamp\n\"1970-01-02T00:00:01Z\"":          oneValue(t, parquet.Leaf(parquet.Int96Type), deprecated.Int96{1e9, 0, 2440589}),
		"x:text\n\"-1.5\"":                               oneValue(t, parquet.Decimal(2, 45, parquet.FixedLenByteArrayType(20)), long),
		"x:decimal(18,1)\n-25.6":                         oneValue(t, parquet.Decimal(1, 9, parquet.ByteArrayType), []byte{0xff, 0}),
		"x:text\n\"00:00:01.5\"":                         oneValue(t, parquet.Time(parquet.Millisecond), int32(1500)),
		`column "x", row 1: the text is not valid UTF-8`: oneValue(t, parquet.String(), "\xff"),

		`column "x", row 1: the value is not valid JSON: unexpected end of JSON input`: oneValue(t, parquet.JSON(), "{"),
	} {
		if got := printed(data); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	for half, want := range map[uint16]string{0x3e00: "1.5", 0xfbff: "-65504", 0x0200: "0.000030517578125", 0: "0"} {
		v := column.New(double)
		if err := appendFloat16(v, []byte{byte(half), byte(half >> 8)}); err != nil || string(v.AppendText(nil, 0)) != want {
			t.Errorf("half %x: got %s, want %s", half, v.AppendText(nil, 0), want)
		}
	}
}

func TestLongValuesMakeShortFrames(t *testing.T) {
	for _, value := range []string{"repeat('x', 20000)", "[repeat('x', 20000)]"} {
		_, all, err := frames(fromDuckDB(t, "select "+value+" from range(3000)", ""))
		rows := 0
		for _, f := range all {
			if rows += f.Len; f.Size() > 2*frameBytes+1<<20 {
				t.Errorf("%s: a frame has %d bytes", value, f.Size())
			}
		}
		if err != nil || rows != 3000 {
			t.Errorf("%s: %d rows, %v", value, rows, err)
		}
	}
}

func TestEmitErrorIsReturned(t *testing.T) {
	data, stop := oneValue(t, parquet.String(), "a"), errors.New("stop")
	err := Read(bytes.NewReader(data), int64(len(data)), func([]string, column.Frame) error { return stop })
	if !errors.Is(err, stop) || strings.Contains(err.Error(), ":") {
		t.Errorf("got %v", err)
	}
}

func BenchmarkRead(b *testing.B) {
	data := fromDuckDB(b, "select i, i / 3 d, 'v' || i s, 'k' || i % 9 k, (i / 100)::decimal(12,2) m from range(1000000) t(i)", "")
	for b.Loop() {
		if _, _, err := frames(data); err != nil {
			b.Fatal(err)
		}
	}
}
