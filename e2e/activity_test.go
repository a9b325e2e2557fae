package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"sluice/internal/wire"
)

// happenings reads a whole history, so many events at a time.
func (s server) happenings(path string, limit int) (all []wire.Happening) {
	s.t.Helper()
	for cursor := new(""); cursor != nil; {
		page := decode[wire.History](s.t, string(s.get(fmt.Sprintf("%s?limit=%d&cursor=%s", path, limit, *cursor)).Body))
		all, cursor = append(all, page.Events...), page.Next
	}
	return all
}

// story tells what happened to one table, oldest first.
func story(events []wire.Happening, table string) (lines []string) {
	for _, e := range slices.Backward(events) {
		if e.Table == table {
			lines = append(lines, fmt.Sprintf("%s: %s +%d -%d", e.By, e.Summary, e.Added, e.Removed))
		}
	}
	return lines
}

func TestHistorySaysWhoDidWhat(t *testing.T) {
	t.Parallel()
	const value = "confidential"
	s := serve(t, `
datasets:
  d: {webhook: {}, cell_editing: true, columns: [{name: id, type: number}, {name: note}], retention: {paused: true, keep_last: 1}}
  other: {}
views:
  near: {from: d, steps: [{filter: id > 0}]}
  far: {from: near, steps: [{aggregate: {by: [note], columns: {n: count(*)}}}]}
  broken: {from: d, steps: [{set: {n: cast(note as integer)}}]}
  apart: {from: other}`, hasty...)
	for _, act := range []func(){
		func() { s.upload("d", "a.csv", "id,note\n1,"+value+"\n2,b\n") },
		func() { s.post("d", `{"id":3,"note":"`+value+`"}`) },
		func() { s.post("d", `{"id":"`+value+`"}`) },
		func() { s.setCell("d/cells/2/note", `"`+value+`"`) },
		func() { s.change("d", "suspend", 1) },
		func() { s.change("d", "unsuspend", 1) },
		func() { s.retain("d", false) },
		func() { s.uploadEach("other", 1, 1) },
		func() { s.run("delete", "apart") },
	} {
		act()
		s.wait()
	}
	own, all := s.happenings("/v1/tables/d/history", 1000), s.happenings("/v1/history", 1000)
	contains(t, strings.Join(story(own, "d"), "\n"), "admin: created the dataset", `admin: batch 1 (a.csv) landed +2 -0
webhook: requests landed +1 -0
webhook: requests were held +0 -0
admin: edited column "note" of row 2 +1 -1
admin: suspended batch 1 (a.csv) +0 -2
admin: unsuspended batch 1 (a.csv) +2 -0
admin: retention deleted batch 1 (a.csv) +0 -2`)
	contains(t, strings.Join(story(own, "far"), "\n"), "admin: created the view", "sluice: updated")
	contains(t, strings.Join(story(own, "broken"), "\n"), "failed")
	equal(t, "another dataset's events", story(own, "other"), nil)
	equal(t, "a view's own history", story(s.happenings("/v1/tables/far/history", 1000), "d"), nil)
	equal(t, "the dataset in the activity log", story(all, "d"), story(own, "d"))
	contains(t, strings.Join(story(all, "apart"), "\n"), "admin: created the view", "admin: deleted the view")
	equal(t, "a row's value is in the history", strings.Contains(encode(t, all), value), false)
	equal(t, "newest first", slices.IsSortedFunc(all, func(a, b wire.Happening) int { return b.Time.Compare(a.Time) }), true)
	for _, limit := range []int{1, 2, 7} {
		equal(t, "the history in pages", s.happenings("/v1/tables/d/history", limit), own)
		equal(t, "the activity log in pages", s.happenings("/v1/history", limit), all)
	}
	contains(t, words(s.run("history", "d", "--limit", "0")), "admin +0 -2 suspended batch 1", "in far: updated")
	contains(t, s.run("history", "--limit", "1"), "apart", "deleted the view", "the newest 1 event")
	wantProblem(t, s.do(http.MethodGet, "/v1/history?cursor=x", ""), http.StatusBadRequest, "cursor")

	s.awaitTrim("d", "near", "far")
	check(t, s.Restart())
	s.wait()
	later := s.happenings("/v1/history", 5)
	equal(t, "after trimming and a restart", later[max(0, len(later)-len(all)):], all)
}

func TestLongHistoryPagesWhole(t *testing.T) {
	t.Parallel()
	s := serve(t, "datasets: {d: {}}", hasty...)
	s.uploadEach("d", 1, 1)
	want := []string{"admin: created the dataset +0 -0", "admin: batch 1 (1.csv) landed +1 -0"}
	for range 270 { // more than a stored page
		s.change("d", "suspend", 1)
		s.change("d", "unsuspend", 1)
		want = append(want, "admin: suspended batch 1 (1.csv) +0 -1", "admin: unsuspended batch 1 (1.csv) +1 -0")
	}
	equal(t, "at once", story(s.happenings("/v1/tables/d/history", 100), "d"), want)
	s.awaitTrim("d")
	check(t, s.Restart())
	equal(t, "after trimming and a restart", story(s.happenings("/v1/tables/d/history", 100), "d"), want)
	s.wantSound()
}

func TestBatchesStayApartAfterCompaction(t *testing.T) {
	t.Parallel()
	s := serve(t, "datasets: {d: {cell_editing: true}}\nviews: {v: {from: d, steps: [{aggregate: {columns: {n: sum(id)}}}]}}", hasty...)
	const count = 2 * crowd
	s.uploadEach("d", 1, count)
	s.awaitCompaction("d")
	for id := range int64(crowd) { // so that the suspended files are merged too
		s.change("d", "suspend", 2*id+1)
	}
	s.awaitTrim("d")
	check(t, s.Restart())
	wantBatch := func(id int, csv string) {
		t.Helper()
		equal(t, fmt.Sprint("batch ", id), s.run("rows", "d", "--batch", fmt.Sprint(id), "--format", "csv"), csv)
	}
	var listed []wire.Batch
	for cursor := new(""); cursor != nil; {
		page := decode[wire.Batches](t, string(s.get("/v1/datasets/d/batches?limit=5&cursor="+*cursor).Body))
		listed, cursor = append(listed, page.Batches...), page.Next
	}
	equal(t, "batches", len(listed), count)
	for i, b := range listed {
		equal(t, "a batch", fmt.Sprint(b.ID, b.Name, b.RowCount, b.State), fmt.Sprint(i+1, fmt.Sprint(i+1, ".csv"), 1, []string{"suspended", "active"}[i%2]))
		equal(t, "its rows", string(s.get(fmt.Sprintf("/v1/datasets/d/batches/%d/rows?format=csv", b.ID)).Body), fmt.Sprintf("id\n%d\n", b.ID))
	}
	contains(t, words(s.run("batches", "d", "--state", "suspended", "--after", "3", "--limit", "2")), "5 5.csv", "7 7.csv", "--after 7")

	s.apply("datasets: {d: {cell_editing: true, batch_info: [id, name], read: {null_values: ['6']}}}")
	s.setCell("d/cells/4/id", "1004")
	s.call("/v1/datasets/d/batches/reread", `{"ids":[6]}`)
	s.change("d", "unsuspend", 5)
	s.change("d", "delete", 2, 7)
	const heading = "id,batch_ID,batch_Name\n"
	wantBatch(4, heading+"1004,4,4.csv\n")
	wantBatch(5, heading+"5,5,5.csv\n")
	wantBatch(6, heading+",6,6.csv\n")
	wantBatch(8, heading+"8,8,8.csv\n")
	wantBatch(9, heading+"9,9,9.csv\n")
	wantProblem(t, s.do(http.MethodGet, "/v1/datasets/d/batches/7/rows", ""), http.StatusNotFound, "7")
	s.wantCSV("v", "n", fmt.Sprint(crowd*(crowd+1)+1000-6+5-2))
	s.wantSound()
}
