package refresh

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"sluice/config"
	"sluice/connectors"
	"sluice/ingest"
	"sluice/internal/column"
	"sluice/internal/table"
)

// pulls gives the documents of each pull, parted by spaces, and returns what each landed and warned of.
func pulls(key string, primary [][]string, sources ...string) (results []string, mark table.Watermark) {
	var seen []byte
	mark.Key = key
	for _, source := range sources {
		var rows connectors.Rows
		for document := range strings.FieldsSeq(source) {
			rows.Documents, rows.Frame = append(rows.Documents, []byte(document)), column.Frame{Len: rows.Len + 1}
		}
		var result []string
		land := func(rows connectors.Rows) error {
			for _, document := range rows.Documents {
				result = append(result, string(ingest.TextOf(field(document, "v"))))
			}
			return nil
		}
		w, s := newWindow(mark, primary, config.Lookback{}, time.Now()), newSieve(course{key: key, since: mark}, decodeSeen(seen), false)
		must(0, land(must(s.sift(must(w.take(rows))))))
		must(0, s.finish(land, func(_ string, n int) {
			if n > 0 {
				result = append(result, fmt.Sprint("unsure:", n))
			}
		}))
		var err error
		mark, seen, err = w.finish(s.absent())
		results = append(results, must(strings.Join(result, " "), err))
	}
	return results, mark
}

func TestUpdatesAreToldFromNewRows(t *testing.T) {
	for name, c := range map[string]struct {
		primary             [][]string
		first, second, want string
	}{
		"one of a day goes, another comes": {nil, `{"k":"2020-05-01","v":"a"}`, `{"k":"2020-05-01","v":"b"}`, "b unsure:1"},
		"one of a tie goes, another comes": {nil, `{"k":7,"v":"a"} {"k":7,"v":"b"}`, `{"k":7,"v":"a"} {"k":7,"v":"c"}`, "c unsure:1"},
		"a day only grows":                 {nil, `{"k":"2020-05-01","v":"a"}`, `{"k":"2020-05-01","v":"a"} {"k":"2020-05-01","v":"b"}`, "b"},
		"the only row of a key is updated": {nil, `{"k":7,"v":"a"}`, `{"k":7,"v":"b"}`, ""},
		"an id in capitals":                {nil, `{"K":"2020-05-01","ID":1,"v":"a"}`, `{"K":"2020-05-01","ID":1,"v":"b"} {"K":"2020-05-01","ID":2,"v":"c"}`, "c"},
		"a nested alias":                   {[][]string{{"ref", "order.no"}}, `{"k":7,"Order":{"No":1},"v":"a"}`, `{"k":7,"Order":{"No":2},"v":"b"}`, "b"},
	} {
		if got, _ := pulls("k", c.primary, c.first, c.second); got[1] != c.want {
			t.Errorf("%s: the second pull landed %q, want %q", name, got[1], c.want)
		}
	}
}

func TestNumbersThatAreTimes(t *testing.T) {
	got, mark := pulls("updated_at", nil,
		`{"updated_at":3818448000000,"v":"2091"} {"updated_at":1600000000000,"v":"a"}`,
		`{"updated_at":1599999880000,"v":"late"} {"updated_at":1600000000000,"v":"a"} {"updated_at":1600000009000,"v":"b"}`)
	if got[1] != "late b" || mark.Value != "1600000009000" {
		t.Errorf("the second pull landed %q, up to %s", got[1], mark.Value)
	}
	if _, mark := pulls("id", nil, `{"id":1600000000} {"id":3818448000}`); mark.Value != "3818448000" {
		t.Errorf("ids were taken for times: %+v", mark)
	}
}
