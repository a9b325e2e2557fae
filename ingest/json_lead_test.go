package ingest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"sluice/internal/column"
)

// lastRow describes the cells of the last row of some JSON.
func lastRow(text string) (cells []string, err error) {
	err = readChunks(jsonFormat{}, []byte(text), len(text), func(b block) error {
		for _, c := range b.columns {
			if cell := c.cells[len(b.lines)-1]; cell != (column.Cell{}) {
				cells = append(cells, fmt.Sprintf("%s=%d:%s", c.name, cell.Spelling(), cell.In(b.data)))
			}
		}
		return nil
	})
	slices.Sort(cells)
	return cells, err
}

func FuzzARowReadsAlikeOnceItsLeadsAreKnown(f *testing.F) {
	for value := range strings.SplitSeq(`0|00|01|-1|0.5|1.|.5|1.2.3|1e5|1.5E-2|12345678|1234567890123456|12345678901234567|0.12345678|0.123456789|`+
		`1234567890123456.12345678|7 |7x|true|truer|fals|false|null|nul|""|"1234567"|"12345678"|"12345678\n"|"a\"b"|"a`+"\t"+`b"|"open|{}|{"x":1}|[1]|1,"a":2| 3|`, "|") {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		row := func(value string) string {
			return `{"a":` + value + `,"b":{"c":` + value + `},"long_enough_to_need_comparing":"` + strings.Repeat("x", valueWindow) + "\"}\n"
		}
		if strings.Count(value, "}") > strings.Count(value, "{") || strings.Contains(value, "}{") || len(value) > MaxDepth {
			return // it may end the row, or nest too deep
		}
		valid, after := validRows(row(value)), row("1")+row("2")+row(value)
		if err := CheckJSON([]byte(after)); (err == nil) != valid {
			t.Errorf("the check says %v", err)
		}
		got, err := lastRow(after)
		if want, _ := lastRow(row(value)); (err == nil) != valid || valid && !slices.Equal(got, want) {
			t.Errorf("got %q (%v), want %q", got, err, want)
		}
	})
}

func TestValuesAreFoundInRowsOfChangingShapes(t *testing.T) {
	padding := `,"z":"` + strings.Repeat("x", valueWindow) + `"}`
	var objects [][]byte
	var want, got []string
	for _, c := range [][2]string{
		{`{"n":1,"a":{"x":0,"b":7}`, "7"},
		{`{"n":1,"a":{"x":0,"b":"t\u00e9"}`, `"t\u00e9"`},
		{`{"n":1,"a":{"x":0,"c":8}`, "none"},
		{`{"n":1,"a":{"x":0,"c":8},"a.b":9`, "9"},
		{`{"n":{"a":{"b":1}},"a":null`, "none"},
		{`{"n":1,"ab":{"x":0,"b":7}`, "none"},
		{`{ "a" : { "b" : null }`, "null"},
		{`{"a":{"b":[1, 2],"b":3}`, "[1, 2]"},
		{`{"a":{"b":""}`, `""`},
	} {
		for range 3 {
			objects, want = append(objects, []byte(c[0]+padding)), append(want, c[1])
		}
	}
	ValuesAt(objects, "a.b", func(i int, value []byte) {
		if got = append(got, string(value)); value == nil {
			got[i] = "none"
		}
	})
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestMoreKeysThanLeadsAreStillChecked(t *testing.T) {
	var members strings.Builder
	for i := range 2 * mostLeads {
		fmt.Fprintf(&members, `"k%d":{"v":1,"v":2},`, i)
	}
	start := "{" + members.String()
	if err := CheckJSON([]byte(strings.Repeat(start+`"id":5}`, 2))); err != nil {
		t.Error(err)
	}
	if id := ValueAt([]byte(start+`"id":5}`), "id"); string(id) != "5" {
		t.Errorf("the id is %q", id)
	}
	if CheckJSON([]byte(start+`"k":{"v":1{"v":2},"padding":"so that a lead could match"}`)) == nil {
		t.Error("an object's first lead was taken for a later one")
	}
}

func TestIdsAtTwoPathsDoNotUnlearnEachOther(t *testing.T) {
	s := borrowScanner([]byte(`{"a":1,"b":2,"id":3,"ref":4,"padding":"so that the leads can match"}`))
	find := func() {
		for _, path := range []string{"id", "ref"} {
			if s.at = 0; s.valueAt(s.way(path)) == nil {
				t.Fatal("found no", path)
			}
		}
	}
	if allocations := testing.AllocsPerRun(10, find); allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}
