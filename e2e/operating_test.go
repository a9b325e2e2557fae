package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"sluice/internal/testenv"
	"sluice/internal/wire"
)

func TestMetricsTellOfLagHeldAndFailures(t *testing.T) {
	t.Parallel()
	dead := newReceiver(t, func(int, http.ResponseWriter, *http.Request) int { return http.StatusInternalServerError })
	s := serve(t, `
datasets: {private_name: {webhook: {}, columns: [{name: id, type: number}]}}
views: {checked: {from: private_name, steps: [{check: {expr: id > 1, on_fail: fail}}]}}`+dead.definition("s", "private_name", ""))
	s.post("private_name", `{"id":1}`)
	s.post("private_name", `{"id":"one"}`)
	s.do(http.MethodPost, s.hook("private_name"), `{`)
	s.wait()
	dead.awaitCalls(2)
	for name, want := range map[string]float64{
		"sluice_rows": 1, "sluice_held_batches": 1, "sluice_backlog_messages": 0, "sluice_ready": 1, `sluice_lag_seconds{work="landing"}`: 0,
		`sluice_failing{work="run"}`: 1, `sluice_failing{work="delivery"}`: 1, `sluice_failing{work="landing"}`: 0, `sluice_failures_total{work="run"}`: 1,
		`sluice_requests_total{call="/hooks/{key}",result="ok"}`: 2, `sluice_requests_total{call="/hooks/{key}",result="400"}`: 1,
	} {
		equal(t, name, s.total(name), want)
	}
	equal(t, "the subscription lags", s.total(`sluice_lag_seconds{work="delivery"}`) > 0.05, true)
	contains(t, string(s.get("/metrics").Body), `sluice_held_batches{table="private_name"} 1`)
	equal(t, "names without a token", strings.Contains(string(s.as("", http.MethodGet, "/metrics", "").Body), "private_name"), false)

	equal(t, "the log has lines", strings.Contains(s.Output(), `"level":"warn"`), true)
	for line := range strings.Lines(s.Output()) {
		equal(t, line+" is JSON", strings.Contains(line, "level") && !json.Valid([]byte(line)), false)
	}
}

func TestRateLimitRefusesAtOnce(t *testing.T) {
	t.Parallel()
	s := serve(t, "datasets: {d: {webhook: {rate_limit: 2}}, other: {webhook: {}}}")
	accepted, answer := 0, s.offer("d", `{"id":1}`)
	for ; answer.Status == http.StatusAccepted && accepted < 1000; accepted++ {
		answer = s.offer("d", `{"id":1}`)
	}
	wantProblem(t, answer, http.StatusTooManyRequests, "2 requests a second")
	equal(t, "Retry-After", answer.Header.Get("Retry-After"), "1")
	s.post("other", `{"id":1}`)
	s.wait()
	equal(t, "rows", s.table("d").Rows, int64(accepted))
}

func TestTLSServesTheAPIAndEventsAndTakesUpANewCertificate(t *testing.T) {
	t.Parallel()
	dir, data := t.TempDir(), t.TempDir()
	cert, key := testenv.Certificate(t, dir)
	lines, stop := background(t, command(t, "serve", "--data", data, "--listen", "127.0.0.1:0", "--tls-cert", cert, "--tls-key", key, "--nats-listen", "127.0.0.1:0",
		"--apply", writeFile(t, dir+"/sluice.yaml", ordersByHook)))
	url := strings.TrimPrefix(receive(t, lines), "Sluice is ready at ")
	call := func(status int, args ...string) string {
		stdout, stderr := finish(t, command(t, append(args, "--url", url, "--data", data)...), status)
		return stdout + stderr
	}
	contains(t, call(1, "status"), "--ca")
	contains(t, call(0, "webhook", "orders", "--ca", cert), fmt.Sprintf("https://%s/hooks/", strings.TrimPrefix(url, "https://")))

	for _, path := range []string{"key.pem", "sluice.yaml"} {
		call(0, "apply", writeFile(t, t.TempDir()+"/more.yaml", "datasets: {own: {source: {path: "+path+"}}}"), "--ca", cert)
		contains(t, call(1, "refresh", "own", "--ca", cert), "keys or definitions")
	}

	old := writeFile(t, dir+"/old.pem", readFile(t, cert))
	testenv.Certificate(t, dir)
	call(1, "status", "--ca", old)
	access := decode[wire.NATS](t, call(0, "nats", "--json", "--ca", cert))
	conn, err := nats.Connect(access.URL, nats.Token(access.Token), nats.RootCAs(cert))
	check(t, err)
	_, err = conn.TLSConnectionState()
	check(t, err)
	conn.Close()
	stop()
}
