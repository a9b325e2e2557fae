package main

import (
	"strings"
	"testing"

	"sluice/internal/testenv"
)

func generated(t *testing.T, s shape, f format) string {
	t.Helper()
	path, err := generator{s, 500}.file(t.Context(), t.TempDir(), f)
	if err != nil {
		t.Fatal(err)
	}
	return readSource(s, f, path)
}

func TestFormatsHoldTheSameRows(t *testing.T) {
	duck := duckDB{testenv.Program(t, "duckdb"), t.TempDir()}
	for _, s := range shapes {
		if s.nested {
			continue
		}
		if err := duck.expectOrders(t.Context(), s.fields, generated(t, s, asNDJSON), generated(t, s, asCSV)); err != nil {
			t.Errorf("%s: %v", s.name, err)
		}
	}
}

func TestChecksFindWrongRows(t *testing.T) {
	duck := duckDB{testenv.Program(t, "duckdb"), t.TempDir()}
	source := generated(t, orders, asCSV)
	for fault, query := range map[string]string{
		"lost row":             "FROM o WHERE id <> 7",
		"repeated row":         "FROM o UNION ALL FROM o WHERE id = 7",
		"one lost, one twice":  "FROM o WHERE id <> 7 UNION ALL FROM o WHERE id = 8",
		"a cent more":          "SELECT * REPLACE (if(id = 7, unit_price + 0.01, unit_price) AS unit_price) FROM o",
		"empty text for null":  "SELECT * REPLACE (coalesce(note, '') AS note) FROM o",
		"rows under other ids": "SELECT * REPLACE (501 - id AS id) FROM o",
		"another time zone":    "SELECT * REPLACE (ordered_at + INTERVAL 1 HOUR AS ordered_at) FROM o",
	} {
		wrong := "(WITH o AS (FROM " + source + ") " + query + ")"
		for _, err := range []error{
			duck.expectOrders(t.Context(), orders.fields, wrong, source),
			duck.expectRows(t.Context(), "*", wrong, source),
		} {
			if err == nil || !strings.HasPrefix(err.Error(), "wrong result") {
				t.Errorf("%s: got %v", fault, err)
			}
		}
	}
}
