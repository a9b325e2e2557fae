package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sluice/internal/testenv"
	"sluice/internal/testserver"
)

const summed = "datasets: {d: {webhook: {}}}\nviews: {total: {from: d, steps: [{aggregate: {columns: {sum: sum(n)}}}]}}"

func TestACopyOfTheStoreIsABackup(t *testing.T) {
	t.Parallel()
	s, restored := serve(t, summed), t.TempDir()
	s.post("d", `{"n":1}`)
	s.upload("d", "a.csv", "n\n10\n")
	s.wait()
	check(t, s.Stop())
	check(t, os.CopyFS(filepath.Join(restored, "store"), os.DirFS(filepath.Join(s.data, "store"))))

	s = start(t, testserver.Options{Dir: restored})
	s.wantSound()
	s.post("d", `{"n":100}`)
	s.change("d", "suspend", 2)
	s.wantCSV("total", "sum", "101")
}

// A copy of --data has this when its JetStream folder was read before its store.
func TestJetStreamThatHasGoneBackLosesNoNewRequest(t *testing.T) {
	t.Parallel()
	s, older := serve(t, summed), t.TempDir()
	s.post("d", `{"n":1}`)
	check(t, s.Stop())
	folder := filepath.Join(s.data, "nats")
	check(t, os.CopyFS(older, os.DirFS(folder)))
	check(t, s.Restart())
	for range 9 {
		s.post("d", `{"n":1}`)
	}
	check(t, s.Stop())
	check(t, os.RemoveAll(folder))
	check(t, os.CopyFS(folder, os.DirFS(older)))

	check(t, s.Restart())
	s.post("d", `{"n":100}`)
	s.wantCSV("total", "sum", "110")
}

func TestDamagedDefinitionsAreNamed(t *testing.T) {
	t.Parallel()
	s := serve(t, summed)
	s.apply("datasets: {other: {retention: {max_age: 90d}}}")
	check(t, s.Stop())
	newest := filepath.Join(s.data, "store", "catalog", "00000000000000000002.json")
	writeFile(t, newest, strings.Replace(readFile(t, newest), "90d", "10d", 1))
	_, stderr := finish(t, command(t, "serve", "--data", s.data), 1)
	contains(t, stderr, newest, "damaged")
	check(t, os.Remove(newest))
	check(t, s.Restart())
	equal(t, "a table of the version before", s.table("total").Kind, "view")
}

// A copy that was made while the server ran may have read a dataset before its view.
func TestViewThatIsAheadOfItsDatasetIsRebuilt(t *testing.T) {
	t.Parallel()
	s, older := serve(t, summed), t.TempDir()
	s.upload("d", "a.csv", "n\n1\n")
	folder := s.table("d").Location
	check(t, s.Stop())
	check(t, os.CopyFS(older, os.DirFS(folder)))
	check(t, s.Restart())
	s.upload("d", "b.csv", "n\n10\n")
	s.wantCSV("total", "sum", "11")
	check(t, s.Stop())
	check(t, os.RemoveAll(folder))
	check(t, os.CopyFS(folder, os.DirFS(older)))

	check(t, s.Restart())
	s.wantCSV("total", "sum", "1")
	s.upload("d", "c.csv", "n\n100\n")
	s.wantCSV("total", "sum", "101")
}

func TestACopyOfTheStoreIsRefusedOnTheOriginalsNATS(t *testing.T) {
	t.Parallel()
	nats, copied := testenv.NATS(t), t.TempDir()
	s := serve(t, summed, "--nats", nats)
	check(t, s.Stop())
	check(t, os.CopyFS(filepath.Join(copied, "store"), os.DirFS(filepath.Join(s.data, "store"))))
	check(t, s.Restart())
	_, stderr := finish(t, command(t, "serve", "--data", copied, "--nats", nats, "--listen", "127.0.0.1:0"), 1)
	contains(t, stderr, "a copy of this store")
	s.post("d", `{"n":1}`)
	s.wantCSV("total", "sum", "1")
}
