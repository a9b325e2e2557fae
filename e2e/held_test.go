package e2e

import (
	"net/http"
	"strings"
	"testing"
)

func (s server) release(dataset, body string) {
	s.t.Helper()
	answer := s.do(http.MethodPost, "/v1/datasets/"+dataset+"/batches/release", body)
	equal(s.t, "release: "+string(answer.Body), answer.Status, http.StatusOK)
}

func TestNewColumnsWaitForAMapping(t *testing.T) {
	t.Parallel()
	s := serve(t, "datasets: {d: {on_new_columns: hold, webhook: {}}}")
	s.upload("d", "1.csv", "customer_id,qty\n1,5\n")
	held := s.upload("d", "2.csv", "Customer ID,qty,memo,tax\n2,6,x,1\n")
	equal(t, "state", held.State, "pending")
	equal(t, "suggestion", held.Mapping, map[string]string{"Customer ID": "customer_id", "memo": "memo", "tax": "tax"})
	odd, plain := s.post("d", `{"customer_id":3,"amount":7}`), s.post("d", `{"customer_id":4}`)
	s.wantCSV("d", "customer_id,qty", "1,5", "4,")
	equal(t, "receipts", s.receipt(odd).State+" "+s.receipt(plain).State, "held landed")

	wantProblem(t, s.do(http.MethodPost, "/v1/datasets/d/batches/release", `{"ids":[2],"mapping":{"CustomerID":"customer_id"}}`),
		http.StatusUnprocessableEntity, `did you mean "Customer ID"`)
	s.release("d", `{"ids":[2],"mapping":{"Customer ID":"customer_id","memo":null}}`)
	s.release("d", encode(t, map[string]any{"ids": []int64{s.receipt(odd).Batch}, "mapping": map[string]string{"amount": "qty"}}))
	equal(t, "a released request", s.receipt(odd).State, "landed")
	check(t, s.Restart())
	equal(t, "the next file like it", s.upload("d", "3.csv", "Customer ID,qty,memo,tax\n5,8,y,2\n").State, "active")
	s.wantCSV("d", "customer_id,qty,tax", "1,5,", "4,,", "2,6,1", "3,7,", "5,8,2")
}

func TestRulesForAChangeOfType(t *testing.T) {
	t.Parallel()
	s := serve(t, `
datasets:
  text: {}
  empty: {on_type_change: empty}
  reject: {on_type_change: reject}
  declared: {on_type_change: empty, columns: [{name: id}, {name: n, type: number}]}`)
	const first, second = "id;n\n1;5\n", "id;n\n2;2,5\n3;x\n4;y\n"
	for _, name := range []string{"text", "empty", "reject", "declared"} {
		s.upload(name, "1.csv", first)
	}
	contains(t, s.upload("text", "2.csv", second).Warnings[0], "from number to text")
	s.wantCSV("text", "id,n", "1,5", `2,"2,5"`, "3,x", "4,y")
	for _, name := range []string{"empty", "declared"} {
		contains(t, strings.Join(s.upload(name, "2.csv", second).Warnings, " "), `"n": 2 values`)
		s.wantCSV(name, "id,n", "1,5", "2,2.5", "3,", "4,")
	}
	wantProblem(t, s.send("reject", "name=2.csv", second), http.StatusUnprocessableEntity, "line 3", `"x"`)
	s.upload("reject", "3.csv", "id;n\n2;2,5\n")
	s.wantCSV("reject", "id,n", "1,5", "2,2.5")
}

func TestLayoutsAliasesAndRequiredColumns(t *testing.T) {
	t.Parallel()
	s := serve(t, `
datasets:
  layout: {on_new_layout: hold}
  strict:
    require_all_columns: true
    webhook: {}
    columns: [{name: id, aliases: [No.]}, {name: qty}, {name: card, ignore: true}]`)
	states := func(dataset string, files ...string) (all []string) {
		for _, file := range files {
			all = append(all, s.upload(dataset, "f.csv", file).State)
		}
		return all
	}
	equal(t, "layouts", states("layout", "a,b\n1,2\n", "B , A\n3,4\n", "a\n5\n", "a,b,c\n6,7,8\n"), []string{"active", "active", "pending", "pending"})
	s.change("layout", "delete", 3)
	s.release("layout", `{"ids":[4]}`)
	equal(t, "after a release", states("layout", "a,b,c\n9,9,9\n"), []string{"active"})
	s.wantCSV("layout", "a,b,c", "1,2,", "4,3,", "6,7,8", "9,9,9")

	equal(t, "required", states("strict", "no.,qty,card\n1,2,4111\n", "id\n3\n"), []string{"active", "pending"})
	contains(t, s.batches("strict")[1].Reason, "qty")
	s.post("strict", `{"No.":4,"card":{"number":1}}`)
	s.wantCSV("strict", "id,qty", "1,2", "4,")
	equal(t, "the original", string(s.get("/v1/datasets/strict/batches/2/original").Body), "id\n3\n")
}
