package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"sluice/internal/testserver"
	"sluice/internal/wire"
)

// listen returns the data of a stream's server-sent events.
func (s server) listen(path string, header ...string) <-chan []byte {
	s.t.Helper()
	response := s.open(path, header...) //nolint:bodyclose // the goroutine does
	equal(s.t, "status of "+path, response.StatusCode, http.StatusOK)
	events := make(chan []byte, 1000)
	go func() {
		defer response.Body.Close()
		defer close(events)
		for lines := bufio.NewScanner(response.Body); lines.Scan(); {
			if data, ok := strings.CutPrefix(lines.Text(), "data: "); ok {
				events <- []byte(data)
			}
		}
	}()
	return events
}

// serveWithNATS returns the address of its JetStream too.
func serveWithNATS(t *testing.T, definitions string, args ...string) (server, string) {
	t.Helper()
	address, err := testserver.FreeAddress()
	check(t, err)
	return serve(t, definitions, append([]string{"--nats-listen", address}, args...)...), address
}

// consume returns the events that JetStream has on a subject, from the first, until the server ends.
func (s server) consume(address, subject string) <-chan []byte {
	s.t.Helper()
	conn, err := nats.Connect(address, nats.Token(decode[wire.NATS](s.t, string(s.get("/v1/nats").Body)).Token), nats.NoReconnect())
	check(s.t, err)
	s.t.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	check(s.t, err)
	consumer, err := js.OrderedConsumer(s.t.Context(), "SLUICE_EVENTS", jetstream.OrderedConsumerConfig{FilterSubjects: []string{"sluice.events." + subject}})
	check(s.t, err)
	events := make(chan []byte, 10000)
	consuming, err := consumer.Consume(func(m jetstream.Msg) { events <- m.Data() })
	check(s.t, err)
	s.t.Cleanup(consuming.Stop)
	return events
}

// wantEvents has the official SDK read the next events, and compares their gist.
func wantEvents(t *testing.T, events <-chan []byte, want ...string) {
	t.Helper()
	for _, gist := range want {
		var e event.Event
		check(t, json.Unmarshal(receive(t, events), &e))
		check(t, e.Validate())
		got := e.ID()
		switch data := string(e.Data()); e.Type() {
		case "updated":
			d := decode[wire.Updated](t, data)
			got += fmt.Sprintf(" +%d -%d", d.Added, d.Removed)
		case "batch":
			for _, b := range decode[wire.BatchesChanged](t, data).Batches {
				got += fmt.Sprintf(" %d %s", b.ID, b.State)
			}
		case "failed":
			d := decode[wire.Failed](t, data)
			got = d.Table + " failed: " + d.Work
			equal(t, "it has a cause", d.Error != "", true)
		}
		equal(t, "event", got, gist)
	}
}

func TestUpdatedAndBatchEvents(t *testing.T) {
	t.Parallel()
	s, address := serveWithNATS(t, "datasets: {d: {webhook: {}, on_new_columns: hold}}")
	live, all := s.listen("/v1/tables/d/events"), s.listen("/v1/events")
	s.uploadEach("d", 1, 1)
	s.change("d", "suspend", 1)
	s.change("d", "delete", 1)
	s.upload("d", "new.csv", "id,other\n1,2\n")
	for range 2 {
		s.post("d", `{"id":1}`)
		s.wait()
	}
	want := []string{
		"d:1 +1 -0", "d:1:batch 1 active", "d:2 +0 -1", "d:2:batch 1 suspended", "d:3:batch 1 deleted", "d:4:batch 2 pending",
		"d:5 +1 -0", "d:5:batch 3 active", "d:6 +1 -0",
	}
	s.uploadEach("d", 2, 2)
	want = append(want, "d:7 +1 -0", "d:7:batch 4 active")
	for _, events := range []<-chan []byte{live, all, s.consume(address, "d.*")} {
		wantEvents(t, events, want...)
	}
	check(t, s.Restart())
	for i, gist := range want {
		wantEvents(t, s.listen("/v1/tables/d/events", "Last-Event-ID", strings.Fields(gist)[0]), want[i+1:]...)
	}
	for _, id := range []string{"d:8", "d:-1", "other:1"} {
		answer := s.open("/v1/tables/d/events", "Last-Event-ID", id)
		check(t, answer.Body.Close())
		equal(t, "status after "+id, answer.StatusCode, http.StatusBadRequest)
	}
	wantProblem(t, s.do(http.MethodGet, "/v1/tables/d/changes?from=8", ""), http.StatusBadRequest, "from")
}

func TestCompactionIsNotAnnounced(t *testing.T) {
	t.Parallel()
	s, address := serveWithNATS(t, "datasets: {d: {}}")
	live := s.listen("/v1/tables/d/events")
	s.uploadEach("d", 1, 16)
	s.awaitCompaction("d")
	s.uploadEach("d", 17, 17)
	var want []string
	for i, version := range []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 18} {
		want = append(want, fmt.Sprintf("d:%d +1 -0", version), fmt.Sprintf("d:%d:batch %d active", version, i+1))
	}
	wantEvents(t, live, want...)
	wantEvents(t, s.consume(address, "d.*"), want...)
}

func TestFailedEvents(t *testing.T) {
	t.Parallel()
	r := newReceiver(t, func(int, http.ResponseWriter, *http.Request) int { return http.StatusInternalServerError })
	s, address := serveWithNATS(t, `
datasets: {d: {}, stock: {source: {path: absent.csv}}}
views: {v: {from: d, steps: [{check: {expr: id < 0, on_fail: fail}}]}}`, "--files", t.TempDir())
	s.wait()
	stock, view := s.listen("/v1/tables/stock/events"), s.listen("/v1/tables/v/events")
	for range 2 {
		wantProblem(t, s.do(http.MethodPost, "/v1/datasets/stock/refresh", ""), http.StatusBadGateway)
	}
	s.uploadEach("d", 1, 1)
	s.wait()
	dataset := s.listen("/v1/tables/d/events")
	s.apply(r.definition("crm", "d", ""))
	pulls := slices.Repeat([]string{"stock failed: refresh"}, 3) // the first is that of the apply
	wantEvents(t, stock, pulls[1:]...)
	wantEvents(t, view, "v failed: run")
	wantEvents(t, dataset, "d failed: subscription crm")
	wantEvents(t, s.consume(address, "*.failed"), append(pulls, "v failed: run", "d failed: subscription crm")...)
}
