package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"testing"
)

func TestTableInUseIsNotDeleted(t *testing.T) {
	t.Parallel()
	s := serve(t, `
datasets: {d: {}, side: {}, other: {}}
views: {v: {from: d, steps: [{join: {with: side, keys: [id]}}, {send_to: {dataset: copy}}]}, below: {from: v}}`, hasty...)
	for _, name := range []string{"side", "d", "other"} {
		s.uploadEach(name, 1, 1)
	}
	before := s.state()
	for name, user := range map[string]string{"d": "v", "side": "v", "copy": "v", "v": "below"} {
		wantProblem(t, s.do(http.MethodDelete, "/v1/tables/"+name, ""), http.StatusConflict, "used by the view "+user)
	}
	_, stderr := finish(t, s.client("delete", "other", "absent"), 1)
	contains(t, stderr, "absent")
	equal(t, "after the refusals", s.state(), before)
	s.uploadEach("d", 1, 1)
	s.wantCSV("copy", "id", "1", "1")

	folders := []string{s.table("d").Location, s.table("v").Location, s.table("below").Location}
	contains(t, words(s.run("delete", "d", "v", "below")), "deleted dataset d", "deleted view v", "deleted view below")
	wantProblem(t, s.do(http.MethodDelete, "/v1/tables/d", ""), http.StatusNotFound, "no table")
	check(t, s.Restart())
	s.awaitGone(folders...)
	s.wantCSV("copy", "id", "1", "1")
	s.wantSound()
}

func TestDeletionUnderLoadLeavesNothing(t *testing.T) {
	t.Parallel()
	s := serve(t, "datasets: {d: {webhook: {}}}\nviews: {v: {from: d, steps: [{send_to: {dataset: copy}}]}}", hasty...)
	hook, stop := s.hook("d"), s.trickle("d", 4)
	eventually(t, func() string { return unless(s.table("copy").Rows > 20, "few rows have landed") })
	equal(t, "the rows are found", len(readFolder(t, s.data).holding("trickled")) > 0, true)
	s.run("delete", "v", "copy", "d")
	equal(t, "the old hook", s.do(http.MethodPost, hook, `{"id":1}`).Status, http.StatusNotFound)
	s.apply("datasets: {d: {webhook: {}}}")
	equal(t, "the old hook, with the name in use again", s.do(http.MethodPost, hook, `{"id":1}`).Status, http.StatusNotFound)
	answers := stop()
	delete(answers, http.StatusNotFound)
	equal(t, "other answers", slices.Collect(maps.Keys(answers)), []int{http.StatusAccepted})
	s.post("d", `{"n":1}`)
	s.wantCSV("d", "n", "1")
	eventually(t, func() string {
		found := readFolder(t, s.data).holding("trickled")
		return unless(len(found) == 0, "rows are in %q", found)
	})
	s.wantSound()
}

func TestRecreatedNameContinuesItsVersions(t *testing.T) {
	t.Parallel()
	const asDataset, asView = "datasets: {t: {}}", "views: {t: {from: d}}"
	s := serve(t, "datasets: {d: {}, t: {}}")
	s.uploadEach("d", 7, 7)
	s.uploadEach("t", 1, 3)
	for _, definition := range []string{asDataset, asView, asView, asDataset} {
		old := s.table("t")
		equal(t, "deletion", s.do(http.MethodDelete, "/v1/tables/t", "").Status, http.StatusOK)
		if s.apply(definition); definition == asDataset {
			equal(t, "rows of a new dataset", s.table("t").Rows, 0)
			s.uploadEach("t", 7, 7)
		} else {
			check(t, s.Restart())
		}
		s.wantCSV("t", "id", "7")
		if now := s.table("t"); now.Version <= old.Version || now.Location == old.Location {
			t.Fatalf("version %d in %s follows version %d in %s", now.Version, now.Location, old.Version, old.Location)
		}
		equal(t, "the old files stay for the grace period", exists(old.Files[0]), true)
		s.wantTooOld("t", old.Version-1)
		s.wantTooOld("t", old.Version)
		equal(t, "changes from the start", encode(t, s.feed("/v1/tables/t/changes?from=0")),
			fmt.Sprintf(`[{"Version":%d,"Op":"add","Row":{"id":7}}]`, s.table("t").Version))
	}
	s.wantSound()
}
