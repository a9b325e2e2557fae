package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"sluice/internal/testenv"
	"sluice/internal/testserver"
)

func TestSubscriptionSendsASnapshotAndThenChangesInPages(t *testing.T) {
	t.Parallel()
	s := serve(t, "datasets: {d: {webhook: {}}}")
	s.upload("d", "a.csv", idsCSV(1, 2500))
	r := newReceiver(t, func(call int, _ http.ResponseWriter, _ *http.Request) int {
		if call <= 3 {
			s.uploadEach("d", -call, -call)
		}
		return http.StatusOK
	})
	s.apply(r.definition("crm", "d", ""))
	r.awaitCalls(6)
	s.upload("d", "b.csv", idsCSV(1, 2000))
	s.change("d", "suspend", 2)
	r.awaitCopy(s, "d", 1)
	var got []string
	for _, e := range r.events() {
		id, _, _ := strings.Cut(e.ID, "-")
		got = append(got, fmt.Sprint(id, " ", e.Data.Page, e.Data.Last, len(decode[[]rowChange](t, string(e.Data.Changes)))))
	}
	equal(t, "pages", got, []string{
		"d:1:snapshot 1 false 1000", "d:1:snapshot 2 false 1000", "d:1:snapshot 3 true 500",
		"d:2 1 true 1", "d:3 1 true 1", "d:4 1 true 1", "d:5 1 false 1000", "d:5:2 2 true 1000", "d:6 1 true 1",
	})
	s.post("d", `{"id":7,"note":"<new>"}`)
	r.awaitCopy(s, "d", 1)
	s.patchColumns("d", `{"rename":{"id":"key"}}`)
	s.change("d", "delete", 1)
	r.awaitCopy(s, "d", 1)
	wantProblem(t, s.do(http.MethodDelete, "/v1/tables/d", ""), http.StatusConflict, "subscription crm")
	s.wantSound()
}

func TestSubscriptionCommands(t *testing.T) {
	t.Parallel()
	r, s := newReceiver(t, nil), serve(t, "datasets: {d: {}}")
	s.uploadEach("d", 1, 1)
	s.apply(r.definition("crm", "d", "start: now"))
	versions := func() (all []int64) {
		for _, e := range r.events() {
			all = append(all, e.Data.Version)
		}
		return all
	}
	contains(t, s.run("subscriptions", "pause", "crm"), "paused")
	s.uploadEach("d", 2, 3)
	contains(t, words(s.run("subscriptions")), "crm d paused 1 2 versions")
	equal(t, "while paused", versions(), nil)
	contains(t, words(s.run("subscriptions", "run", "crm")), "crm d paused 3")
	equal(t, "after a run", versions(), []int64{2, 3})
	s.uploadEach("d", 4, 4)
	s.run("subscriptions", "resume", "crm")
	r.awaitCalls(3)
	s.run("subscriptions", "replay", "crm", "--from", "2")
	s.run("subscriptions", "run", "crm")
	equal(t, "after a replay", versions(), []int64{2, 3, 4, 3, 4})
	s.run("subscriptions", "replay", "crm")
	r.awaitCopy(s, "d", 1)
	// The receiver remembers the ids of the one that is deleted.
	for snapshots := 2; snapshots <= 3; snapshots++ {
		s.run("subscriptions", "delete", "crm")
		s.apply(r.definition("crm", "d", ""))
		r.awaitCopy(s, "d", snapshots)
	}
	wantProblem(t, s.do(http.MethodPost, "/v1/subscriptions/crm/replay?from=99", ""), http.StatusBadRequest, "from")
	wantProblem(t, s.do(http.MethodGet, "/v1/subscriptions/crn", ""), http.StatusNotFound, "crm")
}

func TestSubscriptionBacksOffAndShowsItsLag(t *testing.T) {
	t.Parallel()
	times := make(chan time.Time, 10)
	r := newReceiver(t, func(call int, w http.ResponseWriter, _ *http.Request) int {
		switch times <- time.Now(); call {
		case 1, 2:
			return http.StatusInternalServerError
		case 3:
			w.Header().Set("Retry-After", "1")
		case 4:
			w.Header().Set("Retry-After", time.Now().Add(3*time.Second).UTC().Format(http.TimeFormat))
		default:
			return http.StatusOK
		}
		return http.StatusTooManyRequests
	})
	s := serve(t, "datasets: {d: {}}"+r.definition("crm", "d", ""))
	s.uploadEach("d", 1, 2)
	r.awaitCalls(4)
	failing := s.subscription("crm")
	equal(t, "while it fails", fmt.Sprintln(failing.Status, failing.Lag, failing.LagSeconds > 1, failing.Error), "failed 2 true the receiver answered 429 Too Many Requests\n")
	last := receive(t, times)
	for _, least := range []time.Duration{100 * time.Millisecond, 200 * time.Millisecond, time.Second, 2 * time.Second} {
		next := receive(t, times)
		if next.Sub(last) < least {
			t.Errorf("a retry came after %s, want %s", next.Sub(last), least)
		}
		last = next
	}
	r.awaitCopy(s, "d", 1)
	eventually(t, func() string {
		now := s.subscription("crm")
		return unless(now.Status == "ready" && now.Lag == 0 && now.Error == "" && now.LastDelivery != nil, "%+v", now)
	})
}

func TestSubscriptionThatFellBehindGetsASnapshot(t *testing.T) {
	t.Parallel()
	s := serve(t, "datasets: {d: {}}", hasty...)
	s.uploadEach("d", 1, 1)
	first, now := newReceiver(t, nil), newReceiver(t, nil)
	s.apply(first.definition("first", "d", "auto_sync: false"))
	s.apply(now.definition("now", "d", "auto_sync: false, start: now"))
	s.call("/v1/subscriptions/first/run", "")
	s.uploadEach("d", 2, 3)
	s.change("d", "delete", 2)
	s.awaitTrim("d")
	wantProblem(t, s.do(http.MethodPost, "/v1/subscriptions/first/replay?from=1", ""), http.StatusGone)
	s.call("/v1/subscriptions/first/resume", "")
	s.call("/v1/subscriptions/now/resume", "")
	first.awaitCopy(s, "d", 2)
	now.awaitCopy(s, "d", 1)
}

func TestStuckReceiversHoldUpNothing(t *testing.T) {
	t.Parallel()
	inSnapshot, inChange, good := newReceiver(t, hang), newReceiver(t, hang), newReceiver(t, nil)
	s := serve(t, "datasets: {d: {}}"+inChange.definition("a", "d", "start: now"), hasty...)
	s.apply(inSnapshot.definition("b", "d", ""))
	s.apply(good.definition("c", "d", ""))
	s.uploadEach("d", 1, 1)
	inSnapshot.awaitCalls(1)
	inChange.awaitCalls(1)
	go func() { _, _ = s.Do(t.Context(), http.MethodPost, "/v1/subscriptions/a/run", nil, nil) }()
	files := s.table("d").Files
	s.uploadEach("d", 2, 2)
	s.change("d", "delete", 1)
	good.awaitCopy(s, "d", -1)
	s.awaitGone(files...)
	began := time.Now()
	s.apply(inSnapshot.definition("b", "d", "headers: {X-Edited: y}"))
	check(t, s.Stop())
	if took := time.Since(began); took > 5*time.Second {
		t.Errorf("an apply and a shutdown took %s", took)
	}
}

func TestSubscriptionGoesOnAfterARestartBetweenPages(t *testing.T) {
	t.Parallel()
	var stuckAt atomic.Int64
	r := newReceiver(t, func(call int, w http.ResponseWriter, request *http.Request) int {
		if int64(call) == stuckAt.Load() {
			return hang(call, w, request)
		}
		return http.StatusOK
	})
	s := serve(t, "datasets: {d: {}}"+r.definition("crm", "d", ""))
	// The first round cuts a snapshot short, and the others a version.
	for round, kill := range []bool{true, true, false} {
		calls, _ := r.counts()
		stuckAt.Store(int64(calls + 3))
		s.upload("d", "a.csv", idsCSV(round*10000, round*10000+3500))
		r.awaitCalls(calls + 3)
		s.uploadEach("d", -1-round, -1-round)
		if kill {
			s.Kill()
		}
		check(t, s.Restart())
		r.awaitCopy(s, "d", 1)
	}
}

func TestSubscriptionSecretsAreNeverShown(t *testing.T) {
	t.Parallel()
	address := testenv.ClosedPort(t)
	s := start(t, testserver.Options{Env: []string{"SLUICE_SECRET_URL=http://" + address + "/hush-path"}})
	events := s.listen("/v1/events")
	shown := encode(t, s.apply(fmt.Sprintf(`
datasets: {d: {}}
subscriptions:
  a: {table: d, url: "${secret:url}", secret: hush-key, headers: {Authorization: Bearer hush-header}}
  b: {table: d, url: "http://u:hush-password@%s/?token=hush-query", secret: [hush-old, hush-new]}`, testenv.ClosedPort(t))))
	s.uploadEach("d", 1, 1)
	for _, name := range []string{"a", "b"} {
		answer := s.do(http.MethodPost, "/v1/subscriptions/"+name+"/run", "")
		wantProblem(t, answer, http.StatusBadGateway, "refused")
		shown += string(answer.Body)
	}
	for range 4 { // updated, batch and two failures
		shown += string(receive(t, events))
	}
	for _, path := range []string{"/v1/subscriptions", "/v1/definitions", "/v1/history", "/v1/tables"} {
		shown += string(s.get(path).Body)
	}
	if shown += s.Output(); strings.Contains(shown, "hush") || strings.Contains(shown, address) {
		t.Errorf("a secret is in:\n%s", shown)
	}
}

func TestBadSubscriptionsAreRefused(t *testing.T) {
	t.Parallel()
	s := serve(t, "datasets: {orders: {}}")
	good := "table: orders, url: 'http://" + testenv.ClosedPort(t) + "'"
	for settings, cause := range map[string]string{
		"table: orders":                             "url",
		"table: orders, url: /hook":                 "https://host/path",
		"table: orders, url: 'http://:80'":          "https://host/path",
		strings.Replace(good, "orders", "order", 1): `"orders"`,
		good + ", start: later":                     "snapshot",
		good + ", secrt: x":                         `"secret"`,
		good + ", secret: 'whsec_!'":                "base64",
		good + ", secret: whsec_":                   "base64",
		good + ", secret: '${secret:absent}'":       "SLUICE_SECRET_ABSENT",
		good + ", headers: {'a b': c}":              "not a valid header",
	} {
		s.wantApplyRefused("subscriptions: {crm: {"+settings+"}}", cause)
	}
	equal(t, "subscriptions", string(s.get("/v1/subscriptions").Body), `{"subscriptions":[]}`+"\n")
}
