package e2e

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

const loadDefinitions = `
datasets:
  hits: {webhook: {}}
  pages: {}
views:
  named: {from: hits, steps: [{join: {with: pages, type: left, keys: [k]}}]}
  totals: {from: named, steps: [{aggregate: {by: [page], columns: {n: count(*), s: sum(id), hi: max(id)}}}]}
`

// load posts requests of two rows, ids 2n and 2n+1, and remembers which were acknowledged.
type load struct {
	server
	sent atomic.Int64

	mu           sync.Mutex
	acknowledged []int64
	receipts     []string // not checked yet
}

func newLoad(t *testing.T) *load {
	l := &load{server: serve(t, loadDefinitions)}
	l.upload("pages", "pages.csv", "k,page\n0,home\n1,shop\n2,shop\n3,help\n")
	return l
}

// until sends from several connections, and calls end a while after the first acknowledgement.
// With hurry, waits keep the server committing, so that the end is likely to fall within a commit.
func (l *load) until(delay time.Duration, hurry bool, end func()) {
	url, begun := l.hook("hits"), make(chan struct{}, 1)
	var ending atomic.Bool
	var senders sync.WaitGroup
	for range 4 {
		senders.Go(func() {
			for {
				n := l.sent.Add(1)
				receipt, err := l.Post(l.t.Context(), url, fmt.Appendf(nil, `[{"id":%d,"k":%d},{"id":%d,"k":null}]`, 2*n, n%5, 2*n+1))
				if err != nil {
					if !ending.Load() {
						l.t.Errorf("a running server refused a request: %v", err)
					}
					return
				}
				l.mu.Lock()
				l.acknowledged, l.receipts = append(l.acknowledged, n), append(l.receipts, receipt)
				l.mu.Unlock()
				select {
				case begun <- struct{}{}:
				default:
				}
			}
		})
	}
	senders.Go(func() {
		for hurry && l.Wait(l.t.Context()) == nil {
		}
	})
	receive(l.t, begun)
	time.Sleep(delay) // picks the moment; nothing is waited for
	ending.Store(true)
	end()
	senders.Wait()
}

// verify accounts for every row, and returns how many requests have landed.
func (l *load) verify() int {
	t := l.t
	l.wait()
	hits, seen := model{columns: []string{"id", "k"}}, map[int64]bool{}
	for _, served := range l.rows("hits") {
		id := decode[int64](t, fmt.Sprint(served["id"]))
		if seen[id] || id < 2 || id/2 > l.sent.Load() {
			t.Fatalf("row %d is there twice, or was never sent", id)
		}
		seen[id] = true
		r := row{"id": whole(int(id))}
		if id%2 == 0 {
			r["k"] = whole(int(id / 2 % 5))
		}
		hits.rows = append(hits.rows, r)
	}
	for id := range seen {
		if !seen[id^1] {
			t.Fatalf("only half of request %d landed", id/2)
		}
	}
	for _, n := range l.acknowledged {
		if !seen[2*n] {
			t.Fatalf("request %d was acknowledged and is lost", n)
		}
	}
	for _, receipt := range l.receipts {
		equal(t, "receipt "+receipt, l.receipt(receipt).State, "landed")
	}
	l.receipts = nil
	pages := model{columns: []string{"k", "page"}}
	for k, page := range []string{"home", "shop", "shop", "help"} {
		pages.rows = append(pages.rows, row{"k": whole(k), "page": page})
	}
	named := hits.join("left", pages, onK)
	l.wantModel("named", named)
	l.wantModel("totals", named.aggregate([]string{"page"}, total{"n", "count", "*"}, total{"s", "sum", "id"}, total{"hi", "max", "id"}))
	return len(seen) / 2
}

func TestKillUnderLoad(t *testing.T) {
	t.Parallel()
	t.Logf("seed %d", *firstSeed)
	l, random := newLoad(t), rand.New(rand.NewPCG(*firstSeed, 0))
	for range 20 {
		l.until(time.Duration(random.Int64N(int64(250*time.Millisecond))), random.IntN(4) > 0, l.Kill)
		check(t, l.Restart())
		// Otherwise the next kill may come while the server is still catching up.
		if random.IntN(2) == 0 {
			l.verify()
		}
	}
	landed := l.verify()
	l.wantFeedToReplay("totals")
	t.Logf("20 kills: %d requests sent, %d acknowledged, %d landed", l.sent.Load(), len(l.acknowledged), landed)
}

func TestCleanShutdownUnderLoad(t *testing.T) {
	t.Parallel()
	l := newLoad(t)
	for _, hurry := range []bool{false, true} {
		l.until(200*time.Millisecond, hurry, func() { check(t, l.Stop()) })
		check(t, l.Restart())
		equal(t, "requests landed against acknowledged", l.verify(), len(l.acknowledged))
	}
	t.Logf("%d requests acknowledged", len(l.acknowledged))
}
