package e2e

import (
	"net/http"
	"testing"

	"sluice/internal/wire"
)

// setCell restores the cell if value is empty.
func (s server) setCell(path, value string) wire.Cell {
	s.t.Helper()
	method, body := http.MethodPut, `{"value":`+value+`}`
	if value == "" {
		method, body = http.MethodDelete, ""
	}
	answer := s.do(method, "/v1/datasets/"+path, body)
	equal(s.t, "status of "+string(answer.Body), answer.Status, http.StatusOK)
	return decode[wire.Cell](s.t, string(answer.Body))
}

func TestEditedCellsFlowIntoViewsAndCanBeRestored(t *testing.T) {
	t.Parallel()
	s := serve(t, "datasets: {d: {}}\nviews: {v: {from: d, steps: [{aggregate: {columns: {total: sum(n)}}}]}}")
	batch := s.upload("d", "a.csv", "n,note\n1,a\n2,b\n3,c\n")
	put := func(cell, body string, status int, detail string) {
		t.Helper()
		wantProblem(t, s.do(http.MethodPut, "/v1/datasets/d/cells/"+cell, body), status, detail)
	}
	put("2/n", `{"value":5}`, http.StatusConflict, "cell_editing")
	s.apply("datasets: {d: {cell_editing: true}}")
	s.wait()
	put("2/n", `{"value":"many"}`, http.StatusUnprocessableEntity, "number")
	put("9/n", `{"value":5}`, http.StatusNotFound, "no row 9")
	put("2/m", `{"value":5}`, http.StatusNotFound, "no column")
	put("2/n", `{}`, http.StatusBadRequest, "value")

	s.setCell("d/cells/2/n", `"20"`)
	s.wantCSV("v", "total", "24")
	equal(t, "mode", s.table("v").LastRun.Mode, "incremental")
	equal(t, "the change", string(s.get("/v1/tables/d/changes?from=1").Body),
		`{"version":2,"op":"remove","row":{"n":2,"note":"b"}}`+"\n"+`{"version":2,"op":"add","row":{"n":20,"note":"b"}}`+"\n")
	s.setCell("d/cells/2/n", "2.5")
	s.setCell("d/cells/1/note", "null")
	s.wantCSV("v", "total", "6.5")
	s.wantFeedToReplay("d")
	s.wantApplyRefused("datasets: {d: {}}", "cells are edited (2)")

	s.change("d", "suspend", batch.ID)
	put("2/n", `{"value":5}`, http.StatusConflict, "suspended")
	s.patchColumns("d", `{"rename":{"n":"count"},"retype":{"n":"text"},"force":true}`)
	check(t, s.Restart())
	s.change("d", "unsuspend", batch.ID)
	s.wantCSV("d", "count,note", "1,", "2.5,b", "3,c")
	equal(t, "restored", string(s.setCell("d/cells/2/count", "").Value), `"2"`)
	s.patchColumns("d", `{"remove":["note"]}`)
	equal(t, "edited cells", s.table("d").EditedCells, 0)
	s.setCell("d/cells/3/count", "7")
	s.wantCSV("d", "count", "1", "2", "7")
	s.change("d", "delete", batch.ID)
	s.apply("datasets: {d: {}}")
}

func TestEditingAVersionElectsAgain(t *testing.T) {
	t.Parallel()
	s := serve(t, "datasets: {d: {update: merge, primary_key: [id], version_column: v, cell_editing: true}}")
	s.upload("d", "a.csv", "id,v\n1,5\n1,6\n")
	wantProblem(t, s.do(http.MethodPut, "/v1/datasets/d/cells/2/id", `{"value":3}`), http.StatusUnprocessableEntity, "primary_key")
	s.setCell("d/cells/2/v", "4")
	s.wantCSV("d", "id,v", "1,5")
	s.setCell("d/cells/2/v", "")
	s.wantCSV("d", "id,v", "1,6")
	s.wantFeedToReplay("d")
}
