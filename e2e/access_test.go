package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const ordersByHook = "datasets: {orders: {webhook: {}}}"

func TestErrorsAreProblems(t *testing.T) {
	t.Parallel()
	s := serve(t, ordersByHook)
	for _, c := range []struct {
		method, target, body string
		status               int
		detail               string
	}{
		{"GET", "/v1/absent", "", 404, "/v1/absent"},
		{"GET", "/v1/tables/ordres", "", 404, "ordres"},
		{"GET", "/v1/wait", "", 405, "POST"},
		{"GET", "/v1/tables/orders/rows?limit=many", "", 400, "limit"},
		{"GET", "/v1/tables/orders/rows?format=doc", "", 400, "ndjson"},
		{"GET", "/v1/tables/orders/rows?cursor=!", "", 400, "cursor"},
		{"GET", "/v1/tables/orders/changes", "", 400, "from"},
		{"GET", "/v1/receipts/unknown", "", 404, "receipt"},
		{"POST", "/v1/datasets/orders/batches/suspend", `{"ids":[7]}`, 404, "batch 7"},
		{"POST", "/v1/datasets/orders/batches/delete", `{}`, 400, "ids"},
		{"POST", "/v1/datasets/orders/refresh", "", 422, "no source"},
		{"POST", s.URL + "/hooks/orders", `{"id":1}`, 404, "no webhook"},
	} {
		wantProblem(t, s.do(c.method, c.target, c.body), c.status, c.detail)
	}
}

func TestTokenIsMadeOnceAndKeptPrivate(t *testing.T) {
	t.Parallel()
	data := filepath.Join(t.TempDir(), "data")
	var tokens [2]string
	for i := range tokens {
		lines, stop := background(t, command(t, "serve", "--data", data, "--listen", "127.0.0.1:0"))
		url, ok := strings.CutPrefix(receive(t, lines), "Sluice is ready at ")
		equal(t, url+" announces the address", ok, true)
		info, err := os.Stat(filepath.Join(data, "token"))
		check(t, err)
		equal(t, "mode", info.Mode(), 0o600)
		tokens[i] = readFile(t, filepath.Join(data, "token"))
		finish(t, command(t, "status", "--url", url, "--data", data), 0)
		_, stderr := finish(t, command(t, "status", "--url", url, "--token", "wrong"), 1)
		contains(t, stderr, "refused the token")
		stop()
	}
	equal(t, "token after a restart", tokens[1], tokens[0])
}

func TestDefaultAddressIsLoopback(t *testing.T) {
	t.Parallel()
	help, _ := finish(t, command(t, "serve", "--help"), 0)
	_, listen, _ := strings.Cut(help, "--listen ")
	listen, _, _ = strings.Cut(listen, "\n")
	contains(t, listen, `(default "127.0.0.1:8470")`)
}

func TestSecondServerOnOneFolderIsRefused(t *testing.T) {
	t.Parallel()
	s := serve(t, ordersByHook)
	_, stderr := finish(t, command(t, "serve", "--data", s.data, "--listen", "127.0.0.1:0"), 1)
	contains(t, stderr, "another Sluice is using "+s.data)
	s.post("orders", `{"id":1}`)
	s.wantCSV("orders", "id", "1")
}
