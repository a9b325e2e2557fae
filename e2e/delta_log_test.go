package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/internal/testenv"
)

// deltaHead returns the last entry of a Delta log in a folder, and how many entries there are.
func deltaHead(t *testing.T, location string) (entry string, entries int) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(location, "_delta_log", "*.json"))
	check(t, err)
	if len(paths) == 0 {
		return "", 0
	}
	return readFile(t, paths[len(paths)-1]), len(paths)
}

func deltaPosition(t *testing.T, location string) int64 {
	t.Helper()
	entry, entries := deltaHead(t, location)
	if entries == 0 {
		return 0
	}
	return decode[struct{ Txn struct{ Version int64 } }](t, strings.Split(entry, "\n")[1]).Txn.Version
}

func TestDeltaKeepsUpWithFewCommits(t *testing.T) {
	s := serve(t, "datasets: {d: {}}")
	location, began := s.table("d").Location, time.Now()
	madeAt := map[int64]time.Time{}
	var worst time.Duration
	for id := 0; time.Since(began) < 3*time.Second || len(madeAt) > 0 && time.Since(began) < patience; id++ {
		if time.Sleep(20 * time.Millisecond); time.Since(began) < 3*time.Second {
			s.uploadEach("d", id, id)
			madeAt[s.table("d").Version] = time.Now()
		}
		position := deltaPosition(t, location)
		for version, at := range madeAt {
			if worst = max(worst, time.Since(at)); version <= position {
				delete(madeAt, version)
			}
		}
	}
	_, entries := deltaHead(t, location)
	t.Logf("%d versions in %d commits, at most %s behind", s.table("d").Version, entries, worst)
	const slack = time.Second // for a loaded machine
	if worst > time.Second+slack || float64(entries) > 2*time.Since(began).Seconds()+1 {
		t.Error("that is too late, or too many")
	}
}

func TestDeltaLogForgetsDeletedValuesOnAQuietTable(t *testing.T) {
	t.Parallel()
	const marker = "Zr5TdeltaMarker"
	s := serve(t, "datasets: {d: {}}", hasty...)
	s.upload("d", "a.csv", "note\n"+strings.Repeat(marker+"\n", 8))
	s.upload("d", "b.csv", "note\nkept\n")
	s.wait()
	location := s.table("d").Location
	log := func() objects { return readFolder(t, filepath.Join(location, "_delta_log")) }
	equal(t, "entries with the marker", len(log().holding(marker)), 1)
	s.change("d", "delete", 1)
	s.wait()
	s.Kill() // before the checkpoint is due
	check(t, s.Restart())
	restarted := time.Now()
	eventually(t, func() string { return unless(len(log()) == 3, "the log has %d objects", len(log())) })
	eventually(t, func() string { return strings.Join(log().holding(marker), " ") })
	if took := time.Since(restarted); took > 4*time.Second {
		t.Errorf("erasing took %s", took)
	}
	s.wantSound()
	s.run("delete", "d")
	s.awaitGone(location)
}

func TestDeltaRefusesOtherWriters(t *testing.T) {
	t.Parallel()
	r, s := startDeltaReader(t, nil), serve(t, "datasets: {d: {}}")
	s.uploadEach("d", 1, 1)
	s.wait()
	refusals := r.ask("write", s.table("d").Location, map[string]any{})
	equal(t, "refusals", len(refusals), 2)
	for _, refusal := range refusals {
		contains(t, refusal, "sluiceManaged")
	}
	r.wantSame(s, "the attempts", false, "d")
}

func TestDeltaExamplesReadAView(t *testing.T) {
	t.Parallel()
	s := serve(t, "datasets: {d: {}}\nviews: {totals: {from: d, steps: [{aggregate: {by: [region], columns: {n: sum(n)}}}]}}")
	s.upload("d", "a.csv", "region,n\nnorth,1\nsouth,2\nnorth,3\n")
	s.wait()
	want := func(reader, output string) {
		lines := strings.Fields(output)
		slices.Sort(lines)
		equal(t, reader, lines, []string{"north,4", "region,n", "south,2"})
	}
	script := python(t, "../examples/readers/read_view.py", "totals")
	script.Env = append(script.Env, "SLUICE_URL="+s.URL, "SLUICE_TOKEN="+s.Token)
	output, _ := finish(t, script, 0)
	want("Polars", output)

	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "table.json"), s.get("/v1/tables/totals").Body, 0o600))
	want("DuckDB", testenv.DuckDB(t, "SET file_search_path = '"+dir+"';\n"+readFile(t, "../examples/readers/read_view.sql")))
}
