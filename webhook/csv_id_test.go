package webhook

import (
	"bytes"
	"testing"

	"sluice/ingest"
)

func TestCSVHasTheIDThatJSONWouldHave(t *testing.T) {
	const two = `[{"id":7},{"id":"x"}]`
	for body, same := range map[string]string{
		"n,id\n1,7\n2,x\n":                        two,
		"\uFEFF ID ;n\r\n7;\"a\nb\"\r\n\"x\";1,5": two,
		"A title\n\nn\tid\n\t7\n\tx\n\t\n":        two,
		"\xff\xfei\x00d\x00\n\x007\x00":           `{"id":7}`,
		"n,id\n1,7\n2,\n":                         `{}`,
		"id\n1,5\n":                               `{}`,
		"n,other\n1,7\n":                          `{}`,
		"n,id\n":                                  `{}`,
	} {
		if got, want := csvColumn([]byte(body), "id"), ingest.ValueAt([]byte(same), "id"); !bytes.Equal(got, want) {
			t.Errorf("%q gave %q, want %q", body, got, want)
		}
	}
}
