package postgres

import (
	"testing"

	"sluice/internal/column"
)

// No server that the tests run has these types.
func TestRedshiftsOwnTypes(t *testing.T) {
	for _, c := range []struct {
		oid         uint32
		sent, value string // no value if it is refused
	}{
		{superOID, `{"a": [1, "b c"]}`, `{"a":[1,"b c"]}`},
		{superOID, `{"a": `, ""},
		{varbyteOID, "6162", `"\\x6162"`},
	} {
		r := textReadings[c.oid]
		b, got := &builder{Vector: *column.New(column.Of(r.kind))}, ""
		if r.decode(b, []byte(c.sent)) {
			got = string(b.AppendJSON(nil, 0))
		}
		if got != c.value {
			t.Errorf("%s became %s, want %s", c.sent, got, c.value)
		}
	}
}
