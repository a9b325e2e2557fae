//go:build unix

package e2e

import (
	"cmp"
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	"maps"
	mathrand "math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"sluice/internal/testenv"
)

var (
	chaosTime = flag.Duration("chaos", 0, "go on with the faults for this long, and have them last longer")
	chaosSeed = flag.Uint64("chaos-seed", 0, "by default a random one")
)

const chaosDefinitions = `
connections: {shop: {type: postgres, url: %q}}
datasets:
  orders: {webhook: {batch_window: 2s}}
  files: {}
  readings: {webhook: {batch_window: 1s}, retention: {schedule: "@every 2s", max_age: 5s}}
  customers: {source: {connection: shop, query: select * from customers, key_column: id}, schedule: "@every 1s"}
views:
  everything: {from: orders, steps: [{union: {with: [files]}}]}
  sales: {from: everything, steps: [{join: {with: customers, type: left, keys: [{left: customer, right: id}], columns: [region]}}]}
  by_region: {from: sales, steps: [{aggregate: {by: [region], columns: {orders: count(*), ids: sum(id)}}}]}
  counted:
    from: readings
    steps:
      - aggregate: {by: [id], columns: {n: count(*)}}
      - send_to: {dataset: archived, update: archive, keys: [id]}`

// storm is a fleet under load, and what its senders were told.
type storm struct {
	*fleet
	cluster testenv.NATSCluster
	keys    map[string]string // the path of each webhook
	lastID  atomic.Int64

	mu           sync.Mutex
	acknowledged map[string][]int // ids, by dataset
	faults       map[string]int
}

// Three processes, three NATS servers and SeaweedFS. Without -chaos, each fault comes once and is brief.
func TestChaos(t *testing.T) {
	t.Parallel()
	seed := cmp.Or(*chaosSeed, mathrand.Uint64())
	t.Log("seed", seed)
	db := testenv.Postgres(t)
	db.Run("CREATE TABLE customers (id serial PRIMARY KEY, region text DEFAULT left(md5(random()::text), 1)); INSERT INTO customers DEFAULT VALUES")
	s := &storm{cluster: testenv.StartNATSCluster(t), keys: map[string]string{}, acknowledged: map[string][]int{}, faults: map[string]int{}}
	s.fleet = &fleet{t: t, nats: s.cluster.URL, token: rand.Text(), s3: testenv.SeaweedFS(t)}
	first, _, _ := s.three("--grace", "15s", "--keep-changes", "30s")
	subscriber := newReceiver(t, nil)
	first.apply(fmt.Sprintf(chaosDefinitions, db.URL) + subscriber.definition("copy", "sales", ""))
	for _, dataset := range []string{"orders", "readings"} {
		s.keys[dataset] = strings.TrimPrefix(first.hook(dataset), first.URL)
	}
	first.upload("files", "first.csv", "id,customer\n0,1\n")

	ctx, calm := context.WithCancel(t.Context())
	var load sync.WaitGroup
	defer load.Wait()
	defer calm()
	every := func(period time.Duration, do func()) {
		load.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(period) {
				do()
			}
		})
	}
	for range 3 {
		every(40*time.Millisecond, func() { s.post(ctx, "orders", true) })
		every(40*time.Millisecond, func() { s.post(ctx, "orders", false) })
	}
	every(100*time.Millisecond, func() { s.post(ctx, "readings", true) })
	every(time.Second, func() { s.upload(ctx) })
	every(500*time.Millisecond, func() {
		if _, err := db.Try("INSERT INTO customers DEFAULT VALUES"); err != nil {
			t.Error(err)
		}
	})
	s.rage(seed)
	calm()
	load.Wait()

	for _, m := range s.members {
		m.awaitReadiness("", http.StatusOK)
	}
	s.awaitProcesses(s.members...)
	want := slices.Sorted(slices.Values(db.Run("SELECT id, region FROM customers")))
	first.awaitRows("customers", len(want)) // by its schedule alone
	first.wait()
	equal(t, "customers", first.joined("customers", "id", "region"), want)
	s.wantOnce("orders", "orders")
	s.wantOnce("files", "files")
	s.wantOnce("readings", "archived")
	equal(t, "counts in the archive", slices.Compact(first.joined("archived", "n")), []string{"1"})
	equal(t, "retention has run", first.table("readings").Rows < first.table("archived").Rows, true)
	subscriber.awaitCopy(first.server, "sales", -1)
	equal(t, "rows of sales", first.table("sales").Rows, first.table("orders").Rows+first.table("files").Rows)
	for _, m := range s.members {
		m.verifyViews()
		equal(t, "a process has panicked", strings.Contains(m.Output(), "goroutine "), false)
	}
	found, err := first.Check(t.Context(), "")
	check(t, err)
	equal(t, fmt.Sprintf("the store is sound: %+v", found), found.OK, true)
	_, snapshots := subscriber.counts()
	t.Logf("faults: %v; the subscriber took %d snapshots", s.faults, snapshots)
}

func (s *storm) pick() member { return s.members[mathrand.IntN(len(s.members))] }

func (s *storm) note(dataset string, ids ...int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.acknowledged[dataset] = append(s.acknowledged[dataset], ids...)
}

// post sends one row. With insist, it has a delivery id and is sent until it is taken.
func (s *storm) post(ctx context.Context, dataset string, insist bool) {
	id, header := int(s.lastID.Add(1)), http.Header{}
	if insist {
		header.Set("Idempotency-Key", fmt.Sprint(id))
	}
	for more := true; more && ctx.Err() == nil; more = insist {
		brief, cancel := context.WithTimeout(ctx, 2*time.Second)
		m := s.pick()
		answer, err := m.Do(brief, http.MethodPost, m.URL+s.keys[dataset], header, strings.NewReader(fmt.Sprintf(`{"id":%d,"customer":%d}`, id, 1+id%200)))
		if cancel(); err == nil && answer.Status == http.StatusAccepted {
			s.note(dataset, id)
			return
		} else if err == nil && answer.Status != http.StatusServiceUnavailable {
			s.t.Errorf("a webhook was answered %d %s", answer.Status, answer.Body)
		}
	}
}

func (s *storm) upload(ctx context.Context) {
	id := int(s.lastID.Add(2))
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if batch, err := s.pick().Upload(ctx, "files", "a.csv", strings.NewReader(fmt.Sprintf("id,customer\n%d,1\n%d,2\n", id-1, id))); err == nil && batch.State == "active" {
		s.note("files", id-1, id)
	} else if err == nil {
		s.t.Logf("an upload was held: %s", batch.Reason)
	}
}

// wantOnce allows a row that was never acknowledged to have landed, but no row twice.
func (s *storm) wantOnce(dataset, table string) {
	s.t.Helper()
	landed := map[int]int{}
	for _, id := range s.members[0].ids(table) {
		if landed[id]++; landed[id] == 2 {
			s.t.Errorf("%s has %d twice", table, id)
		}
	}
	lost := slices.DeleteFunc(slices.Clone(s.acknowledged[dataset]), func(id int) bool { return landed[id] > 0 })
	equal(s.t, "lost from "+table, len(lost), 0)
	equal(s.t, "some rows were acknowledged", len(s.acknowledged[dataset]) > 0, true)
	s.t.Logf("%s: %d rows acknowledged, %d landed", dataset, len(s.acknowledged[dataset]), len(landed))
}

// rage has two series of faults overlap: one of Sluice's processes, and one of what they stand on.
func (s *storm) rage(seed uint64) {
	end := time.Now().Add(*chaosTime)
	var series sync.WaitGroup
	for i, faults := range []map[string]fault{s.processFaults(), s.groundFaults()} {
		series.Go(func() {
			random, names := mathrand.New(mathrand.NewPCG(seed, uint64(i))), slices.Sorted(maps.Keys(faults))
			for round := 0; round == 0 || time.Now().Before(end); round++ {
				for _, at := range random.Perm(len(names)) {
					time.Sleep(time.Duration(500+random.IntN(1500)) * time.Millisecond)
					lasts := faults[names[at]].brief
					if *chaosTime > 0 && round%4 == 1 {
						lasts = faults[names[at]].long
					} else if *chaosTime > 0 {
						lasts = time.Duration(random.Int64N(2 * int64(lasts)))
					}
					mend := faults[names[at]].begin(random.IntN(3))
					time.Sleep(lasts)
					mend()
					s.mu.Lock()
					s.faults[names[at]]++
					s.mu.Unlock()
				}
			}
		})
	}
	series.Wait()
}

// fault is done to one of three, and begin returns what ends it.
type fault struct {
	brief, long time.Duration
	begin       func(victim int) (mend func())
}

func (s *storm) freeze(victim interface{ Signal(os.Signal) error }) (thaw func()) {
	if err := victim.Signal(syscall.SIGSTOP); err != nil {
		s.t.Errorf("freeze a process: %v", err)
	}
	return func() { _ = victim.Signal(syscall.SIGCONT) }
}

func (s *storm) processFaults() map[string]fault {
	kill := func(victim int) func() {
		s.members[victim].Kill()
		return func() {
			// It refuses to start while the store or its NATS server is down.
			for began := time.Now(); s.members[victim].Restart() != nil; time.Sleep(time.Second) {
				if time.Since(began) > 3*time.Minute {
					s.t.Error("a process does not start again")
					return
				}
			}
		}
	}
	return map[string]fault{
		"process killed":             {7 * time.Second, 20 * time.Second, kill},
		"process killed and started": {time.Millisecond, time.Second, kill},
		"process frozen":             {8 * time.Second, 50 * time.Second, func(victim int) func() { return s.freeze(s.members[victim]) }},
	}
}

func (s *storm) groundFaults() map[string]fault {
	gates := func(set func(g *gate, on bool)) func(int) func() {
		all := func(on bool) {
			for _, m := range s.members {
				set(m.gate, on)
			}
		}
		return func(int) func() {
			all(true)
			return func() { all(false) }
		}
	}
	return map[string]fault{
		"S3 down": {3 * time.Second, time.Minute, gates(func(g *gate, on bool) { g.down.Store(on) })},
		"S3 slow": {3 * time.Second, 30 * time.Second, gates(func(g *gate, on bool) {
			g.delay.Store(map[bool]int64{true: int64(50 * time.Millisecond)}[on])
		})},
		"S3 down for one": {3 * time.Second, 20 * time.Second, func(victim int) func() {
			s.members[victim].gate.down.Store(true)
			return func() { s.members[victim].gate.down.Store(false) }
		}},
		"JetStream leader killed": {4 * time.Second, 20 * time.Second, func(victim int) func() {
			leader := s.inboxLeader(victim)
			leader.Kill()
			return leader.Start
		}},
		"NATS server frozen": {4 * time.Second, 20 * time.Second, func(victim int) func() { return s.freeze(s.cluster.Nodes[victim]) }},
	}
}

// inboxLeader gives another node if there is no leader at the moment.
func (s *storm) inboxLeader(otherwise int) *testenv.NATSNode {
	ctx, cancel := context.WithTimeout(s.t.Context(), 3*time.Second)
	defer cancel()
	if conn, err := nats.Connect(s.cluster.URL); err == nil {
		defer conn.Close()
		js, _ := jetstream.New(conn)
		if stream, err := js.Stream(ctx, "SLUICE_INBOX"); err == nil {
			if replicas := stream.CachedInfo().Config.Replicas; replicas != 3 {
				s.t.Errorf("the inbox has %d replicas", replicas)
			}
			if at := slices.IndexFunc(s.cluster.Nodes, func(n *testenv.NATSNode) bool { return n.Name == stream.CachedInfo().Cluster.Leader }); at >= 0 {
				return s.cluster.Nodes[at]
			}
		}
	}
	return s.cluster.Nodes[otherwise]
}
