package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"sluice/internal/testenv"
	"sluice/internal/testserver"
	"sluice/internal/wire"
)

// feedReader keeps a copy of the view v from its events and its change feed.
type feedReader struct {
	server
	events          <-chan []byte
	copy            replica
	version         int64
	changes, starts int
}

// catchUp acts on the events that have come.
func (f *feedReader) catchUp() {
	for len(f.events) > 0 {
		announced := decode[wire.Event[wire.Updated]](f.t, string(<-f.events)).Data
		if announced.Version <= f.version {
			continue
		} else if announced.PreviousVersion > f.version {
			f.t.Fatalf("version %d was not announced", announced.PreviousVersion)
		}
		answer := f.do(http.MethodGet, announced.ChangesURL, "")
		if answer.Status == http.StatusGone {
			answer, f.copy, f.starts = f.get("/v1/tables/v/rows?format=ndjson"), replica{}, f.starts+1
			for line := range strings.Lines(string(answer.Body)) {
				f.copy.add(decode[testserver.Row](f.t, line), 1)
			}
		} else {
			equal(f.t, "status of the feed", answer.Status, http.StatusOK)
			for line := range strings.Lines(string(answer.Body)) {
				f.copy.apply([]rowChange{decode[rowChange](f.t, line)})
			}
			f.changes++
		}
		var err error
		f.version, err = strconv.ParseInt(answer.Header.Get("Sluice-Version"), 10, 64)
		check(f.t, err)
	}
}

func TestThreeOutsideCopiesEndEqualToTheView(t *testing.T) {
	t.Parallel()
	seed := rand.Uint64()
	t.Log("seed", seed)
	random, db := rand.New(rand.NewPCG(seed, 0)), testenv.Postgres(t)
	flaky := newReceiver(t, func(call int, _ http.ResponseWriter, _ *http.Request) int {
		if rand.New(rand.NewPCG(seed, uint64(call))).IntN(3) == 0 {
			return http.StatusServiceUnavailable
		}
		return http.StatusOK
	})
	s, address := serveWithNATS(t, fmt.Sprintf(`
connections: {pg: {type: postgres, url: %q}}
datasets:
  orders: {webhook: {batch_window: 1s}, columns: [{name: customer, type: number}]}
  customers: {update: merge, primary_key: [id]}
views:
  v: {from: orders, steps: [{join: {with: customers, type: left, keys: [{left: customer, right: id}]}}]}
exports: {m: {table: v, connection: pg, into: copy}}`, db.URL)+flaky.definition("crm", "v", ""), "--keep-changes", "2s", "--grace", "1s")
	reader := &feedReader{server: s, events: s.consume(address, "v.updated"), copy: replica{}}

	const steps = 90
	label := "region"
	s.upload("customers", "c.csv", "id,region\n0,r0\n")
	s.upload("orders", "o.csv", "customer,item\n0,first\n")
	act := func(step int) {
		switch kind := random.IntN(10); {
		case step == steps/2:
			label = "area"
			s.patchColumns("customers", `{"rename":{"region":"area"},"force":true}`)
		case step%20 == 10:
			s.Kill()
			check(t, s.Restart())
			reader.events = s.consume(address, "v.updated")
		case kind < 3:
			s.post("orders", fmt.Sprintf(`{"customer":%d,"item":"hook %d"}`, random.IntN(8), random.IntN(3)))
		case kind < 5:
			text := "customer,item\n"
			for range 1 + random.IntN(2)*random.IntN(1500) {
				text += fmt.Sprintf("%d,file %d\n", random.IntN(8), random.IntN(50))
			}
			s.upload("orders", "o.csv", text)
		case kind < 7:
			s.upload("customers", "c.csv", fmt.Sprintf("id,%s\n%d,r%d\n", label, random.IntN(6), step))
		default:
			dataset := []string{"orders", "customers"}[random.IntN(2)]
			if batches := s.batches(dataset)[1:]; len(batches) > 0 {
				s.change(dataset, []string{"suspend", "unsuspend", "delete"}[kind-7], batches[random.IntN(len(batches))].ID)
			}
		}
	}
	for step := range steps {
		if act(step); step == steps/4 {
			s.wait()
			s.awaitTrim("v") // which leaves the reader too far behind
		}
		if step < steps/4-8 || step > steps/4 {
			reader.catchUp()
		}
		// A late snapshot would put right whatever went wrong before it, so the end is not enough.
		if step%15 != 14 {
			continue
		}
		flaky.awaitCopy(s, "v", -1)
		rows := replicaOf(s.rows("v"))
		eventually(t, func() string {
			reader.catchUp()
			return unless(maps.Equal(reader.copy, rows), "after step %d the feed's copy has %d distinct rows, and the view %d", step, len(reader.copy), len(rows))
		})
		want := s.joined("v", "customer", "item", label)
		eventually(t, func() string {
			got, err := db.Try(fmt.Sprintf("SELECT customer, item, coalesce(%s, '<nil>') FROM copy", label))
			slices.Sort(got)
			return unless(slices.Equal(got, want), "after step %d the mirror has %d rows, and the view %d: %v", step, len(got), len(want), err)
		})
	}
	equal(t, "the view's status", s.table("v").Status, "ready")
	calls, snapshots := flaky.counts()
	t.Logf("feed: %d changes, %d new starts; subscription: %d calls, %d snapshots", reader.changes, reader.starts, calls, snapshots)
}
