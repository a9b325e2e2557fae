package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
)

const mergedByVersion = `
datasets: {d: {update: merge, primary_key: [id], version_column: v, delete_when: "op = 'd'"}}
views: {total: {from: d, steps: [{aggregate: {by: [v], columns: {n: sum(n), keys: count(*)}}}]}}
`

// mergeRow has version -1 for null.
type mergeRow struct {
	place, key, version int
	deletes             bool
	line                string
}

func mergeWinners(batches map[int64][]mergeRow, suspended map[int64]bool) []string {
	best := map[int]mergeRow{}
	for id, rows := range batches {
		for _, r := range rows {
			if b, ok := best[r.key]; !suspended[id] && (!ok || cmp.Or(r.version-b.version, r.place-b.place) > 0) {
				best[r.key] = r
			}
		}
	}
	lines := []string{"id,v,n,op"}
	for _, r := range slices.SortedFunc(maps.Values(best), func(a, b mergeRow) int { return a.place - b.place }) {
		if !r.deletes {
			lines = append(lines, r.line)
		}
	}
	return lines
}

func TestMergeEqualsAMapAfterAnyHistory(t *testing.T) {
	t.Parallel()
	seed := rand.Uint64()
	t.Logf("random seed %d", seed)
	random := rand.New(rand.NewPCG(seed, 0))
	s := serve(t, mergedByVersion)
	batches, suspended, places := map[int64][]mergeRow{}, map[int64]bool{}, 0
	for step := range 60 {
		ids := slices.Sorted(maps.Keys(batches))
		switch action := random.IntN(12); {
		case action < 6 || len(ids) == 0:
			rows, text := make([]mergeRow, 1+random.IntN(1<<random.IntN(10))), "id,v,n,op\n"
			for i := range rows {
				places++
				r := mergeRow{place: places, key: random.IntN(200), version: random.IntN(step+3) - 1, deletes: random.IntN(6) == 0}
				version, fraction, op := strings.TrimPrefix(fmt.Sprint(r.version), "-1"), "", "u"
				if step > 20 && i == 0 {
					fraction = "." + strings.Repeat("5", step/20)
				}
				if step > 30 && version != "" {
					version += ".5"
					r.version = 2*r.version + 1
				} else {
					r.version *= 2
				}
				if r.deletes {
					op = "d"
				}
				r.line = fmt.Sprintf("%d,%s,%d%s,%s", r.key, version, places, fraction, op)
				rows[i], text = r, text+r.line+"\n"
			}
			batch := s.upload("d", "a.csv", text)
			equal(t, "row_count", batch.RowCount, int64(len(rows)))
			equal(t, "the batch's rows", string(s.get(fmt.Sprintf("/v1/datasets/d/batches/%d/rows?format=csv", batch.ID)).Body), text)
			batches[batch.ID] = rows
		case action < 10:
			id := ids[random.IntN(len(ids))]
			s.change("d", map[bool]string{false: "suspend", true: "unsuspend"}[suspended[id]], id)
			suspended[id] = !suspended[id]
		case action < 11:
			id := ids[random.IntN(len(ids))]
			s.change("d", "delete", id)
			delete(batches, id)
		default:
			check(t, s.Restart())
		}
		s.wantCSV("d", mergeWinners(batches, suspended)...)
		s.verifyViews()
	}
	s.wantFeedToReplay("d")
	s.wantFeedToReplay("total")
}

func TestMergeRuleChangesAtTheNextArrival(t *testing.T) {
	t.Parallel()
	s := serve(t, "datasets: {d: {}}")
	s.upload("d", "a.csv", "id,n\n1,1\n1,2\n2,3\n")
	s.wantApplyRefused(`datasets: {d: {update: merge, primary_key: [id], delete_when: "n + 1"}}`, "delete_when", "boolean")
	s.apply(`datasets: {d: {update: merge, primary_key: [id], delete_when: gone}}`)
	s.wantCSV("d", "id,n", "1,1", "1,2", "2,3")
	s.upload("d", "b.csv", "id,n\n3,4\n")
	s.wantCSV("d", "id,n", "1,2", "2,3", "3,4")

	keyless := s.do(http.MethodPost, "/v1/datasets/d/batches?name=c.csv", "id,n\n,5\n")
	contains(t, string(keyless.Body), "primary_key")
	wantProblem(t, s.do(http.MethodPatch, "/v1/datasets/d/columns", `{"remove":["id"],"force":true}`), http.StatusUnprocessableEntity, "primary_key")
	s.patchColumns("d", `{"rename":{"id":"key"}}`)
	s.upload("d", "d.csv", "key,n,gone\n2,0,true\n3,6,false\n")
	s.wantCSV("d", "key,n,gone", "1,2,", "3,6,false")

	s.apply("datasets: {d: {}}")
	s.upload("d", "e.csv", "key,n\n1,7\n")
	s.wantCSV("d", "key,n,gone", "1,2,", "3,6,false", "1,7,")
}

func TestAThousandUpdatesOntoAMillionRows(t *testing.T) {
	if testing.Short() {
		t.Skip("it loads a million rows")
	}
	s := serve(t, mergedByVersion)
	load := func(rows, stride, version int) {
		text := []byte("id,v,n,op\n")
		for i := range rows {
			text = fmt.Appendf(text, "%d,%d,%d,u\n", i*stride, version, version)
		}
		started := time.Now()
		s.upload("d", "a.csv", string(text))
		t.Logf("%d rows, %d apart, merged in %v", rows, stride, time.Since(started))
		s.wait()
	}
	load(1_000_000, 1, 1)
	load(1000, 1000, 2)
	load(1000, 1, 3)
	s.wantCSV("total", "v,n,keys", "1,998001,998001", "2,1998,999", "3,3000,1000")
	equal(t, "mode", s.table("total").LastRun.Mode, "incremental")
}
