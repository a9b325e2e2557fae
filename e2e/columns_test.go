package e2e

import (
	"net/http"
	"testing"

	"sluice/internal/wire"
)

func (s server) patchColumns(dataset, body string) wire.ColumnsChanged {
	s.t.Helper()
	answer := s.do(http.MethodPatch, "/v1/datasets/"+dataset+"/columns", body)
	equal(s.t, "status of "+string(answer.Body), answer.Status, http.StatusOK)
	return decode[wire.ColumnsChanged](s.t, string(answer.Body))
}

func (s server) wantApplyRefused(definitions string, details ...string) {
	s.t.Helper()
	wantProblem(s.t, s.do(http.MethodPost, "/v1/apply", definitions), http.StatusUnprocessableEntity, details...)
}

func TestColumnChangesAreOneCommitAndLast(t *testing.T) {
	t.Parallel()
	const definitions = "datasets: {d: {columns: [{name: id, type: number}]}}"
	s := serve(t, definitions)
	s.upload("d", "a.csv", "id,Unit Price,note,secret\n1,2.5,x,s1\n")
	second := s.upload("d", "b.csv", "id,Unit Price,note,secret\n2,3,7,s2\n")
	s.change("d", "suspend", second.ID)
	before := s.table("d").Version
	changed := s.patchColumns("d", `{"remove":["secret"],"retype":{"id":"text","note":"number"},"rename":{"id":"Order ID"},
		"add":[{"name":"Due Date","type":"date"}],"format_names":"snake_case","order":["note"]}`)
	equal(t, "answer", encode(t, changed.Columns),
		`[{"name":"note","type":"text"},{"name":"order_id","type":"text"},{"name":"unit_price","type":"number"},{"name":"due_date","type":"date"}]`)
	equal(t, "kept", changed.KeptType, []wire.KeptType{{Column: "note", Reason: `"x" does not convert to number`}})
	equal(t, "version", changed.Version, before+1)

	check(t, s.Restart())
	s.apply(definitions)
	s.change("d", "unsuspend", second.ID)
	s.upload("d", "c.csv", "id,Unit Price,note\n3,4,z\n")
	s.patchColumns("d", `{"add":[{"name":"secret"}]}`)
	s.wantCSV("d", "note,order_id,unit_price,due_date,secret", "x,1,2.5,,", "7,2,3,,", "z,3,4,,")
	equal(t, "a chosen type", s.rows("d")[2]["order_id"], any("3"))

	for body, detail := range map[string]string{
		`{"rename":{"note":" "}}`:                                    "empty",
		`{"rename":{"note":"SECRET"}}`:                               "both be named",
		`{"add":[{"name":"_sluice_x"}]}`:                             "reserved",
		`{"retype":{"note":"int"}}`:                                  "unknown type",
		`{"remove":["nite"]}`:                                        `did you mean "note"`,
		`{"add":[{"name":"Unit Price"}],"format_names":"camelCase"}`: "unitPrice",
	} {
		wantProblem(t, s.do(http.MethodPatch, "/v1/datasets/d/columns", body), http.StatusUnprocessableEntity, detail)
	}
	wantProblem(t, s.do(http.MethodPatch, "/v1/datasets/d/columns", `{"drop":["note"]}`), http.StatusBadRequest, "drop")

	s.apply("datasets: {d: {columns: [{name: id}, {name: price, aliases: [unit_price]}]}}")
	s.wantCSV("d", "order_id,price,note,due_date,secret", "1,2.5,x,,", "2,3,7,,", "3,4,z,,")
}

func TestViewsFollowARename(t *testing.T) {
	t.Parallel()
	const definitions = `
datasets: {orders: {}, people: {}, old: {}}
views:
  joined:
    from: orders
    hidden: [memo]
    steps:
      - join: {with: people, keys: [pid]}
      - set: {n: n * 2}
      - send_to: {dataset: copy}
  below: {from: joined, steps: [{select: [name, name_right, n]}]}
  both: {from: orders, steps: [{union: {with: [old]}}, {select: [pid, n]}]}
`
	s := serve(t, definitions)
	s.upload("orders", "a.csv", "pid,name,n,memo\n1,pen,5,m\n")
	s.upload("people", "p.csv", "pid,name\n1,Ada\n")
	s.upload("old", "o.csv", "pid,n\n9,1\n")
	s.wait()
	s.patchColumns("orders", `{"rename":{"pid":"person","name":"item","n":"count","memo":"remark"}}`)
	check(t, s.Restart())
	equal(t, "changes", len(s.apply(definitions).Changes), 0)
	s.upload("orders", "b.csv", "pid,name,n,memo\n1,ink,1,m\n")
	s.wantCSV("joined", "person,item,count,name_right", "1,pen,10,Ada", "1,ink,2,Ada")
	s.wantCSV("below", "item,name_right,count", "pen,Ada,10", "ink,Ada,2")
	s.wantCSV("both", "person,count", "1,5", "1,1", "9,1")
	s.wantCSV("copy", "pid,name,n,name_right", "1,pen,10,Ada", "1,ink,2,Ada")
	s.verifyViews()

	const swap = `"rename":{"item":"remark","remark":"item"}`
	for body, view := range map[string]string{
		`{"remove":["count"]}`: "both, joined", `{"retype":{"count":"text"}}`: "joined", `{"add":[{"name":"n"}]}`: "joined",
		"{" + swap + "}": "joined",
	} {
		wantProblem(t, s.do(http.MethodPatch, "/v1/datasets/orders/columns", body), http.StatusConflict, view, "force")
	}
	s.patchColumns("orders", `{"force":true,"remove":["count"],`+swap+`}`)
	s.wantCSV("orders", "person,remark,item", "1,pen,m", "1,ink,m")
	equal(t, "status", s.table("joined").Status, "failed")
}

func TestRenameCannotTakeAJoinedColumnsName(t *testing.T) {
	t.Parallel()
	s := serve(t, `
datasets: {orders: {}, shops: {}}
views: {v: {from: orders, steps: [{join: {with: shops, keys: [shop]}}, {select: [region]}]}}`)
	s.upload("orders", "a.csv", "shop,area\n1,mine\n")
	s.upload("shops", "b.csv", "shop,region\n1,theirs\n")
	wantProblem(t, s.do(http.MethodPatch, "/v1/datasets/orders/columns", `{"rename":{"area":"region"}}`), http.StatusConflict, "v", "force")
	s.wantCSV("v", "region", "theirs")
}

func TestRecipeLocks(t *testing.T) {
	t.Parallel()
	recipe := func(n string) string { return "datasets: {d: {read: {recipe: [{drop_last: " + n + "}]}}}" }
	s := serve(t, recipe("2"))
	s.upload("d", "a.csv", "a\n1\n2\n3\n")
	s.apply(recipe("1"))
	s.apply("views: {v: {from: d, steps: [{limit: 1}]}}")
	s.wantApplyRefused(recipe("2"), "recipe", "view v")
	s.upload("d", "b.csv", "a\n1\n2\n3\n")
	s.wantApplyRefused(recipe("2"), "second batch")
}
