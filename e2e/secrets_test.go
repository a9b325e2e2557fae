package e2e

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"sluice/internal/testserver"
	"sluice/internal/wire"
)

// Every other side fails, and repeats all that it was sent.
func TestPlantedSecretAppearsNowhere(t *testing.T) {
	t.Parallel()
	const planted = "pl4nted-s3cret-7f3a9c"
	heard := make(chan string, 1000)
	parrot := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		said := fmt.Sprint(r.URL, r.Header, string(body))
		select {
		case heard <- said:
		default:
		}
		http.Error(w, said, http.StatusBadRequest)
	}))
	t.Cleanup(parrot.Close)
	s := start(t, testserver.Options{Env: []string{"SLUICE_SECRET_X=" + planted}, Args: []string{"--nats-listen", "127.0.0.1:0"}})
	events := s.listen("/v1/events")
	s.apply(fmt.Sprintf(`
connections:
  api: {type: rest, url: "%s/?key=${secret:x}", headers: {Authorization: "Bearer ${secret:x}"}}
  db: {type: postgres, url: "postgres://u:${secret:x}@%[2]s/db?connect_timeout=1"}
  bucket: {type: s3, url: s3://bucket, endpoint: "%[1]s", access_key_id: id, secret_access_key: "${secret:x}"}
datasets:
  d: {webhook: {verify: header, header: X-Proof, secret: "${secret:x}"}, retention: {max_age: 1y}}
  by_rest: {source: {connection: api, resource: items, params: {q: "${secret:x}"}}}
  by_sql: {source: {connection: db, query: select 1}}
views: {v: {from: d}}
subscriptions: {out: {table: v, url: "%[1]s/${secret:x}", secret: "${secret:x}"}}
exports: {out: {table: v, connection: bucket, path: v.csv}}`, parrot.URL, strings.TrimPrefix(parrot.URL, "http://")))
	token := s.newToken(wire.NewToken{Name: "made", Role: "admin"})
	seen := objects{"an accepted request": s.offer("d", `{"id":1}`, "X-Proof", planted).Body, "a refused one": s.offer("d", `{"id":2}`, "X-Proof", planted+"?").Body}
	s.wantCSV("v", "id", "1")
	for _, dataset := range []string{"by_rest", "by_sql"} {
		answer := s.do(http.MethodPost, "/v1/datasets/"+dataset+"/refresh", "")
		wantProblem(t, answer, http.StatusBadGateway)
		seen["the refresh of "+dataset] = answer.Body
	}
	for failed := 0; failed < 4; {
		event := receive(t, events)
		seen["events"], failed = append(seen["events"], event...), failed+strings.Count(string(event), `"type":"failed"`)
	}
	for _, c := range s.apiCalls() {
		if c.method != http.MethodDelete {
			seen[c.method+" "+c.path] = s.as(token, c.method, c.path, "").Body
		}
	}
	for _, command := range []string{"status", "definitions", "history", "token"} {
		seen["sluice "+command] = []byte(s.run(command))
	}
	check(t, s.Stop())
	seen["the log"] = []byte(s.Output())
	maps.Copy(seen, readFolder(t, s.data))
	for _, secret := range []string{planted, token, s.Token} {
		equal(t, "what has a secret", seen.holding(secret), nil)
	}
	for sent := false; !sent; {
		sent = strings.Contains(receive(t, heard), url.QueryEscape(planted))
	}
}
