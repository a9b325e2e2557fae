package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sluice/internal/testserver"
)

func TestSourceCanReturnToAFileThatItNamedBefore(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "a.csv"), "id\n1\n")
	writeFile(t, filepath.Join(dir, "b.csv"), "id\n2\n")
	s := serve(t, "datasets: {stock: {source: {path: a.csv}}}", "--files", dir)
	s.wantCSV("stock", "id", "1")
	s.apply("datasets: {stock: {source: {path: b.csv}}}")
	s.wantCSV("stock", "id", "2")
	s.apply("datasets: {stock: {source: {path: a.csv}}}")
	s.wantCSV("stock", "id", "1")
}

func TestReplaceForgetsWhatMadeAColumnText(t *testing.T) {
	t.Parallel()
	s := serve(t, `
datasets: {prices: {update: replace}}
views: {total: {from: prices, steps: [{aggregate: {columns: {total: sum(price)}}}]}}`)
	s.upload("prices", "bad.csv", "sku,price,note\na,1.5,x\nb,n/a,y\n")
	s.wait()
	equal(t, "status", s.table("total").Status, "failed")
	s.upload("prices", "good.csv", "sku,price,note\na,1.5,\nb,2,\n")
	s.wantCSV("total", "total", "3.5")
	equal(t, "the type of a column with no new value", s.table("prices").Columns[2].Type, "text")
}

func TestLostFileDoesNotBlockTheInbox(t *testing.T) {
	t.Parallel()
	s := serve(t, "datasets: {d: {webhook: {}}}")
	s.post("d", `{"a":1}`)
	s.wait()
	check(t, os.Remove(s.table("d").Files[0]))
	widening, plain := s.post("d", `{"a":1.5}`), s.post("d", `{"a":2}`)
	s.wait()
	equal(t, "a request that needs the file", s.receipt(widening).State, "held")
	equal(t, "one that does not", s.receipt(plain).State, "landed")
}

func TestSparseRowsTakeLittleMemory(t *testing.T) {
	t.Parallel()
	s := serve(t, "datasets: {d: {webhook: {}}}")
	keys := make([]string, 1900)
	for i := range keys {
		keys[i] = fmt.Sprintf(`"k%d":1`, i)
	}
	s.post("d", "{"+strings.Join(keys, ",")+"}"+strings.Repeat("\n{}", 300_000))
	s.wait()
	equal(t, "rows", s.table("d").Rows, 300_001)
	if peak, err := s.PeakMemory(); err == nil && !testserver.Race && peak > 300<<20 {
		t.Errorf("the server took %d MiB", peak>>20)
	}
}
