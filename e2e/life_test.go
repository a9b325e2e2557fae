package e2e

import (
	"fmt"
	"maps"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// counting returns a file whose column n counts from 1.
func counting(rows int) string {
	var body strings.Builder
	body.WriteString("n\n")
	for n := range rows {
		fmt.Fprintln(&body, n+1)
	}
	return body.String()
}

func TestPausingAndResumingRebuildsNothing(t *testing.T) {
	t.Parallel()
	const document = "datasets: {t: {}}\nviews: {v: {from: t, auto_sync: %t, steps: [{filter: n > 0}]}}"
	s := serve(t, fmt.Sprintf(document, true))
	s.upload("t", "a.csv", counting(100))
	s.wait()
	version := s.table("v").Version
	for _, follows := range []bool{false, true, false} {
		s.apply(fmt.Sprintf(document, follows))
		s.wait()
		equal(t, "version", s.table("v").Version, version)
	}
	s.upload("t", "b.csv", "n\n101\n")
	s.apply(fmt.Sprintf(document, true))
	s.wait()
	run := s.table("v").LastRun
	equal(t, "the run after resuming", fmt.Sprint(run.Mode, " ", run.RowsRead), "incremental 1")
	run = s.runView("v", true).LastRun
	equal(t, "a full run", fmt.Sprint(run.Mode, " ", run.RowsRead), "full 101")
}

func TestAnEditSwapsAllRowsAtOnce(t *testing.T) {
	t.Parallel()
	const rows, edits = 100_000, 4
	const document = `
datasets: {t: {}}
views:
  v: {from: t, steps: [{sort: [n desc]}, {set: {n: "%d"}}]}
  below: {from: v}
`
	s := serve(t, fmt.Sprintf(document, 0))
	s.upload("t", "a.csv", counting(rows))
	s.wait()
	reads := 0
	for edit := 1; edit <= edits; edit++ {
		s.apply(fmt.Sprintf(document, edit))
		was, is := "n\n"+strings.Repeat(fmt.Sprintln(edit-1), rows), "n\n"+strings.Repeat(fmt.Sprintln(edit), rows)
		for _, name := range []string{"v", "below"} {
			for got := was; got != is; reads++ {
				if got = string(s.get("/v1/tables/" + name + "/rows?format=csv").Body); got != was && got != is {
					t.Fatalf("during edit %d, %s gave %d lines that are neither the old nor the new", edit, name, strings.Count(got, "\n"))
				}
				equal(t, "error", s.table(name).Error, "")
			}
		}
	}
	t.Logf("%d reads saw the old rows", reads-2*edits)
}

// The two paths differ in length, and one sums the rows, so any mix of versions shows in a row.
const diamond = `
datasets: {hits: {webhook: {batch_window: 20ms}}}
views:
  short: {from: hits, steps: [{aggregate: {by: [k], columns: {a: sum(id)}}}]}
  long1: {from: hits, steps: [{sort: [id desc]}]}
  long2: {from: long1, steps: [{aggregate: {by: [k], columns: {b: sum(id)}}}]}
  met: {from: short, steps: [{join: {with: long2, type: outer, keys: [k]}}]}
  direct: {from: hits, steps: [{aggregate: {by: [k], columns: {a: sum(id)}}}, {join: {with: long2, type: outer, keys: [k]}}]}
`

func TestNoVersionMixesTwoVersionsOfADataset(t *testing.T) {
	t.Parallel()
	s := serve(t, diamond)
	s.upload("hits", "first.csv", "id,k\n0,0\n")
	url := s.hook("hits")
	var id atomic.Int64
	var done atomic.Bool
	var senders sync.WaitGroup
	stop := func() { done.Store(true); senders.Wait() }
	defer stop()
	for range 3 {
		senders.Go(func() {
			for !done.Load() {
				n := id.Add(1)
				_, err := s.Post(t.Context(), url, fmt.Appendf(nil, `{"id":%d,"k":%d}`, n, n%7))
				if err == nil && n%5 == 0 {
					err = s.Wait(t.Context()) // makes for many small commits
				}
				if err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	for i := range 150 {
		batches := s.batches("hits")
		b := batches[i*7%len(batches)]
		s.change("hits", map[string]string{"active": "suspend", "suspended": "unsuspend"}[b.State], b.ID)
		if i%3 == 0 {
			s.wait()
		}
	}
	stop()
	s.verifyViews()

	held := map[string]bool{}
	for _, sums := range s.sumsByVersion("hits", "id") {
		held[sums] = true
	}
	for _, name := range []string{"met", "direct"} {
		versions := s.sumsByVersion(name, "a")
		equal(t, "the two paths of "+name, s.sumsByVersion(name, "b"), versions)
		for version, sums := range versions {
			if !held[sums] {
				t.Fatalf("version %d of %s has sums that the dataset never had: %s", version, name, sums)
			}
		}
		if len(versions) < 20 {
			t.Fatalf("%s had only %d versions", name, len(versions))
		}
		t.Logf("%s: %d versions from %d requests", name, len(versions), id.Load())
	}
}

// sumsByVersion replays a table's changes, and returns a column's sum for each k after each version.
func (s server) sumsByVersion(name, column string) map[int64]string {
	sums, versions := map[string]int{}, map[int64]string{}
	changes := s.feed("/v1/tables/" + name + "/changes?from=0")
	for i, c := range changes {
		if c.Row[column] == nil {
			s.t.Fatalf("version %d of %s has a row from one path only: %v", c.Version, name, c.Row)
		}
		n := decode[int](s.t, fmt.Sprint(c.Row[column]))
		if c.Op == "remove" {
			n = -n
		}
		sums[fmt.Sprint(c.Row["k"])] += n
		if i+1 == len(changes) || changes[i+1].Version != c.Version {
			maps.DeleteFunc(sums, func(_ string, sum int) bool { return sum == 0 })
			versions[c.Version] = fmt.Sprint(sums)
		}
	}
	return versions
}
