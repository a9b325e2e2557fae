package ingest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"sluice/internal/column"
)

func TestSearchesByWordAgreeWithThoseByByte(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		data := make([]byte, r.IntN(80))
		for i := range data {
			data[i] = []byte{byte(r.IntN(256)), ",\n\"\\ 09/:!#\xac\x8a"[r.IntN(13)], '5'}[r.IntN(3)]
		}
		var places uint64
		for i := range min(len(data)+1, 64) {
			if i == len(data) || data[i] == ',' || data[i] == '\n' {
				places |= 1 << i
			}
		}
		leading := func(is func(c byte) bool) (n int) {
			for n < min(8, len(data)) && is(data[n]) {
				n++
			}
			return n
		}
		if placesOf(data, ',', '\n') != places ||
			plainText(wordAt(data, 0)) != leading(func(c byte) bool { return c >= ' ' && c != '"' && c != '\\' }) ||
			leadingDigits(wordAt(data, 0)) != leading(func(c byte) bool { return c >= '0' && c <= '9' }) {
			t.Fatalf("a search of %q is wrong", data)
		}
	}
}

// From the second row on, keys are only compared with those before. A fault there must still be found.
func TestAFaultInALaterRowIsFound(t *testing.T) {
	for _, row := range []string{
		`{"id":1,"a name that is longer than a lead's words":"x","in":{"n":-0.5e+3,"m":{}},"list":[1,{"k":null}],"ok":true}`,
		"{\n  \"id\": 1,\n  \"ok\": false\n}",
	} {
		for at := range len(row) {
			for _, c := range []string{"", "{", "}", ",", ":", `"`, "0", " "} {
				changed := row[:at] + c + row[at+1:]
				text := []byte("[" + strings.Join([]string{row, row, row, changed, row}, ",") + "]")
				rows := 0
				read := readChunks(jsonFormat{true}, text, len(text), func(b block) error { rows += len(b.lines); return nil })
				var objects []map[string]json.RawMessage
				valid := json.Unmarshal(text, &objects) == nil
				if checked := CheckJSON(text); (checked == nil) != valid || fmt.Sprint(read) != fmt.Sprint(checked) || valid && rows != len(objects) {
					t.Fatalf("with %q, the check gave %v and reading %d rows gave %v", changed, checked, rows, read)
				}
			}
		}
	}
}

func TestKeysMayChangeFromRowToRow(t *testing.T) {
	text := bytes.Repeat([]byte(`{"a":1,"ab":2}`+"\n"+`{"ab":3,"a":4}`+"\n"+`{"a" : 5}`+"\n"+`{"a":  "6","abc":7}`+"\n"), 3)
	got := map[string]string{}
	err := readChunks(jsonFormat{}, text, len(text), func(b block) error {
		for _, c := range b.columns {
			for _, cell := range c.cells {
				if cell == (column.Cell{}) {
					got[c.name] += "-"
				}
				got[c.name] += string(cell.In(b.data))
			}
		}
		return nil
	})
	if want := "map[a:145614561456 ab:23--23--23-- abc:---7---7---7]"; err != nil || fmt.Sprint(got) != want {
		t.Errorf("got %v, %v", got, err)
	}
}
