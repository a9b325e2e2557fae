package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"sluice/internal/testenv"
	"sluice/internal/wire"
)

func TestWorkSpreadsAndMovesWhenAProcessDies(t *testing.T) {
	t.Parallel()
	const tables = 20
	f := newFleet(t)
	a, b, c := f.three()
	var datasets, views strings.Builder
	for i := range tables {
		fmt.Fprintf(&datasets, "  d%d: {webhook: {}}\n", i)
		fmt.Fprintf(&views, "  v%d: {from: d%[1]d}\n", i)
	}
	// The first pull of the schedule hangs, so that its process dies with the job in hand.
	var pulls atomic.Int64
	source := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if pulls.Add(1) == 2 {
			<-r.Context().Done()
		}
		_, _ = w.Write([]byte(`[{"id":1}]`))
	}))
	t.Cleanup(source.Close)
	r := newReceiver(t, nil)
	a.apply(fmt.Sprintf("connections: {api: {type: rest, url: %q}}\ndatasets:\n  pulled: {source: {connection: api, resource: items}}\n%sviews:\n%s  copy: {from: pulled}",
		source.URL, &datasets, &views) + r.definition("s", "v0", ""))
	homes := map[string]string{}
	for i := range tables {
		b.post(fmt.Sprint("d", i), `{"id":1}`)
	}
	a.refresh("pulled")
	for i := range tables {
		c.awaitRows(fmt.Sprint("v", i), 1)
		homes[fmt.Sprint("v", i)] = homeOf(fmt.Sprint("v", i), a, b, c).URL
	}
	var sum float64
	for _, m := range f.members {
		share := m.total("sluice_home_tables")
		sum += share
		equal(t, "a process has work", share > 0, true)
	}
	equal(t, "tables with a home", sum, 2*tables+2)
	c.apply(`datasets: {pulled: {source: {connection: api, resource: items}, schedule: "@every 1s"}}`)
	eventually(t, func() string { return unless(pulls.Load() == 2, "%d pulls", pulls.Load()) })

	dead := homeOf("pulled", a, b, c)
	left := others(dead, a, b, c)
	dead.Kill()
	died := time.Now()
	for i := range tables {
		left[0].post(fmt.Sprint("d", i), `{"id":2}`)
	}
	for i := range tables {
		left[1].awaitRows(fmt.Sprint("v", i), 2)
	}
	eventually(t, func() string { return unless(pulls.Load() > 2, "the schedule has not gone on") })
	r.awaitCopy(left[0].server, "v0", 1)
	took := time.Since(died)
	if t.Logf("all work had moved after %v", took); took > 15*time.Second {
		t.Error("that is more than 15 s")
	}
	for view, home := range homes {
		if home != dead.URL {
			equal(t, "the home of "+view, homeOf(view, left...).URL, home)
		}
	}
}

// Each call goes to another process than the one before, and none of them is alone in doing the work.
func TestScriptsHoldAcrossProcesses(t *testing.T) {
	t.Parallel()
	paths, err := filepath.Glob("testdata/views/*.txt")
	check(t, err)
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txt"), func(t *testing.T) {
			t.Parallel()
			f := newFleet(t)
			f.three()
			for i, line := range parseScript(t, path) {
				f.members[i%3].play(line)
			}
			f.members[0].verifyViews()
		})
	}
}

func TestEveryProcessTellsTheSame(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	a, b, c := f.three()
	source := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(source.Close)
	a.apply(fmt.Sprintf(`
connections: {api: {type: rest, url: %q}}
datasets: {d: {webhook: {}}, pulled: {source: {connection: api, resource: items}}}
views:
  checked: {from: d, steps: [{check: {expr: id > 0, on_fail: fail}}]}
  below: {from: checked}`, source.URL))
	events := c.listen("/v1/tables/d/events")
	b.upload("d", "bad.csv", "id\n-1\n")
	contains(t, string(receive(t, events)), `"updated"`)
	wantProblem(t, b.do(http.MethodPost, "/v1/datasets/pulled/refresh", ""), http.StatusBadGateway, "404")
	c.wait()
	for _, m := range f.members {
		contains(t, m.table("checked").Error, "id > 0")
		equal(t, "the view below", m.table("below").Status, "waiting")
		contains(t, m.table("pulled").Error, "404")
	}
	equal(t, "failures in the history", strings.Count(string(a.get("/v1/history").Body), `"action":"failed"`), 2)

	token := a.newToken(wire.NewToken{Name: "ops", Role: "editor"})
	for _, m := range f.members {
		for _, action := range []string{"unsuspend", "suspend"} {
			equal(t, action, m.as(token, http.MethodPost, "/v1/datasets/d/batches/"+action, `{"ids":[1]}`).Status, http.StatusOK)
		}
	}
	equal(t, "who acted", c.happenings("/v1/tables/d/history", 100)[0].By != "admin", true)
	b.upload("d", "good.csv", "id\n1\n")
	a.wantCSV("below", "id", "1")
	b.run("token", "revoke", "ops")
	for _, m := range f.members {
		equal(t, "the view's status", m.table("checked").Status, "ready")
		wantProblem(t, m.as(token, http.MethodGet, "/v1/tables", ""), http.StatusUnauthorized)
	}
}

func TestRolesSplitReceiversFromWorkers(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	receiver := f.add("--roles", "receiver")
	receiver.apply("datasets: {d: {webhook: {}, columns: [{name: id, type: number}]}}\nviews: {v: {from: d}}")
	receipt := receiver.post("d", `{"id":1}`)
	equal(t, "with no worker", receiver.receipt(receipt).State, "accepted")
	contains(t, receiver.table("d").Warnings[0], "role worker")
	equal(t, "the backlog", receiver.total("sluice_backlog_messages"), 1)

	equal(t, "datasets that cannot land", receiver.total(`sluice_failing{work="landing"}`), 1)
	wantProblem(t, receiver.send("d", "name=early.csv", "id\n8\n"), http.StatusServiceUnavailable, "role worker")

	worker := f.add("--roles", "worker")
	receiver.awaitRows("v", 1)
	wantProblem(t, worker.do(http.MethodPost, worker.hook("d"), `{"id":9}`), http.StatusServiceUnavailable, "not a receiver")
	worker.awaitReadiness("?role=receiver", http.StatusServiceUnavailable)
	equal(t, "an upload", receiver.upload("d", "a.csv", "id\n2\n").State, "active")
	receiver.change("d", "suspend", 1)
	receiver.wantCSV("v", "id", "2")
	equal(t, "the receiver's tables", receiver.total("sluice_home_tables"), 0)

	_, stderr := finish(t, command(t, "serve", "--roles", "worker"), 1)
	contains(t, stderr, "--nats and --store")
}

func TestProcessThatIsCutOffFromTheStoreSaysSoAndHandsOver(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	a, b, c := f.three()
	a.apply("datasets: {d: {webhook: {}}}\nviews: {v: {from: d}}")
	a.post("d", `{"id":1}`)
	a.wait()
	cut := homeOf("d", a, b, c)
	hook := cut.hook("d")
	cut.gate.down.Store(true)
	receiptIn(t, cut.do(http.MethodPost, hook, `{"id":2}`))
	cut.awaitReadiness("", http.StatusServiceUnavailable)
	cut.awaitReadiness("?role=receiver", http.StatusOK)
	others(cut, a, b, c)[0].awaitRows("v", 2)

	cut.gate.down.Store(false)
	cut.awaitReadiness("", http.StatusOK)
	cut.post("d", `{"id":3}`)
	cut.wantCSV("v", "id", "1", "2", "3")
	equal(t, "the home", homeOf("d", a, b, c).URL, cut.URL)
}

func TestTheBucketAloneIsEnough(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	old, r := f.add(), newReceiver(t, nil)
	old.apply("datasets: {d: {webhook: {}}}\nviews: {total: {from: d, steps: [{aggregate: {columns: {sum: sum(n)}}}]}}" + r.definition("s", "total", ""))
	token := old.newToken(wire.NewToken{Name: "reports", Role: "viewer"})
	old.deliver("d", `{"n":1}`, "Idempotency-Key", "first")
	old.upload("d", "a.csv", "n\n10\n")
	r.awaitCopy(old.server, "total", 1)
	definitions, key := string(old.get("/v1/definitions").Body), strings.TrimPrefix(old.hook("d"), old.URL)
	old.Kill()

	f.nats = testenv.NATS(t)
	s := f.add()
	equal(t, "definitions", string(s.get("/v1/definitions").Body), definitions)
	equal(t, "a token", string(s.as(token, http.MethodGet, "/v1/tables/total/rows?format=csv", "").Body), "sum\n11\n")
	equal(t, "a repeat", s.fate(s.deliver("d", `{"n":1}`, "Idempotency-Key", "first")).State, "duplicate")
	receiptIn(t, s.do(http.MethodPost, s.URL+key, `{"n":100}`))
	s.wantCSV("total", "sum", "111")

	// The same again, under a running process.
	conn, err := nats.Connect(f.nats)
	check(t, err)
	defer conn.Close()
	js, err := jetstream.New(conn)
	check(t, err)
	check(t, js.DeleteStream(t.Context(), "SLUICE_INBOX"))
	check(t, js.DeleteStream(t.Context(), "SLUICE_EVENTS"))
	s.post("d", `{"n":1000}`)
	s.wantCSV("total", "sum", "1111")
	r.awaitCopy(s.server, "total", 1)
	s.verifyViews()
}

func TestTheHomeSweepsWhatAReceiverLeaves(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	worker, receiver := f.add(hasty...), f.add(append([]string{"--roles", "receiver"}, hasty...)...)
	f.awaitProcesses(worker, receiver)
	worker.apply("datasets: {d: {}}")
	worker.upload("d", "a.csv", "id\n1\n")
	eventually(t, func() string { // so that the home's own writing gives it no more reason to sweep
		changes := worker.do(http.MethodGet, "/v1/tables/d/changes?from=0", "")
		return unless(changes.Status == http.StatusGone, "the first change is still kept")
	})
	// The receiver stores a file's rows, and then can neither keep its original nor take them back.
	var orphan atomic.Pointer[string]
	receiver.gate.refuses.Store(new(func(r *http.Request) bool {
		if r.Method == http.MethodDelete && strings.HasSuffix(r.URL.Path, ".parquet") {
			orphan.Store(new(r.URL.Path))
			return true
		}
		return strings.Contains(r.URL.Path, "_originals")
	}))
	wantProblem(t, receiver.send("d", "name=b.csv", "id\n2\n"), http.StatusServiceUnavailable)
	equal(t, "the receiver has left a file", orphan.Load() != nil, true)
	eventually(t, func() string {
		return unless(worker.do(http.MethodHead, f.s3.Endpoint+*orphan.Load(), "").Status == http.StatusNotFound, "the file is still there")
	})
}

func TestPausedViewStaysPausedWhenItMoves(t *testing.T) {
	t.Parallel()
	const views = 12
	f := newFleet(t)
	a, b := f.add(), f.add()
	f.awaitProcesses(a, b)
	a.apply("datasets: {d: {}}")
	for i := range views {
		a.apply(fmt.Sprintf("views: {v%d: {from: d, auto_sync: false}}", i))
	}
	a.wait()
	b.upload("d", "a.csv", "id\n1\n")
	b.table("d") // it has heard how the views stand
	check(t, a.Stop())
	b.wait()
	for i := range views {
		equal(t, "rows", b.table(fmt.Sprint("v", i)).Rows, 0)
	}
}
