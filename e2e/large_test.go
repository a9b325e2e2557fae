package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// manyOrders are enough for a view's files to have several row groups.
func manyOrders() string {
	var csv strings.Builder
	csv.WriteString("id,customer,amount\n")
	for id := range 100_000 {
		fmt.Fprintf(&csv, "%d,%d,%d\n", id, id%5000, id*7919%100_000)
	}
	return csv.String()
}

func (s server) wantVerified(views ...string) {
	s.t.Helper()
	s.wait()
	for _, view := range views {
		v, err := s.Verify(s.t.Context(), view)
		check(s.t, err)
		equal(s.t, view+" equals its rebuild", v.Equal, true)
	}
}

// The server keeps a reader for the next page. That page may be asked for twice, or after others.
func TestPagesAreTheSameWhoeverElseIsPaging(t *testing.T) {
	t.Parallel()
	s := serve(t, "datasets: {orders: {}}\nviews: {sorted: {from: orders, steps: [{sort: [amount]}]}}")
	s.upload("orders", "a.csv", manyOrders())
	s.wait()
	s.upload("orders", "b.csv", manyOrders())
	s.wait()
	type page struct {
		Rows []struct{ Amount int }
		Next *string
	}
	type pager struct {
		cursor string
		seen   int
	}
	pagers := make([]pager, 6)
	for turn := range 60 {
		p, limit := &pagers[turn*turn/7%len(pagers)], 1+turn*977%9000
		var got page
		for range 1 + turn%2 {
			got = decode[page](t, string(s.get(fmt.Sprintf("/v1/tables/sorted/rows?limit=%d&cursor=%s", limit, p.cursor)).Body))
			equal(t, "rows of the page", len(got.Rows), limit)
			for i, row := range got.Rows {
				if row.Amount != (p.seen+i)/2 {
					t.Fatalf("row %d has the amount %d", p.seen+i, row.Amount)
				}
			}
		}
		p.cursor, p.seen = *got.Next, p.seen+limit
	}
}

func TestAChangeOnTheRightIsPatchedIntoLargeFiles(t *testing.T) {
	t.Parallel()
	const keys = "with: customers, keys: [{left: customer, right: id}]"
	s := serve(t, `
datasets: {orders: {}, customers: {update: merge, primary_key: [id]}}
views:
  joined: {from: orders, steps: [{join: {`+keys+`}}]}
  inner: {from: orders, steps: [{join: {`+keys+`, type: inner}}]}
  looked: {from: orders, steps: [{lookup: {`+keys+`, value: region}}]}
  regions: {from: joined, steps: [{aggregate: {by: [region], columns: {n: count(*)}}}]}
`)
	s.upload("customers", "a.csv", "id,region\n7,north\n8,north\n")
	s.upload("orders", "a.csv", manyOrders())
	s.wait()
	files := len(s.table("joined").Files)
	moved := s.upload("customers", "b.csv", "id,region\n7,south\n9,south\n")
	s.wantVerified("joined", "inner", "looked")
	s.wantCSV("regions", "region,n", "north,20", "south,40", ",99940")
	equal(t, "files", len(s.table("joined").Files), files)
	s.change("customers", "suspend", moved.ID)
	s.wantVerified("joined", "inner", "looked")
	s.wantCSV("regions", "region,n", "north,40", ",99960")
}

// Ranges are searched as doubles, which cannot tell these apart.
func TestARangeOfLongNumbersIsExact(t *testing.T) {
	t.Parallel()
	s := serve(t, `
datasets: {events: {}, spans: {}}
views: {found: {from: events, steps: [{join: {with: spans, type: inner, keys: [{left: n, between: [low, high]}], columns: [name]}}]}}
`)
	s.upload("spans", "a.csv", "name,low,high\nb,9007199254740993002,9007199254740993003\na,9007199254740993000,9007199254740993001\n")
	s.upload("events", "a.csv", "n\n9007199254740992999\n9007199254740993001\n9007199254740993002\n9007199254740993004\n")
	s.wait()
	s.wantCSV("found", "n,name", "9007199254740993001,a", "9007199254740993002,b")
}
