package e2e

import (
	"net/http"
	"testing"

	"sluice/internal/wire"
)

const bigOrders = ordersByHook + `
views:
  big: {from: orders, steps: [{filter: n > 1}]}
  total: {from: big, steps: [{aggregate: {columns: {n: sum(n)}}}]}
`

// state is all that an apply could change.
func (s server) state() string {
	s.wait()
	return string(s.get("/v1/definitions").Body) + string(s.get("/v1/tables").Body)
}

func TestDryRunChangesNothing(t *testing.T) {
	t.Parallel()
	s := serve(t, "datasets: {orders: {}}")
	before := s.state()
	planned, err := s.Client.Apply(t.Context(), []byte(bigOrders), true)
	check(t, err)
	equal(t, "changes", planned.Changes, []wire.Change{
		{Action: "update", Kind: "dataset", Name: "orders"},
		{Action: "create", Kind: "view", Name: "big"},
		{Action: "create", Kind: "view", Name: "total"},
	})
	equal(t, "after a dry run", s.state(), before)
	equal(t, "the real run", s.apply(bigOrders), planned)
	equal(t, "changes of a repeat", len(s.apply(bigOrders).Changes), 0)
}

func TestRefusedApplyNamesTheLineAndChangesNothing(t *testing.T) {
	t.Parallel()
	s := serve(t, bigOrders)
	s.upload("orders", "a.csv", "n,amount\n1,1\n2,2\n")
	before := s.state()
	const sound = "datasets:\n  fresh: {}\nviews:\n"
	for document, details := range map[string][]string{
		"datasets:\n  fresh: {}\n  orders:\n    updat: add\n":                   {"line 4", "updat", "update"},
		sound + "  v:\n    from: ordrs\n":                                       {"line 5", "ordrs", "orders"},
		sound + "  v:\n    from: orders\n    steps:\n      - filter: amont > 1": {"line 7", "amont", "amount"},
		sound + "  v:\n    from: orders\n    steps:\n      - filter: n >":       {"line 7"},
		sound + "  big:\n    from: total\n":                                     {"line ", "cycle", "big", "total"},
		sound + "  orders:\n    from: fresh\n":                                  {"line 4", "orders"},
	} {
		for _, path := range []string{"/v1/apply", "/v1/apply?dry_run=true"} {
			wantProblem(t, s.do(http.MethodPost, path, document), http.StatusUnprocessableEntity, details...)
		}
	}
	equal(t, "after refusals", s.state(), before)
}

func TestApplyKeepsHookAndRows(t *testing.T) {
	t.Parallel()
	s := serve(t, ordersByHook)
	url := s.hook("orders")
	s.post("orders", `{"n":1}`)
	s.apply("datasets: {orders: {webhook: {batch_window: 5s}}}")
	s.apply("datasets: {other: {webhook: {}}}")
	check(t, s.Restart())
	equal(t, "hook", s.hook("orders"), url)
	s.post("orders", `{"n":2}`)
	s.wantCSV("orders", "n", "1", "2")
}

func TestEditRebuildsTheViewAndThoseBelow(t *testing.T) {
	t.Parallel()
	s := serve(t, bigOrders)
	s.upload("orders", "a.csv", "n\n1\n2\n3\n")
	s.wantCSV("total", "n", "5")
	s.apply("views: {big: {from: orders, steps: [{filter: n < 3}, {set: {n: n * 10}}]}}")
	s.wantCSV("big", "n", "10", "20")
	s.wantCSV("total", "n", "30")
	equal(t, "run after the edit", s.table("big").LastRun.Mode, "full")
	s.post("orders", `{"n":-1}`)
	s.wantCSV("total", "n", "20")
	equal(t, "the next run", s.table("big").LastRun.Mode, "incremental")
	s.wantFeedToReplay("big")
}
