package e2e

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"sluice/internal/testserver"
	"sluice/internal/wire"
)

// server is a running sluice whose calls fail the test instead of returning errors.
type server struct {
	*testserver.Server
	t    *testing.T
	data string
}

// serve starts a server on a new folder and applies definitions.
func serve(t *testing.T, definitions string, args ...string) server {
	t.Helper()
	s := start(t, testserver.Options{Args: args})
	s.apply(definitions)
	return s
}

func start(t *testing.T, options testserver.Options) server {
	t.Helper()
	if options.Dir == "" {
		options.Dir = t.TempDir()
	}
	s, err := testserver.Start(binary, options)
	check(t, err)
	t.Cleanup(func() {
		s.Kill()
		if strings.Contains(s.Output(), "DATA RACE") {
			t.Error("the server has a data race")
		}
		if t.Failed() {
			t.Logf("the server printed:\n%s", s.Output())
		}
	})
	return server{s, t, options.Dir}
}

func (s server) apply(definitions string) wire.Applied {
	s.t.Helper()
	applied, err := s.Apply(s.t.Context(), definitions)
	check(s.t, err)
	return applied
}

func (s server) wait() {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	defer cancel()
	check(s.t, s.Wait(ctx))
}

func (s server) table(name string) wire.Table {
	s.t.Helper()
	described, err := s.Table(s.t.Context(), name)
	check(s.t, err)
	return described
}

func (s server) hook(dataset string) string {
	s.t.Helper()
	url, err := s.HookURL(s.t.Context(), dataset)
	check(s.t, err)
	return url
}

// post returns the receipt.
func (s server) post(dataset, body string) string {
	s.t.Helper()
	receipt, err := s.Post(s.t.Context(), s.hook(dataset), []byte(body))
	check(s.t, err)
	return receipt
}

func (s server) upload(dataset, name, body string) wire.Batch {
	s.t.Helper()
	batch, err := s.Upload(s.t.Context(), dataset, name, strings.NewReader(body))
	check(s.t, err)
	return batch
}

func (s server) batches(dataset string) []wire.Batch {
	s.t.Helper()
	batches, err := s.Batches(s.t.Context(), dataset)
	check(s.t, err)
	return batches
}

func (s server) change(dataset, action string, ids ...int64) {
	s.t.Helper()
	_, err := s.ChangeBatches(s.t.Context(), dataset, action, ids)
	check(s.t, err)
}

func (s server) rows(name string) []testserver.Row {
	s.t.Helper()
	rows, err := s.Rows(s.t.Context(), name)
	check(s.t, err)
	return rows
}

func (s server) do(method, target, body string) testserver.Answer {
	s.t.Helper()
	answer, err := s.Do(s.t.Context(), method, target, nil, strings.NewReader(body))
	check(s.t, err)
	return answer
}

func (s server) get(path string) testserver.Answer {
	s.t.Helper()
	answer := s.do(http.MethodGet, path, "")
	if answer.Status != http.StatusOK {
		s.t.Fatalf("GET %s: %d %s", path, answer.Status, answer.Body)
	}
	return answer
}

func (s server) receipt(id string) wire.Receipt {
	s.t.Helper()
	return decode[wire.Receipt](s.t, string(s.get("/v1/receipts/"+id).Body))
}

// wantCSV waits for the server to catch up, and compares a table with a heading and rows.
func (s server) wantCSV(name string, lines ...string) {
	s.t.Helper()
	s.wait()
	equal(s.t, name, string(s.get("/v1/tables/"+name+"/rows?format=csv").Body), strings.Join(lines, "\n")+"\n")
}

func wantProblem(t *testing.T, answer testserver.Answer, status int, details ...string) {
	t.Helper()
	equal(t, "status of "+string(answer.Body), answer.Status, status)
	equal(t, "content type", answer.Header.Get("Content-Type"), "application/problem+json")
	problem := decode[wire.Problem](t, string(answer.Body))
	if problem.Status != status || problem.Title == "" || problem.Detail == "" {
		t.Fatalf("incomplete problem: %s", answer.Body)
	}
	contains(t, problem.Detail, details...)
}

// decode keeps numbers as json.Number.
func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		t.Fatalf("%v in %.500q", err, text)
	}
	return value
}

func encode(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	check(t, err)
	return string(text)
}
