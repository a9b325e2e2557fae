package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"

	"sluice/internal/testserver"
)

// exact turns the server's numbers into *big.Rat, and leaves nulls out.
func exact(served testserver.Row) row {
	r := row{}
	for column, value := range served {
		if number, ok := value.(json.Number); ok {
			r[column], _ = new(big.Rat).SetString(number.String())
		} else if value != nil {
			r[column] = value
		}
	}
	return r
}

func sameValue(got, want any) bool {
	if average, ok := want.(float64); ok {
		number, ok := got.(*big.Rat)
		if !ok {
			return false
		}
		near, _ := number.Float64()
		return math.Abs(near-average) <= 1e-14*math.Abs(average)
	}
	return fmt.Sprintf("%T %[1]v", got) == fmt.Sprintf("%T %[1]v", want)
}

// wantModel compares a table's columns, rows and order.
func (s server) wantModel(name string, want model) {
	s.t.Helper()
	described := s.table(name)
	equal(s.t, "status of "+name, described.Status+described.Error, "ready")
	var columns []string
	for _, column := range described.Columns {
		columns = append(columns, column.Name)
	}
	equal(s.t, "columns of "+name, columns, want.columns)
	rows := s.rows(name)
	for i := range min(len(rows), len(want.rows)) {
		got := exact(rows[i])
		for _, column := range columns {
			if !sameValue(got[column], want.rows[i][column]) {
				s.t.Fatalf("%s, row %d, column %s (last run %+v):\n got %v\nwant %v", name, i, column, described.LastRun, got, want.rows[i])
			}
		}
	}
	equal(s.t, "rows of "+name, len(rows), len(want.rows))
	equal(s.t, "stated rows of "+name, int(described.Rows), len(want.rows))
}

// wantFeedToReplay checks that a table's changes from the start add up to its rows.
func (s server) wantFeedToReplay(name string) {
	s.t.Helper()
	counts := map[string]int{}
	var last rowChange
	for _, change := range s.feed("/v1/tables/" + name + "/changes?from=0") {
		if change.Version < last.Version || change.Version == last.Version && last.Op == "add" && change.Op == "remove" {
			s.t.Fatalf("%s: %v follows %v", name, change, last)
		}
		last = change
		if text := fmt.Sprint(exact(change.Row)); change.Op == "add" {
			counts[text]++
		} else if counts[text]--; counts[text] < 0 {
			s.t.Fatalf("%s: version %d removes %s, which is not there", name, change.Version, text)
		}
	}
	for _, r := range s.rows(name) {
		counts[fmt.Sprint(exact(r))]--
	}
	maps.DeleteFunc(counts, func(_ string, n int) bool { return n == 0 })
	equal(s.t, "rows on which "+name+" and its feed differ", slices.Sorted(maps.Keys(counts)), nil)
}
