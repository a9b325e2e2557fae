package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	cloudevents "github.com/cloudevents/sdk-go/v2/protocol/http"
	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"sluice/internal/testserver"
	"sluice/internal/wire"
)

const signingSecret = "whsec_c2lnbmluZy1rZXktZm9yLXRlc3Rz"

// replica counts rows by their JSON. A null is left out, like a column that was not there yet.
type replica map[string]int

func (r replica) add(row testserver.Row, n int) {
	maps.DeleteFunc(row, func(_ string, value any) bool { return value == nil })
	key, _ := json.Marshal(row)
	if r[string(key)] += n; r[string(key)] == 0 {
		delete(r, string(key))
	}
}

func (r replica) apply(changes []rowChange) {
	for _, c := range changes {
		r.add(c.Row, map[string]int{"add": 1, "remove": -1}[c.Op])
	}
}

func replicaOf(rows []testserver.Row) replica {
	r := replica{}
	for _, row := range rows {
		r.add(row, 1)
	}
	return r
}

// receiver keeps a copy of a table from a subscription, and fails the test at a gap or a bad request.
type receiver struct {
	t   *testing.T
	url string
	// status gives the answer to a call, counted from 1. A call that is refused is not applied.
	status func(call int, w http.ResponseWriter, r *http.Request) int

	mu                     sync.Mutex
	calls, snapshots, page int
	version, partial       int64
	seen                   map[string]bool
	taken                  []wire.Event[wire.Page]
	rows                   replica
}

func newReceiver(t *testing.T, status func(int, http.ResponseWriter, *http.Request) int) *receiver {
	r := &receiver{t: t, status: status, seen: map[string]bool{}, rows: replica{}}
	listener := httptest.NewServer(r)
	t.Cleanup(func() {
		listener.CloseClientConnections()
		listener.Close()
	})
	r.url = listener.URL
	return r
}

func (r *receiver) definition(name, table, more string) string {
	return fmt.Sprintf("\nsubscriptions: {%s: {table: %s, url: %q, secret: %s, %s}}", name, table, r.url, signingSecret, more)
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return // the server was killed
	}
	r.mu.Lock()
	r.calls++
	call := r.calls
	r.mu.Unlock()
	if r.status != nil {
		if status := r.status(call, w, request); status != http.StatusOK {
			w.WriteHeader(status)
			return
		}
	}
	if err := r.take(request, body); err != nil {
		r.t.Errorf("%s: %v", request.Header.Get("Webhook-Id"), err)
	}
}

func (r *receiver) take(request *http.Request, body []byte) error {
	hook, err := standard.NewWebhook(signingSecret)
	if err == nil {
		err = hook.Verify(body, request.Header)
	}
	if err != nil {
		return err
	}
	request.Body = io.NopCloser(strings.NewReader(string(body)))
	official, err := cloudevents.NewEventFromHTTPRequest(request)
	if err == nil {
		err = official.Validate()
	}
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	id, event := request.Header.Get("Webhook-Id"), decode[wire.Event[wire.Page]](r.t, string(body))
	if r.seen[id] {
		return nil
	}
	d := event.Data
	switch {
	case d.Page > 1 && (d.Page != r.page+1 || d.Version != r.partial):
		return fmt.Errorf("it follows page %d of version %d", r.page, r.partial)
	case d.Page == 1 && d.Snapshot:
		r.rows, r.snapshots = replica{}, r.snapshots+1
	case d.Page == 1 && (r.page > 0 || r.version > 0 && d.PreviousVersion > r.version):
		return fmt.Errorf("a gap after version %d, page %d", r.version, r.page)
	}
	r.rows.apply(decode[[]rowChange](r.t, string(d.Changes)))
	r.seen[id], r.taken, r.page, r.partial = true, append(r.taken, event), d.Page, d.Version
	if d.Last {
		r.version, r.page = d.Version, 0
	}
	return nil
}

// counts returns how many calls have come, and how many snapshots have begun.
func (r *receiver) counts() (calls, snapshots int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.calls, r.snapshots
}

func (r *receiver) events() []wire.Event[wire.Page] {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.taken)
}

func (r *receiver) awaitCalls(n int) {
	r.t.Helper()
	eventually(r.t, func() string {
		calls, _ := r.counts()
		return unless(calls >= n, "%d calls of %d", calls, n)
	})
}

// awaitCopy waits until the receiver has the table's rows, after that many snapshots unless it is negative.
func (r *receiver) awaitCopy(s server, table string, snapshots int) {
	r.t.Helper()
	s.wait()
	want := replicaOf(s.rows(table))
	eventually(r.t, func() string {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.page == 0 && maps.Equal(r.rows, want) && (snapshots < 0 || snapshots == r.snapshots) {
			return ""
		}
		return fmt.Sprintf("after %d snapshots it has\n%.1000s\nwant\n%.1000s", r.snapshots, fmt.Sprint(r.rows), fmt.Sprint(want))
	})
}

// hang answers once the caller has gone.
func hang(_ int, _ http.ResponseWriter, r *http.Request) int {
	<-r.Context().Done()
	return http.StatusGatewayTimeout
}

func (s server) subscription(name string) wire.Delivery {
	s.t.Helper()
	return decode[wire.Delivery](s.t, string(s.get("/v1/subscriptions/"+name).Body))
}

func idsCSV(first, last int) string {
	text := []byte("id\n")
	for id := first; id <= last; id++ {
		text = fmt.Appendf(text, "%d\n", id)
	}
	return string(text)
}
