package e2e

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"sluice/internal/testserver"
)

// hasty makes a server erase as soon as a test can bear to wait for.
var hasty = []string{"--keep-changes", "1s", "--grace", "1s"}

// eventually waits until there is no more to complain of.
func eventually(t *testing.T, complaint func() string) {
	t.Helper()
	for deadline := time.Now().Add(patience / 3); ; time.Sleep(50 * time.Millisecond) {
		if text := complaint(); text == "" {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("after %s: %s", patience/3, text)
		}
	}
}

// unless is a complaint that a condition does not hold.
func unless(holds bool, format string, args ...any) string {
	if holds {
		return ""
	}
	return fmt.Sprintf(format, args...)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (s server) awaitGone(paths ...string) {
	s.t.Helper()
	for _, path := range paths {
		eventually(s.t, func() string { return unless(!exists(path), "%s is still there", path) })
	}
}

// logEntries returns the paths of a table's entries in a folder, oldest first.
func (s server) logEntries(name string) []string {
	s.t.Helper()
	entries, err := filepath.Glob(filepath.Join(s.table(name).Location, "_sluice_log", "*"))
	check(s.t, err)
	return entries
}

// awaitTrim waits until the entries that the tables have now are erased.
func (s server) awaitTrim(names ...string) {
	s.t.Helper()
	for _, name := range names {
		location, version := s.table(name).Location, s.table(name).Version
		eventually(s.t, func() string {
			floors, err := filepath.Glob(filepath.Join(location, "_sluice_snapshots", "*.floor.*"))
			check(s.t, err)
			return unless(len(floors) > 0 && filepath.Base(floors[len(floors)-1]) >= fmt.Sprintf("%020d", version), "%s has the floors %v", name, floors)
		})
	}
}

// crowd is more small files than a table keeps apart.
const crowd = 18

// uploadEach lands one batch, named N.csv and with one row, for each id from first to last.
func (s server) uploadEach(dataset string, first, last int) {
	s.t.Helper()
	for id := first; id <= last; id++ {
		s.upload(dataset, fmt.Sprintf("%d.csv", id), fmt.Sprintf("id\n%d\n", id))
	}
}

func (s server) awaitCompaction(name string) {
	s.t.Helper()
	eventually(s.t, func() string {
		files := len(s.table(name).Files)
		return unless(files < crowd/2, "%s has %d files", name, files)
	})
}

// states lists a dataset's batches as ID:STATE.
func (s server) states(dataset string) string {
	s.t.Helper()
	var all []string
	for _, b := range s.batches(dataset) {
		all = append(all, fmt.Sprintf("%d:%s", b.ID, b.State))
	}
	return strings.Join(all, " ")
}

// trickle keeps posting rows to a webhook from several senders. Its function stops them, and counts the answers by status.
func (s server) trickle(dataset string, senders int) (stop func() map[int]int) {
	url, answers := s.hook(dataset), map[int]int{}
	ctx, cancel := context.WithCancel(s.t.Context())
	var mu sync.Mutex
	var sending sync.WaitGroup
	send := func(id int) {
		answer, err := s.Do(context.WithoutCancel(ctx), http.MethodPost, url, nil, strings.NewReader(fmt.Sprintf(`{"id":%d,"note":"trickled"}`, id)))
		if err != nil {
			answer = testserver.Answer{}
		}
		mu.Lock()
		defer mu.Unlock()
		answers[answer.Status]++
	}
	send(0)
	for sender := range senders {
		sending.Go(func() {
			for id, tick := sender+1, time.Tick(20*time.Millisecond); ctx.Err() == nil; id += senders {
				send(id)
				<-tick
			}
		})
	}
	s.t.Cleanup(sending.Wait)
	return func() map[int]int {
		cancel()
		sending.Wait()
		return answers
	}
}

// sortedLines returns a table's heading, and then its rows in the order of their text.
func (s server) sortedLines(name string) []string {
	s.t.Helper()
	s.wait()
	lines := strings.Fields(string(s.get("/v1/tables/" + name + "/rows?format=csv").Body))
	slices.Sort(lines[1:])
	return lines
}
