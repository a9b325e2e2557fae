package store

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

// A fault stands in front of the fake server, and may pass a request on to it.
type fault func(w http.ResponseWriter, r *http.Request, server http.Handler)

type fakeS3 struct {
	url   string
	fault atomic.Pointer[fault]
}

func newFakeS3(t *testing.T) *fakeS3 {
	setKeys(t, "key", "secret")
	f := &fakeS3{}
	handler := gofakes3.New(s3mem.New()).Server()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if fault := *f.fault.Load(); fault != nil {
			fault(w, r, handler)
		} else {
			handler.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	f.url = server.URL
	f.inject(nil)
	return f
}

func (f *fakeS3) inject(fault fault) { f.fault.Store(&fault) }

func (f *fakeS3) options(t *testing.T) S3Options {
	return S3Options{URL: "s3://bucket/prefix", Endpoint: f.url, CacheDir: t.TempDir()}
}

func (f *fakeS3) open(t *testing.T) *s3 {
	return must(OpenS3(t.Context(), f.options(t)))(t).(*s3)
}

// once applies a fault to the first request with that method.
func once(method string, f fault) fault {
	var done atomic.Bool
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method == method && !done.Swap(true) {
			f(w, r, server)
		} else {
			server.ServeHTTP(w, r)
		}
	}
}

func refuse(status int, code string) fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, "<Error><Code>"+code+"</Code><Message>"+code+"</Message></Error>")
	}
}

func hangUp(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }

func stall(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
	_, _ = io.Copy(io.Discard, r.Body)
	<-r.Context().Done()
}

// afterDoingIt lets the request take effect, and answers with f instead.
func afterDoingIt(f fault) fault {
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		server.ServeHTTP(httptest.NewRecorder(), r)
		f(w, r, server)
	}
}

func setKeys(t *testing.T, access, secret string) {
	t.Setenv("AWS_ACCESS_KEY_ID", access)
	t.Setenv("AWS_SECRET_ACCESS_KEY", secret)
	for _, name := range []string{"AWS_ACCESS_KEY", "AWS_SECRET_KEY", "AWS_SESSION_TOKEN", "AWS_REGION", "AWS_DEFAULT_REGION"} {
		t.Setenv(name, "")
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func wantMessage(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got error %v, want one with %q", err, want)
	}
}

func wantContent(t *testing.T, s Store, key, want string) {
	t.Helper()
	if got, err := s.Get(t.Context(), key); err != nil || string(got) != want {
		t.Fatalf("get %s gave %.40q, %v; want %.40q", key, got, err, want)
	}
}

func wantObject(t *testing.T, s Store, key, want string) {
	t.Helper()
	if got := readAll(t, must(s.Open(t.Context(), key))(t)); got != want {
		t.Fatalf("open %s gave %.40q, want %.40q", key, got, want)
	}
}

func readAll(t *testing.T, object Object) string {
	t.Helper()
	defer object.Close()
	return string(must(io.ReadAll(io.NewSectionReader(object, 0, object.Size())))(t))
}

func wantKeys(t *testing.T, s Store, prefix string, want ...string) {
	t.Helper()
	if got, err := s.List(t.Context(), prefix); err != nil || !slices.Equal(got, want) {
		t.Fatalf("list %q gave %q, %v; want %q", prefix, got, err, want)
	}
}
