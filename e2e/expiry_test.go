package e2e

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
)

// open starts a GET whose body is left for the test to read.
func (s server) open(path string, header ...string) *http.Response {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	s.t.Cleanup(cancel)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.URL+path, nil)
	check(s.t, err)
	request.Header.Set("Authorization", "Bearer "+s.Token)
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	check(s.t, err)
	return response
}

// wantTooOld requires both the change feed and the events to refuse to go on from a version.
func (s server) wantTooOld(name string, version int64) {
	s.t.Helper()
	wantProblem(s.t, s.do(http.MethodGet, fmt.Sprintf("/v1/tables/%s/changes?from=%d", name, version), ""), http.StatusGone, "/rows")
	events := s.open("/v1/tables/"+name+"/events", "Last-Event-ID", fmt.Sprintf("%s:%d", name, version))
	defer events.Body.Close()
	equal(s.t, "status of the events", events.StatusCode, http.StatusGone)
}

func TestOldChangesAreGoneUnlessThereWereNone(t *testing.T) {
	t.Parallel()
	s := serve(t, "datasets: {d: {}}", hasty...)
	s.uploadEach("d", 1, 16) // the last sets off a compaction
	s.awaitCompaction("d")
	const lastChange = 16
	equal(t, "the version after compaction", s.table("d").Version, lastChange+1)
	s.awaitTrim("d")
	for range 2 {
		s.wantTooOld("d", 0)
		s.wantTooOld("d", lastChange-1)
		equal(t, "changes since the last", s.feed("/v1/tables/d/changes?from=16"), nil)
		equal(t, "changes up to the last", s.feed("/v1/tables/d/changes?from=16&to=16"), nil)
		check(t, s.Restart())
	}
	events := s.open("/v1/tables/d/events", "Last-Event-ID", "d:16")
	defer events.Body.Close()
	equal(t, "status of the events", events.StatusCode, http.StatusOK)
	equal(t, "the version that they follow", events.Header.Get("Sluice-Version"), "17")
	s.uploadEach("d", 17, 17)
	equal(t, "the next change", encode(t, s.feed("/v1/tables/d/changes?from=16")), `[{"Version":18,"Op":"add","Row":{"id":17}}]`)
	lines := bufio.NewScanner(events.Body)
	for lines.Scan() && !strings.HasPrefix(lines.Text(), "id: ") {
	}
	contains(t, lines.Text(), "d:18")
}

func TestCursorSurvivesCompactionAndThenExpires(t *testing.T) {
	t.Parallel()
	s := serve(t, "datasets: {d: {}}", "--keep-changes", "1s", "--grace", "3s")
	type page struct {
		Rows []struct{ ID int }
		Next *string
	}
	s.uploadEach("d", 1, 15)
	files := s.table("d").Files
	cursor := *decode[page](t, string(s.get("/v1/tables/d/rows?limit=13").Body)).Next
	s.uploadEach("d", 16, 16)
	s.awaitCompaction("d")
	equal(t, "the next page", encode(t, decode[page](t, string(s.get("/v1/tables/d/rows?cursor="+cursor).Body))), `{"Rows":[{"ID":14},{"ID":15}],"Next":null}`)
	s.awaitGone(files...)
	for range 2 {
		wantProblem(t, s.do(http.MethodGet, "/v1/tables/d/rows?cursor="+cursor, ""), http.StatusGone, "expired")
		check(t, s.Restart())
	}
}

func TestSlowDownloadOutlastsErasing(t *testing.T) {
	t.Parallel()
	s := serve(t, "datasets: {d: {}, clock: {}}", hasty...)
	const batches, rows = 4, 8000 // far more than sockets buffer
	line := strings.Repeat("x", 1000) + "\n"
	for range batches {
		s.upload("d", "a.csv", "text\n"+strings.Repeat(line, rows))
	}
	files := s.table("d").Files
	download := s.open("/v1/tables/d/rows?format=csv")
	defer download.Body.Close()
	s.change("d", "delete", 1, 2, 3, 4)
	for range 2 {
		s.uploadEach("clock", 1, 1)
		s.awaitTrim("clock")
	}
	equal(t, "the last file is kept", exists(files[len(files)-1]), true)
	size, err := io.Copy(io.Discard, download.Body)
	check(t, err)
	equal(t, "bytes", int(size), len("text\n")+batches*rows*len(line))
	s.awaitGone(files...)
}

func TestPausedViewsOutlastTrimming(t *testing.T) {
	t.Parallel()
	const views = `
views:
  total: {from: d, auto_sync: %[1]t, steps: [{aggregate: {columns: {n: sum(id)}}}]}
  doubled: {from: total, steps: [{set: {n: n * 2}}]}
  copier: {from: whole, auto_sync: %[1]t, steps: [{send_to: {dataset: copies, update: combine}}]}`
	s := serve(t, "datasets: {d: {}, whole: {update: replace}}"+fmt.Sprintf(views, true), hasty...)
	s.uploadEach("d", 1, 2)
	s.uploadEach("whole", 1, 1)
	s.wait()
	s.apply(fmt.Sprintf(views, false))
	s.uploadEach("whole", 2, 4)
	s.uploadEach("d", 3, 4)
	s.wait()
	equal(t, "warnings with nothing removed", s.table("total").Warnings, []string{})
	s.change("d", "delete", 1)
	s.awaitTrim("d")
	check(t, s.Restart())
	s.wantCSV("doubled", "n", "6")
	contains(t, strings.Join(s.table("total").Warnings, " "), "still hold rows")
	contains(t, strings.Join(s.table("whole").Warnings, " "), "until the view copier runs again")

	s.runView("total", false)
	s.wantCSV("doubled", "n", "18")
	equal(t, "warnings after a run", s.table("total").Warnings, []string{})
	s.apply(fmt.Sprintf(views, true))
	s.wantCSV("copies", "id", "1", "2", "3", "4")
	s.awaitTrim("whole")
	s.wantSound()
}
