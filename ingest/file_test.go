package ingest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"sluice/config"
	"sluice/internal/column"
	"sluice/internal/dataset"
	"sluice/internal/store"
	"sluice/internal/table"
	"sluice/internal/testenv"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newTable(t *testing.T) *table.Table {
	return must(table.NewTables(must(store.OpenFolder(t.Context(), t.TempDir())), table.Keep{}).Get(t.Context(), "t"))
}

// staged returns a file's columns, then its rows, parted by " | ". It checks that only the
// files of the result are stored.
func staged(t *testing.T, tb *table.Table, file io.ReadSeeker, size int) (string, error) {
	t.Helper()
	defer func(usual int) { chunkBytes = usual }(chunkBytes)
	chunkBytes = size
	before := len(must(tb.Store().List(t.Context(), "")))
	s, err := StageFile(t.Context(), tb, "upload", file)
	if err != nil {
		s = &dataset.Staged{}
	}
	if stored := must(tb.Store().List(t.Context(), "")); len(stored) != before+len(s.Files) {
		t.Errorf("stray files: %v", stored)
	}
	return printed(t, tb, s), err
}

func printed(t *testing.T, tb *table.Table, s *dataset.Staged) string {
	t.Helper()
	var out []byte
	for _, f := range s.Columns {
		out = fmt.Appendf(out, "%s:%s ", f.Name, f.Type.Name())
	}
	scanErr := tb.Scan(t.Context(), s.Files, table.Selection{Columns: s.Columns, NoKey: true}, func(f column.Frame) error {
		for i := range f.Len {
			out = append(out, "| "...)
			for _, v := range f.Columns {
				out = append(v.AppendJSON(out, i), ' ')
			}
		}
		return nil
	})
	if scanErr != nil {
		t.Fatal(scanErr)
	}
	return strings.TrimSpace(string(out))
}

var chunkSizes = []int{1, 7, 24, 4 << 20}

func TestValuesAtEveryChunkSize(t *testing.T) {
	const ab = "a:number b:text | 1 \"x\" | 2 \"y\""
	id, long := strings.Repeat("12345", 10), strings.Repeat("x", 200<<10)
	tb := newTable(t)
	for in, want := range map[string]string{
		"zip\n73301\n00725":                   `zip:text | "73301" | "00725"`,
		"n\n9007199254740993\n0.5\n":          `n:number | 9007199254740993 | 0.5`,
		"id,d\n" + id + ",1e-300":             `id:text d:number | "` + id + `" 1e-300`,
		"n\n1.50\n1e3\nTRUE\nNA\n":            `n:text | "1.50" | "1e3" | "TRUE" | "NA"`,
		"a,b,c\n1,,\n2,,\n3,4.5,\n":           `a:number b:number c:null | 1 null null | 2 null null | 3 4.5 null`,
		"t\n2026-03-04\n2026-03-04 01:02\n":   `t:timestamp | "2026-03-04T00:00:00Z" | "2026-03-04T01:02:00Z"`,
		"sku,SKU,sku_2,\n1,2,3,4\n":           `sku:number SKU_3:number sku_2:number column_4:number | 1 2 3 4`,
		"_sluice_key, b \n x ,\" y \"\n":      `sluice_key:text b:text | "x" " y "`,
		"a,b\n\"x\n\"\"y\"\",\n\",5\" disk":   `a:text b:text | "x\n\"y\",\n" "5\" disk"`,
		"a,b\n1,\"\r\r\r\r\r\r\"\n":           `a:number b:text | 1 "\r\r\r\r\r\r"`,
		"a,b\r1,\"x\ny\nz\"\r":                `a:number b:text | 1 "x\ny\nz"`,
		"a,b\n1," + long:                      `a:number b:text | 1 "` + long + `"`,
		"a,b\n":                               `a:null b:null`,
		"\ufeffa,b\r\n1,x\r\n\r\n,\r\n2,y":    ab,
		"a,,,\n1,,2,\n3,4,,\n":                `a:number column_2:number column_3:number | 1 null 2 | 3 4 null`,
		"sep=;\na;b\n1;x\n2;y\n":              ab,
		"Sales\n\na\tb\n1\tx\n2\ty\n":         ab,
		"a|b\r1|x\r\n2|y\r":                   ab,
		"\xff\xfea\x00\n\x00\xe9\x00":         `a:text | "é"`,
		`[{"a":1,"b":"x"}, {"B":"y"," a":2}]`: ab,
		"{\n \"a\": 1,\n \"b\": \"x\"\n}\n{\n \"a\": 2,\n \"b\": \"y\"\n}\n": ab,
		`{"q":3}{"q":3}{"q":3.75,"memo":"x"}`:                                `q:number memo:text | 3 null | 3 null | 3.75 "x"`,
		`{"m":{}}{"m":{"k":1}}{"m":[]}{"m":"x"}`:                             `m:text m.k:number | "{}" null | null 1 | "[]" null | "x" null`,
		`{"u":{"n":"12"},"l":[1, {"a": "} ,"}]}{"u":{" N ":""}}`:             `u.n:text l:json | "12" [1,{"a":"} ,"}] | "" null`,
		`{"d":"2026-03-04","s":"\ud83d\ude00\n"}`:                            `d:date s:text | "2026-03-04" "😀\n"`,
		`{"a":1.50}{"a":true}{"a":"x"}`:                                      `a:text | "1.5" | "true" | "x"`,
		`{"a":1,"A":2}{"A":3,"a":4}`:                                         `a:number A_2:number | 1 2 | 4 3`,
		`[{},{}]`:                                                            `| |`,
	} {
		for _, size := range chunkSizes {
			if got, err := staged(t, tb, strings.NewReader(in), size); got != want || err != nil {
				t.Errorf("%.80q in chunks of %d:\n got %.200s, %v\nwant %.200s", in, size, got, err, want)
			}
		}
	}
}

func TestColumnsOfTheDatasetComeFirst(t *testing.T) {
	tb := newTable(t)
	layout := table.Layout{Declared: []string{"qty", "at"}, Columns: column.Schema{
		{Name: "qty", Type: column.Declared("number")}, {Name: "at", Type: column.Declared("timestamp")}, {Name: "tip"}}}
	if err := tb.Commit(t.Context(), tb.Head(), &table.Entry{Layout: &layout}); err != nil {
		t.Fatal(err)
	}
	for _, in := range []string{"tax,TIP,at,Qty\n1,4.5,0,19.99", `{"tax":1,"TIP":4.5,"at":0,"Qty":"19.99"}`} {
		const want = `qty:number at:timestamp tip:number tax:number | 19.99 "1970-01-01T00:00:00Z" 4.5 1`
		if got, err := staged(t, tb, strings.NewReader(in), 64); got != want {
			t.Errorf("got %s, %v", got, err)
		}
	}
	if _, err := staged(t, tb, strings.NewReader("qty\n1\n2\nmany\n"), 2); err == nil || !strings.HasPrefix(err.Error(), `line 4: column "qty" is declared`) {
		t.Errorf("got %v", err)
	}
}

func TestDoubtfulHeadersWarn(t *testing.T) {
	for in, want := range map[string]string{
		"Who,,Sales\nid,name,total\n1,x,2\n2,y,3\n": "line 2 was read as a row",
		"name,total\n,$\nx,2\ny,\n":                 "line 2 was read as a row",
		"Sales\n\nname,total\nx,2\n":                "the header was found on line 3",
		"name,total\nx,\ny,2\nz,3\n":                "",
	} {
		got := strings.Join(must(findDialect([]byte(in), true, config.Read{})).doubts(false), "; ")
		if !strings.HasPrefix(got, want) || want == "" && got != "" {
			t.Errorf("%q: got %q, want %q", in, got, want)
		}
	}
}

func TestRefusalsNameTheLine(t *testing.T) {
	rows, objects := "a,b\n1,\"x\ny\"\n2,z\n", "{\"a\":1}\n\n{\"a\":2}\n"
	var wide string
	for i := range dataset.MaxColumns {
		wide += fmt.Sprintf(`"k%d":1,`, i)
	}
	tb := newTable(t)
	for in, want := range map[string]string{
		" \n":                                  "the file is empty",
		"\x7fELF\x00":                          "line 1: the file is not text",
		rows + "3,\"open\n4,w\n":               "line 5: a quote opens here and never closes",
		rows + "3,4,5\n6,7\n":                  "line 5: the row has 3 fields",
		rows + "3\n":                           "line 5: the row has only 1",
		rows + "3,caf\xe9\n":                   "line 5: the byte 0xE9 is not UTF-8; set read.encoding",
		"\ufeff" + rows + "3,caf\xe9\n":        "line 5: the byte 0xE9",
		objects + "{\"a\":\n{\"a\":4}\n":       "line 4: invalid JSON",
		objects + "7\n":                        "line 4: invalid JSON: expected a JSON object",
		"[{\"a\":1},\n{\"a\":2},\n]":           "line 3: invalid JSON",
		"[{\"a\":1},\n{\"a\":2}":               "line 2: invalid JSON",
		objects + "{" + wide + `"z":1}`:        "line 4: the dataset would have more than 2000 columns",
		strings.Repeat("c,", 2001):             "line 1: the header has more than 2000",
		strings.Repeat("n", 1025):              "line 1: the column name",
		objects + strings.Repeat(`{"a":`, 200): "line 4: the JSON is nested",
	} {
		for _, size := range chunkSizes {
			var refusal *dataset.Refusal
			if _, err := staged(t, tb, strings.NewReader(in), size); !errors.As(err, &refusal) || !strings.HasPrefix(refusal.Reason, want) {
				t.Errorf("%.60q in chunks of %d: got %v, want %s", in, size, err, want)
			}
		}
	}
	endless := rows + "3,\"" + strings.Repeat("x", MaxRecordBytes+1)
	if _, err := staged(t, tb, strings.NewReader(endless), 4<<20); err == nil || !strings.HasPrefix(err.Error(), "line 5: a row starts here") {
		t.Errorf("got %v", err)
	}
}

func TestSpoolReplaysForALateTypeChange(t *testing.T) {
	const rows = 600_000 // more than a file holds, and than the spool keeps in memory
	folder := t.TempDir()
	file := &spool{stream: strings.NewReader("n\n" + strings.Repeat("1.50\n", rows) + "x\n"), folder: folder}
	got, err := staged(t, newTable(t), file, 128<<10)
	if got != "n:text "+strings.Repeat(`| "1.50" `, rows)+`| "x"` || err != nil {
		t.Errorf("got %.80s, %v", got, err)
	}
	if file.close(); len(must(os.ReadDir(folder))) > 0 {
		t.Error("the spool left its file")
	}
}

func TestABrokenStreamLandsNothing(t *testing.T) {
	for _, cause := range []error{io.ErrUnexpectedEOF, fmt.Errorf("connection lost: %w", io.EOF)} {
		stream := io.MultiReader(strings.NewReader("n\n"+strings.Repeat("1\n", 800_000)), iotest.ErrReader(cause))
		file := &spool{stream: stream, folder: t.TempDir()}
		if _, err := staged(t, newTable(t), file, 128<<10); !errors.Is(err, cause) {
			t.Errorf("got %v, want %v", err, cause)
		}
		file.close()
	}
}

func TestCSVSpectrum(t *testing.T) {
	for _, path := range must(filepath.Glob(filepath.Join(testenv.Shared(t, "csv-spectrum"), "*.csv"))) {
		var want []map[string]string
		if err := json.Unmarshal(must(os.ReadFile(strings.TrimSuffix(path, "csv")+"json")), &want); err != nil {
			t.Fatal(err)
		}
		data := must(os.ReadFile(path))
		if strings.HasSuffix(path, "_crlf.csv") && !bytes.Contains(data, []byte("\r")) {
			data = bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n")) // a checkout may have changed the line ends
		}
		sample := must(findDialect(data, true, config.Read{}))
		header := sample.records[0]
		var got []map[string]string
		for _, row := range must(csvRows(plainFormat(sample.dialect, len(header.values)), bytes.Clone(data[header.end:]), 5)) {
			named := map[string]string{}
			for i, name := range header.values {
				named[name] = row[i]
			}
			got = append(got, named)
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %q, want %q", filepath.Base(path), got, want)
		}
	}
}
