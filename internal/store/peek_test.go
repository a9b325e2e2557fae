package store

import (
	"io"
	"net/http"
	"testing"
)

func TestPeekFetchesOnlyWhatIsRead(t *testing.T) {
	fake := newFakeS3(t)
	s := fake.open(t)
	check(t, s.Put(t.Context(), "far", []byte("0123456789")))
	check(t, s.Put(t.Context(), "near.parquet", []byte("0123456789")))
	ranges := make(chan string, 10)
	fake.inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		ranges <- r.Header.Get("Range")
		server.ServeHTTP(w, r)
	})
	read := func(key string, at int64) (string, error) {
		object := must(Peek(t.Context(), s, key, 10))(t)
		defer object.Close()
		data := make([]byte, 3)
		n, err := object.ReadAt(data, at)
		return string(data[:n]), err
	}
	for _, key := range []string{"near.parquet", "far"} {
		if got := must(read(key, 6))(t); got != "678" {
			t.Errorf("%s gave %q", key, got)
		}
	}
	if len(ranges) != 1 || <-ranges != "bytes=6-8" {
		t.Error("want one request, for three bytes")
	}
	_, err := read("far", 8)
	wantError(t, err, io.EOF)
	_, err = read("absent", 0)
	wantError(t, err, ErrNotFound)
}
