package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sluice/internal/testserver"
	"sluice/internal/wire"
)

// wantSound requires a check to find neither faults nor orphans.
func (s server) wantSound() {
	s.t.Helper()
	found, err := s.Check(s.t.Context(), "")
	check(s.t, err)
	faults, orphans := []wire.Fault{}, found.Orphans
	for _, table := range found.Tables {
		faults, orphans = append(faults, table.Faults...), append(orphans, table.Orphans...)
	}
	equal(s.t, "faults", faults, []wire.Fault{})
	equal(s.t, "orphans", orphans, []string{})
	equal(s.t, "tables were checked, and are ok", found.OK && len(found.Tables) > 0, true)
}

const everyFeature = `
datasets:
  orders: {webhook: {}, cell_editing: true, on_new_columns: hold, batch_info: [id, row_count], retention: {keep_last: 15}}
  people: {update: merge, primary_key: [id], delete_when: gone}
  prices: {update: replace}
  busy: {webhook: {}}
views:
  joined: {from: orders, steps: [{join: {with: people, type: left, keys: [id]}}, {send_to: {dataset: mirror}}]}
  counts:
    from: joined
    steps: [{aggregate: {by: [id], columns: {n: count(*)}}}, {send_to: {dataset: kept, update: archive, keys: [id]}}]
  copies: {from: prices, steps: [{send_to: {dataset: all_prices, update: combine}}, {send_to: {dataset: new_prices, update: add_new}}]}
  newest: {from: busy, steps: [{sort: [id desc]}, {limit: 3}]}
`

func TestOrdinaryUseLeavesNoOrphans(t *testing.T) {
	t.Parallel()
	for name, args := range map[string][]string{"keeping": nil, "erasing": hasty} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := serve(t, everyFeature, args...)
			stop := s.trickle("busy", 1)
			for _, use := range []func(){
				func() { s.upload("people", "a.csv", "id,name,gone\n1,a,false\n2,b,false\n") },
				func() { s.uploadEach("orders", 1, crowd) },
				func() { s.upload("people", "b.csv", "id,name,gone\n1,c,false\n2,b,true\n") },
				func() { s.change("people", "suspend", 2) },
				func() { s.uploadEach("prices", 1, 3) },
				func() {
					s.release("orders", fmt.Sprintf(`{"ids":[%d]}`, s.upload("orders", "wide.csv", "id,more\n50,x\n").ID))
				},
				func() { s.change("orders", "delete", s.upload("orders", "wider.csv", "id,most\n51,x\n").ID) },
				func() {
					equal(t, "a bad file", s.send("orders", "name=bad.csv", "id,more\n1,2\n1,2,3\n").Status, http.StatusUnprocessableEntity)
				},
				func() { s.post("orders", `{"id":60}`); s.wait(); s.post("orders", `{"id":60.5}`) },
				func() { s.post("orders", `{"id":61,"more":"`+strings.Repeat("x", 5<<20)+`"}`) },
				func() { s.setCell("orders/cells/9/id", "90") },
				func() { s.change("orders", "suspend", 5, 6); s.change("orders", "unsuspend", 5) },
				func() { s.call("/v1/datasets/orders/batches/reread", `{"ids":[7]}`) },
				func() { s.patchColumns("orders", `{"rename":{"more":"less"}}`) },
				func() { s.retain("orders", false) },
				func() { s.runView("joined", true); s.verifyViews() },
				func() { s.apply("views: {copies: {from: prices}}") },
				func() { s.run("delete", "new_prices") },
			} {
				use()
				s.wantSound()
				s.wait()
			}
			stop()
			s.wait()
			for _, view := range []string{"joined", "counts", "copies", "newest"} {
				equal(t, "the error of "+view, s.table(view).Error, "")
			}
			check(t, s.Restart())
			s.wantSound()
			contains(t, words(s.run("check")), "TABLE VERSION OBJECTS BYTES RESULT", "orders", "ok")
		})
	}
}

func TestCheckNamesWhatIsDamaged(t *testing.T) {
	t.Parallel()
	s := serve(t, "datasets: {d: {}, other: {}}")
	s.upload("d", "a.csv", counting(2000))
	s.uploadEach("d", 1, 2)
	s.uploadEach("other", 1, 1)
	originals, err := filepath.Glob(filepath.Join(s.table("d").Location, "_sluice_originals", "*"))
	check(t, err)
	for _, path := range []string{s.table("d").Files[0], originals[0], s.logEntries("d")[1]} {
		whole := readFile(t, path)
		wantFault := func(problem string) {
			t.Helper()
			stdout, stderr := finish(t, s.client("check"), 1)
			contains(t, stdout, "1 fault in d", path+": ", problem)
			contains(t, stderr, "1 fault")
			equal(t, "the other table", decode[wire.Check](t, s.run("check", "other", "--json")).OK, true)
		}
		check(t, os.Remove(path))
		wantFault("missing")
		writeFile(t, path, whole[:len(whole)/2])
		if strings.HasSuffix(path, ".json") {
			wantFault("fails its checksum")
		} else {
			wantFault("damaged")
			flipped := []byte(whole)
			flipped[len(flipped)/3] ^= 4
			writeFile(t, path, string(flipped))
			wantFault("")
		}
		writeFile(t, path, whole)
		s.wantSound()
	}
	_, stderr := finish(t, s.client("check", "othr"), 1)
	contains(t, stderr, "othr", "other")
}

func TestOnlyOrphansWithSluicesNamesAreSwept(t *testing.T) {
	t.Parallel()
	s := serve(t, "datasets: {d: {}}")
	s.uploadEach("d", 1, 3)
	location := s.table("d").Location
	plant := func(parts ...string) string {
		path := filepath.Join(parts...)
		check(t, os.MkdirAll(filepath.Dir(path), 0o700))
		return writeFile(t, path, "planted")
	}
	name := fmt.Sprintf("%d-abcdefghijklmnop.parquet", time.Now().Add(-time.Hour).UnixMilli())
	foreign := []string{plant(location, "notes.txt"), plant(filepath.Dir(location), "lost-abcdefgh", name)}
	own := []string{plant(location, name), plant(location, "_sluice_originals", name)}

	printed := s.run("check")
	contains(t, printed, append(own, foreign...)...)
	contains(t, words(printed), "4 orphans", "sweeps those that it wrote into a table's folder", "the others stay")
	check(t, s.Stop())
	s = start(t, testserver.Options{Dir: s.data, Args: hasty})
	s.awaitGone(own...)
	// An object that is older than the last sweep goes once a check has come across it.
	s.awaitTrim("d")
	late := plant(location, name)
	s.run("check")
	s.awaitGone(late)
	contains(t, s.run("check"), append(foreign, "2 orphans")...)
	s.wantCSV("d", "id", "1", "2", "3")
}

func TestQueuedRequestIsNoOrphan(t *testing.T) {
	t.Parallel()
	s := serve(t, "datasets: {d: {webhook: {}}}")
	for range 3 { // too large for a message, so its body waits in the store
		s.post("d", `{"text":"`+strings.Repeat("x", 5<<20)+`"}`)
		s.wantSound()
	}
}
