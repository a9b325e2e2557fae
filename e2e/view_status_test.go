package e2e

import "testing"

func TestViewWaitsFailsAndRecovers(t *testing.T) {
	t.Parallel()
	s := serve(t, `
datasets: {orders: {}, customers: {update: replace}}
views:
  sales: {from: orders, steps: [{join: {with: customers, keys: [customer]}}, {set: {zone: cast(zone as integer)}}]}
  total: {from: sales, steps: [{aggregate: {columns: {n: sum(n)}}}]}
`)
	s.upload("orders", "a.csv", "customer,n\nc1,10\n")
	s.wait()
	equal(t, "without customers", s.table("sales").Status, "waiting")
	equal(t, "below it", s.table("total").Status, "waiting")

	s.upload("customers", "a.csv", "customer,zone\nc1,1\n")
	s.wantCSV("sales", "customer,n,zone", "c1,10,1")
	equal(t, "with customers", s.table("sales").Status, "ready")

	s.upload("customers", "b.csv", "customer,zone\nc1,unknown\n")
	s.upload("orders", "b.csv", "customer,n\nc2,5\n")
	for range 2 {
		s.wantCSV("sales", "customer,n,zone", "c1,10,1")
		s.wantCSV("total", "n", "10")
		equal(t, "with a zone that is no number", s.table("sales").Status, "failed")
		contains(t, s.table("sales").Error, "unknown")
		contains(t, encode(t, s.table("total").Warnings), "sales", "failed")
		check(t, s.Restart())
	}

	s.upload("customers", "c.csv", "customer,zone\nc1,2\nc2,3\n")
	s.wantCSV("sales", "customer,n,zone", "c1,10,2", "c2,5,3")
	s.wantCSV("total", "n", "15")
	equal(t, "once the cause is gone", s.table("sales").Status+s.table("sales").Error, "ready")
}
