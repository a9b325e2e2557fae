package s3_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"sluice/connectors"
	"sluice/connectors/connectortest"
)

func readAll(t *testing.T, reader connectors.FileReader, f connectors.File) (string, error) {
	content, err := reader.Open(t.Context(), f)
	if err != nil {
		return "", err
	}
	defer content.Close()
	data, err := io.ReadAll(content)
	return string(data), err
}

const rows = "id\n1\n2\n3\n"

// mock serves rows under any name, through a fault on each GET, and returns its connection.
func mock(t *testing.T, fault func(http.ResponseWriter, *http.Request) http.ResponseWriter) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if w.Header().Set("ETag", `"one"`); r.Method == http.MethodGet {
			w = fault(w, r)
		}
		http.ServeContent(w, r, "", time.Unix(1e9, 0), strings.NewReader(rows))
	}))
	t.Cleanup(server.Close)
	return fmt.Sprintf("{type: s3, url: 's3://bucket', endpoint: '%s', region: here, timeout: 1s}", server.URL)
}

// cut sends two bytes of a body.
type cut struct {
	http.ResponseWriter
	then func()
}

func (c cut) Write(p []byte) (int, error) {
	n, _ := c.ResponseWriter.Write(p[:min(len(p), 2)])
	c.ResponseWriter.(http.Flusher).Flush()
	c.then()
	return n, nil
}

func TestStalledBodyIsGivenUp(t *testing.T) {
	reader, files := list(t, mock(t, func(w http.ResponseWriter, r *http.Request) http.ResponseWriter {
		return cut{w, func() { <-r.Context().Done() }}
	}), "a.csv")
	if _, err := readAll(t, reader, files[0]); err == nil || !strings.Contains(err.Error(), "sent nothing for 1s") {
		t.Errorf("reading gives %v", err)
	}
}

func TestBrokenBodyIsResumed(t *testing.T) {
	reader, files := list(t, mock(t, func(w http.ResponseWriter, _ *http.Request) http.ResponseWriter { return cut{w, func() {}} }), "a.csv")
	if content, err := readAll(t, reader, files[0]); content != rows || err != nil {
		t.Errorf("reading gives %q and %v", content, err)
	}
}

func TestFileReplacedWhileReadWaitsForNextPull(t *testing.T) {
	var calm atomic.Bool
	s := connectortest.Start(t)
	s.Define("connections: {c: %s}\ndatasets: {d: {source: {connection: c, path: a.csv}}}", mock(t, func(w http.ResponseWriter, r *http.Request) http.ResponseWriter {
		if r.Header.Del("If-Match"); !calm.Load() {
			w.Header().Set("ETag", `"two"`)
		}
		return w
	}))
	if batches := s.Pull("d"); len(batches) > 0 {
		t.Fatalf("the pull made %v", batches)
	}
	calm.Store(true)
	if s.Pull("d"); s.Describe("d").Rows != 3 {
		t.Errorf("the rows are %s", s.All("d"))
	}
}

func TestSettingsAreChecked(t *testing.T) {
	s := connectortest.Start(t)
	for settings, want := range map[string]string{
		"url: 'bucket/a'":                             "s3://bucket/prefix",
		"url: 's3://bucket/a/../b'":                   "s3://bucket/prefix",
		"url: 's3://bucket', endpoint: '127.0.0.1:1'": "http://host:port",
		"url: 's3://bucket', access_key_id: a":        "secret_access_key",
		"url: 's3://bucket', session_token: a":        "access_key_id",
	} {
		if _, err := s.Apply(t.Context(), fmt.Appendf(nil, "connections: {c: {type: s3, %s}}", settings), true); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v", settings, err)
		}
	}
}
