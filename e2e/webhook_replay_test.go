package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"sluice/internal/testenv"
	"sluice/internal/testserver"
	"sluice/internal/wire"
)

const idempotencyKey = "Idempotency-Key"

func TestOneDeliveryLandsOnce(t *testing.T) {
	t.Parallel()
	s := serve(t, ordersByHook)
	hook, answers := s.hook("orders"), make([]testserver.Answer, 16)
	var senders errgroup.Group
	for i := range answers {
		senders.Go(func() (err error) {
			answers[i], err = s.Do(t.Context(), http.MethodPost, hook, http.Header{idempotencyKey: {"a"}}, strings.NewReader(`{"n":1}`))
			return err
		})
	}
	check(t, senders.Wait())
	states := map[string]int{}
	for _, answer := range answers {
		states[s.fate(receiptIn(t, answer)).State]++
	}
	equal(t, "receipts", states, map[string]int{"landed": 1, "duplicate": 15})

	s.deliver("orders", `{"n":1}`, idempotencyKey, "b")
	s.Kill()
	check(t, s.Restart())
	for _, id := range []string{"a", "b"} {
		equal(t, "after a restart", s.fate(s.deliver("orders", "n\n2\n", idempotencyKey, id, contentType, asCSV)).State, "duplicate")
	}
	s.wantCSV("orders", "n", "1", "1")
}

func TestDeliveryIDSetting(t *testing.T) {
	t.Parallel()
	s := serve(t, `datasets:
  path: {webhook: {id: event.id}, columns: [{name: n, type: number}]}
  named: {webhook: {id: x-request-id}}
  only: {webhook: {id: "header:n"}}
  records: {webhook: {id: id, records: rows}}
  latest: {webhook: {id: id}, update: replace}`)
	for _, c := range []struct{ dataset, body, header, value, want string }{
		{"path", `{"event":{"id":"7"}}`, "", "", "landed"},
		{"path", `{"n":2,"event":{"id":7}}`, "", "", "duplicate"},
		{"path", `event.id=7`, contentType, asForm, "duplicate"},
		{"path", `[{"event":{"id":"7"}},{"event":{"id":"8"}}]`, "", "", "landed"},
		{"path", `[{"event":{"id":"7"}},{"event":{"id":"8"}}]`, "", "", "duplicate"},
		{"path", `{"event":{"id":null}}`, "", "", "landed"},
		{"path", `{"event":{"id":null}}`, "", "", "landed"},
		{"path", `{"n":"many","event":{"id":"9"}}`, "", "", "held"},
		{"path", `{"n":3,"event":{"id":"9"}}`, "", "", "duplicate"},
		{"named", `{"n":1}`, "X-Request-ID", "a", "landed"},
		{"named", `{"n":2}`, "X-Request-ID", "a", "duplicate"},
		{"only", `{"n":1}`, "N", "a", "landed"},
		{"only", `{"n":1}`, "N", "b", "landed"},
		{"only", `{"n":2}`, "N", "b", "duplicate"},
		{"records", `{"rows":[{"id":1},{"id":1}],"id":"a"}`, "", "", "landed"},
		{"records", `{"rows":[{"id":1}],"id":"b"}`, "", "", "landed"},
		{"records", `{"rows":[{"id":2}],"id":"a"}`, "", "", "duplicate"},
		{"latest", `{"id":1}`, "", "", "landed"},
		{"latest", `{"id":2}`, "", "", "landed"},
		{"latest", `{"id":1}`, "", "", "duplicate"},
	} {
		var headers []string
		if c.header != "" {
			headers = []string{c.header, c.value}
		}
		equal(t, c.dataset+" "+c.body, s.fate(s.deliver(c.dataset, c.body, headers...)).State, c.want)
	}
	s.wantCSV("records", "id", "1", "1", "1")
	s.wantCSV("latest", "id", "2")
}

func TestLateOlderVersionLosesAMerge(t *testing.T) {
	t.Parallel()
	s := serve(t, "datasets: {orders: {webhook: {}, update: merge, primary_key: [id], version_column: v}}")
	s.post("orders", `{"id":1,"v":2}`)
	s.wait()
	s.post("orders", `{"id":1,"v":1}`)
	s.post("orders", "{\"id\":2,\"v\":2}\n{\"id\":2,\"v\":1}")
	s.wantCSV("orders", "id,v", "1,2", "2,2")
}

// relayTo passes connections on to an address until cut is called.
func relayTo(t *testing.T, address string) (relay string, cut func()) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	var accepting sync.WaitGroup
	var conns []net.Conn
	accepting.Go(func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			conns = append(conns, near)
			if far, err := net.Dial("tcp", address); err == nil {
				conns = append(conns, far)
				go func() { _, _ = io.Copy(near, far) }()
				go func() { _, _ = io.Copy(far, near) }()
			}
		}
	})
	cut = func() {
		_ = listener.Close()
		accepting.Wait()
		for _, conn := range conns {
			_ = conn.Close()
		}
	}
	t.Cleanup(cut)
	return listener.Addr().String(), cut
}

func TestJetStreamDownAnswers503(t *testing.T) {
	t.Parallel()
	nats := testenv.NATS(t)
	relay, cut := relayTo(t, strings.TrimPrefix(nats, "nats://"))
	s := serve(t, ordersByHook, "--nats", "nats://"+relay)
	hook := s.hook("orders")
	s.post("orders", `{"id":1}`)
	cut()
	refused := s.ask(http.MethodPost, hook, `{"id":2}`, idempotencyKey, "2")
	wantProblem(t, refused, 503, "again later")
	equal(t, "Retry-After", refused.Header.Get("Retry-After"), "5")
	s.Kill()

	s = start(t, testserver.Options{Dir: s.data, Args: []string{"--nats", nats}})
	s.deliver("orders", `{"id":2}`, idempotencyKey, "2")
	s.wantCSV("orders", "id", "1", "2")
}

func TestRotatingTheKey(t *testing.T) {
	t.Parallel()
	s := serve(t, "datasets: {orders: {webhook: {}}, files: {}}")
	status := func(hook string) int {
		return s.ask(http.MethodPost, s.URL+hook[strings.Index(hook, "/hooks/"):], `{"id":1}`).Status
	}
	first := strings.TrimSpace(s.run("webhook", "orders"))
	equal(t, "the URL", first, s.hook("orders"))
	second := strings.TrimSpace(s.run("webhook", "rotate", "orders", "--keep", "1h"))
	s.apply("datasets: {orders: {webhook: {batch_window: 1h}}}")
	equal(t, "the old URL", s.table("orders").Webhook.OldURL, first)
	check(t, s.Restart())
	equal(t, "while the old one is kept", []int{status(first), status(second)}, []int{202, 202})

	third := decode[wire.Webhook](t, string(s.do(http.MethodPost, "/v1/datasets/orders/webhook/rotate", "").Body)).URL
	equal(t, "with none kept", []int{status(first), status(second), status(third)}, []int{404, 404, 202})
	fourth, err := s.RotateWebhook(t.Context(), "orders", 20*time.Millisecond)
	check(t, err)
	time.Sleep(20 * time.Millisecond)
	equal(t, "once the time is up", []int{status(third), status(fourth.URL)}, []int{404, 202})

	history := string(s.get("/v1/tables/orders/history").Body)
	contains(t, history, `"rotate"`, "kept the old one for 1h")
	equal(t, "keys in the history", strings.Contains(history, filepath.Base(second)), false)
	wantProblem(t, s.do(http.MethodPost, "/v1/datasets/files/webhook/rotate", ""), 404, "no webhook")
	wantProblem(t, s.do(http.MethodPost, "/v1/datasets/orders/webhook/rotate?keep=-1h", ""), 400, "keep")
}

func TestHeldRequestIsReleasedUnderTodaysSettings(t *testing.T) {
	t.Parallel()
	const definition = "datasets: {orders: {webhook: {%s headers: X-Topic}, columns: [{name: n, type: %s}]}}"
	s := serve(t, fmt.Sprintf(definition, "records: rows,", "number"))
	release := func(receipts ...string) {
		for _, receipt := range receipts {
			s.run("held", "release", "orders", fmt.Sprint(s.fate(receipt).Batch))
			equal(t, "after release", s.receipt(receipt).State, "landed")
		}
	}
	fromJSON := s.deliver("orders", `{"items":[{"n":1},{"n":2}]}`, "X-Topic", "json")
	fromForm := s.deliver("orders", "n=few", "X-Topic", "form", contentType, asForm)
	fromCSV := s.deliver("orders", "n\nmany\n", "X-Topic", "csv", contentType, asCSV)
	contains(t, s.fate(fromJSON).Reason, `"rows"`, "records")
	check(t, s.Restart())
	s.apply(fmt.Sprintf(definition, "records: items,", "number"))
	release(fromJSON)
	s.apply(fmt.Sprintf(definition, "", "text"))
	release(fromForm, fromCSV)
	s.wantCSV("orders", "n,X-Topic", "1,json", "2,json", "few,form", "many,csv")
	wantProblem(t, s.do(http.MethodPost, "/v1/datasets/orders/batches/reread", `{"ids":[1]}`), 422, "webhook")
}

func TestFixingAHeldBatch(t *testing.T) {
	t.Parallel()
	s := serve(t, "datasets: {orders: {webhook: {headers: X-Topic}, columns: [{name: n, type: number}, {name: note}, {name: X-Topic}], on_new_columns: hold}}", hasty...)
	const marker, original = "forget-this-note", "/v1/datasets/orders/batches/1/original"
	s.fate(s.deliver("orders", `{"n":"many","note":"`+marker+`"}`, "X-Topic", "paid"))
	kept := func() bool {
		return strings.Contains(strings.Join(readFolder(t, s.data).holding(marker), " "), "originals")
	}
	equal(t, "the bytes are kept", kept(), true)
	wantProblem(t, s.do(http.MethodPut, original, `{"n":`), 422, "invalid JSON")
	contains(t, s.run("held", "fix", "orders", "1", writeFile(t, filepath.Join(t.TempDir(), "fixed"), `{"n":3}`)), "held release orders 1")
	eventually(t, func() string { return unless(!kept(), "the old bytes are still in the store") })
	equal(t, "the original", string(s.get(original).Body), `{"n":3}`)
	s.run("held", "release", "orders", "1")
	wantProblem(t, s.do(http.MethodPut, original, `{"n":4}`), 422, "active")

	equal(t, "an upload", s.upload("orders", "a.csv", "count\n5\n").State, "pending")
	equal(t, "fixing it", s.do(http.MethodPut, "/v1/datasets/orders/batches/2/original", "n\n5\n").Status, 200)
	s.run("held", "release", "orders", "2")
	s.wantCSV("orders", "n,note,X-Topic", "3,,paid", "5,,")
	contains(t, s.run("history", "orders"), "replaced the bytes")
	s.run("check")
}
