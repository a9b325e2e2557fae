package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestDamagedLogHoldsUpNoOtherTable(t *testing.T) {
	t.Parallel()
	s := serve(t, "datasets: {d: {webhook: {}}, other: {}}")
	s.uploadEach("d", 1, 5)
	entry := filepath.Join(s.table("d").Location, "_sluice_log", fmt.Sprintf("%020d.json", 3))
	check(t, s.Stop())
	check(t, os.Remove(entry))
	check(t, s.Restart())

	s.post("d", `{"id":6}`)
	s.upload("other", "a.csv", "id\n1\n")
	s.wait()
	contains(t, s.table("d").Error, entry, "restore it")
	wantProblem(t, s.send("d", "name=a.csv", "id\n7\n"), http.StatusUnprocessableEntity, "restore it")

	_, err := s.DeleteTable(t.Context(), "d")
	check(t, err)
	s.apply("datasets: {d: {}}")
	if version := s.table("d").Version; version <= 5 {
		t.Errorf("the new table starts at version %d", version)
	}
}

func TestDeletingTheBatchesOfADamagedFileMendsTheViews(t *testing.T) {
	t.Parallel()
	s := serve(t, "datasets: {d: {}}\nviews: {v: {from: d, steps: [{aggregate: {columns: {total: sum(id)}}}]}}")
	s.upload("d", "a.csv", "id\n1\n")
	file := s.table("d").Files[0]
	s.upload("d", "b.csv", "id\n2\n")
	s.wait()
	check(t, os.Truncate(file, 20))
	found, err := s.Check(t.Context(), "d")
	check(t, err)
	contains(t, encode(t, found), "batches [1]")
	equal(t, "status after a full run", s.runView("v", true).Status, "failed")
	s.change("d", "delete", 1)
	s.wait()
	s.wantCSV("v", "total", "2")

	s.upload("d", "c.csv", "id\n4\n")
	s.wait()
	check(t, os.Truncate(s.table("v").Files[0], 20))
	s.upload("d", "d.csv", "id\n8\n")
	s.wait()
	s.wantCSV("v", "total", "14")
}

func TestRetentionWaitsForAnArchiveThatHasFailed(t *testing.T) {
	t.Parallel()
	s := serve(t, retaining("keep_last: 1")+`views:
  v: {from: d, steps: [{check: x < 100}, {aggregate: {by: [k], columns: {x: sum(x)}}}, {send_to: {dataset: kept, update: archive, keys: [k]}}]}`)
	for _, row := range []string{"a,10", "bad,1000", "b,5", "c,7"} {
		s.upload("d", "a.csv", "k,x\n"+row+"\n")
	}
	equal(t, "batches that go", len(s.retain("d", false).Batches), 0)
	contains(t, s.retain("d", true).Kept[0].Reason, "view v has stopped")
	s.change("d", "delete", 2)
	equal(t, "batches that go", len(s.retain("d", false).Batches), 2)
	s.wait()
	contains(t, strings.Join(s.sortedLines("kept"), " "), "a,10", "b,5", "c,7")
}

func TestApprovalSparesAMergesCurrentRows(t *testing.T) {
	t.Parallel()
	s := serve(t, "datasets: {d: {update: merge, primary_key: [id], delete_when: gone, retention: {paused: true, keep_last: 1, approval: true}}}")
	for _, row := range []string{"1,false", "1,true", "2,false"} {
		s.upload("d", "a.csv", "id,gone\n"+row+"\n")
	}
	equal(t, "batches that wait", len(s.retain("d", false).Batches), 2)
	wantProblem(t, s.do(http.MethodPost, "/v1/datasets/d/batches/delete", `{"ids":[2]}`), http.StatusUnprocessableEntity, "depend on batch 2")
	s.change("d", "delete", 1, 2)
	s.wantCSV("d", "id,gone", "2,false")
}

func TestPolicyThatFailsCanBePaused(t *testing.T) {
	t.Parallel()
	s := serve(t, `datasets: {d: {retention: {where: "cast(name as int) < 5"}}}`)
	s.upload("d", "x.csv", "id\n1\n")
	paused, err := s.ChangeAutomation(t.Context(), "d", "retention", "pause")
	check(t, err)
	equal(t, "paused", paused[0].Paused, true)
}
