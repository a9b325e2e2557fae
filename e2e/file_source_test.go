package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"
)

// refresh returns the names of the batches that it made.
func (s server) refresh(dataset string) (names []string) {
	s.t.Helper()
	batches, err := s.Refresh(s.t.Context(), dataset, false)
	check(s.t, err)
	for _, batch := range batches {
		names = append(names, batch.Name)
	}
	return names
}

func TestSingleFileSource(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	file := writeFile(t, filepath.Join(dir, "stock.csv"), "id\n1\n2\n")
	s := serve(t, "datasets: {stock: {source: {path: stock.csv}}}", "--files", dir)
	s.wantCSV("stock", "id", "1", "2")
	equal(t, "an idle refresh", s.refresh("stock"), nil)

	check(t, os.Remove(file))
	wantProblem(t, s.do(http.MethodPost, "/v1/datasets/stock/refresh", ""), http.StatusBadGateway, "stock.csv", "no such file")
	contains(t, s.table("stock").Error, "stock.csv", "no such file")
	s.wantCSV("stock", "id", "1", "2")

	writeFile(t, file, "id\n3\n")
	equal(t, "after a change", s.refresh("stock"), []string{"stock.csv"})
	s.wantCSV("stock", "id", "3")
	equal(t, "error", s.table("stock").Error, "")
}

func TestGlobReadsEachFileOnce(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	write := func(name, text string) { writeFile(t, filepath.Join(dir, name), text) }
	write("b.csv", "id\n2\n")
	write("a.csv", "id\n1\n")
	write("c.txt", "id\n99\n")
	s := serve(t, `datasets: {days: {source: {path: "*.csv"}}}`, "--files", dir)
	s.wantCSV("days", "id", "1", "2")

	write("c.csv", "id\n3\n")
	equal(t, "a new file", s.refresh("days"), []string{"c.csv"})
	write("a.csv", "id\n4\n")
	equal(t, "a changed file", s.refresh("days"), []string{"a.csv"})
	s.wantCSV("days", "id", "2", "3", "4")
	batches := s.batches("days")
	equal(t, "batches", len(batches), 3)

	s.Kill()
	check(t, s.Restart())
	equal(t, "after a restart", s.refresh("days"), nil)
	s.wantCSV("days", "id", "2", "3", "4")
	equal(t, "batches after a restart", s.batches("days"), batches)
}

func TestSourceStaysInsideItsFolder(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	outside := writeFile(t, filepath.Join(t.TempDir(), "outside.csv"), "id\n1\n")
	check(t, os.Symlink(outside, filepath.Join(dir, "link.csv")))
	s := serve(t, `datasets: {one: {source: {path: link.csv}}, many: {source: {path: "*.csv"}}}`, "--files", dir)
	for _, name := range []string{"one", "many"} {
		wantProblem(t, s.do(http.MethodPost, "/v1/datasets/"+name+"/refresh", ""), http.StatusBadGateway, "link.csv", "escapes")
		equal(t, "rows of "+name, s.table(name).Rows, 0)
	}
	for _, path := range []string{outside, "../outside.csv"} {
		answer := s.do(http.MethodPost, "/v1/apply", "datasets: {other: {source: {path: "+path+"}}}")
		wantProblem(t, answer, http.StatusUnprocessableEntity, "line 1", "folder")
	}
}
