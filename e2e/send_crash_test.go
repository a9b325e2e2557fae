package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

func (s server) ids(name string) (ids []int) {
	for _, r := range s.rows(name) {
		ids = append(ids, decode[int](s.t, fmt.Sprint(r["id"])))
	}
	return ids
}

func TestSendToIsExactlyOnceAcrossKills(t *testing.T) {
	t.Parallel()
	t.Logf("seed %d", *firstSeed)
	random := rand.New(rand.NewPCG(*firstSeed, 1))
	s := serve(t, `
datasets: {arrivals: {}}
views:
  odd: {from: arrivals, steps: [{filter: id % 2 = 1}]}
  out:
    from: odd
    steps:
      - send_to: {dataset: mirror}
      - send_to: {dataset: history, update: combine}
      - send_to: {dataset: fresh, update: add_new}
`)
	const kills = 20
	var acknowledged []int
	next := 1
	for range kills {
		begun, ended := make(chan struct{}, 1), make(chan struct{})
		go func() {
			defer close(ended)
			for range 12 {
				id := next
				next += 2
				if _, err := s.Upload(t.Context(), "arrivals", "a.csv", strings.NewReader(fmt.Sprintf("id\n%d\n%d\n", id, id+1))); err != nil {
					return
				}
				acknowledged = append(acknowledged, id)
				select {
				case begun <- struct{}{}:
				default:
				}
			}
		}()
		receive(t, begun)
		time.Sleep(time.Duration(random.Int64N(int64(40 * time.Millisecond)))) // picks the moment
		s.Kill()
		<-ended
		check(t, s.Restart())
	}
	s.wait()

	var landed, history []int
	for _, id := range s.ids("arrivals") {
		if id%2 == 1 {
			landed = append(landed, id)
			history = append(history, landed...)
		}
	}
	for _, id := range acknowledged {
		if !slices.Contains(landed, id) {
			t.Fatalf("row %d was acknowledged and is lost", id)
		}
	}
	equal(t, "replace", s.ids("mirror"), landed)
	equal(t, "add_new", s.ids("fresh"), landed)
	equal(t, "combine", s.ids("history"), history)
	equal(t, "batches of combine", len(s.batches("history")), len(landed))
	s.verifyViews()
	t.Logf("%d kills: %d uploads acknowledged, %d landed", kills, len(acknowledged), len(landed))
}
