package e2e

import (
	"net/http"
	"testing"
	"time"
)

func TestBatchInfoComesAndGoes(t *testing.T) {
	t.Parallel()
	s := serve(t, "datasets: {d: {webhook: {batch_window: 1h}}}\nviews: {v: {from: d, steps: [{filter: n > 0}]}}")
	first := s.upload("d", "a.csv", "n\n1\n2\n")
	second := s.upload("d", "b.csv", "n\n3\n")
	s.change("d", "suspend", second.ID)
	s.apply("datasets: {d: {webhook: {batch_window: 1h}, batch_info: [id, date, source, name]}}")
	s.change("d", "unsuspend", second.ID)
	equal(t, "a row", encode(t, s.rows("d")[0]),
		`{"batch_Date":"`+first.Date.Format(time.RFC3339Nano)+`","batch_ID":1,"batch_Name":"a.csv","batch_Source":{"type":"upload"},"n":1}`)

	s.apply("datasets: {d: {webhook: {batch_window: 1h}, batch_info: [id, row_count]}}")
	s.post("d", `{"n":4}`)
	s.wait()
	s.post("d", `{"n":5}`)
	s.wantCSV("v", "n,batch_ID,batch_Row Count", "1,1,2", "2,1,2", "3,2,1", "4,3,2", "5,3,2")
	s.verifyViews()
	wantProblem(t, s.do(http.MethodPatch, "/v1/datasets/d/columns", `{"remove":["batch_ID"]}`), http.StatusUnprocessableEntity, "batch_info")

	s.patchColumns("d", `{"format_names":"snake_case","add":[{"name":"batch_name"}]}`)
	s.upload("d", "c.csv", "n\n6\n")
	s.wantApplyRefused("datasets: {d: {batch_info: [name]}}", "batch_Name")
	s.apply("datasets: {d: {batch_info: [row_count]}}")
	s.wantCSV("v", "n,batch_row_count,batch_name", "1,2,", "2,2,", "3,1,", "4,2,", "5,2,", "6,1,")
}
