package store

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func TestCreateSettlesUnclearAnswers(t *testing.T) {
	for name, answer := range map[string]fault{
		"500":     refuse(500, "InternalError"),
		"409":     refuse(409, "ConditionalRequestConflict"),
		"hang-up": hangUp,
		"stall":   stall,
	} {
		t.Run(name, func(t *testing.T) {
			fake := newFakeS3(t)
			s := fake.open(t)
			s.patience = 300 * time.Millisecond
			check(t, s.Create(t.Context(), "taken", []byte("theirs")))

			fake.inject(once("PUT", afterDoingIt(answer)))
			check(t, s.Create(t.Context(), "landed", []byte("mine")))
			fake.inject(once("PUT", answer))
			check(t, s.Create(t.Context(), "lost", []byte("mine")))
			fake.inject(once("PUT", answer))
			wantError(t, s.Create(t.Context(), "taken", []byte("mine")), ErrExists)

			wantContent(t, s, "landed", "mine")
			wantContent(t, s, "lost", "mine")
			wantContent(t, s, "taken", "theirs")
		})
	}
}

func TestCreateKnowsItsOwnLateWrite(t *testing.T) {
	fake := newFakeS3(t)
	s := fake.open(t)
	// The first attempt fails, and lands after the read-back, just before the second.
	delayed := make(chan *http.Request, 1)
	fake.inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method == http.MethodPut {
			select {
			case first := <-delayed:
				server.ServeHTTP(httptest.NewRecorder(), first)
			default:
				body, _ := io.ReadAll(r.Body)
				first := r.Clone(context.Background())
				first.Body = io.NopCloser(bytes.NewReader(body))
				delayed <- first
				refuse(504, "GatewayTimeout")(w, r, server)
				return
			}
		}
		server.ServeHTTP(w, r)
	})
	check(t, s.Create(t.Context(), "log/1", []byte("mine")))
	wantContent(t, s, "log/1", "mine")
}

func TestS3Outages(t *testing.T) {
	for name, outage := range map[string]fault{
		"503":          refuse(503, "SlowDown"),
		"denied":       refuse(403, "AccessDenied"),
		"expired keys": refuse(400, "ExpiredToken"),
		"no bucket":    refuse(404, "NoSuchBucket"),
		"hang-up":      hangUp,
		"stall":        stall,
	} {
		fake := newFakeS3(t)
		s := fake.open(t)
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			check(t, s.Put(t.Context(), "a", []byte("kept")))
			fake.inject(outage)
			s.patience = 20 * time.Millisecond
			for _, err := range everyCall(t.Context(), s, "a") {
				wantError(t, err, ErrUnavailable)
			}
			fake.inject(nil)
			s.patience = defaultPatience
			wantObject(t, s, "a", "kept")
		})
	}
}

func TestCancellingARequestIsNotAnOutage(t *testing.T) {
	fake := newFakeS3(t)
	s := fake.open(t)
	ctx, cancel := context.WithCancel(t.Context())
	fake.inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		cancel()
		stall(w, r, server)
	})
	_, err := s.List(ctx, "t/")
	wantError(t, err, context.Canceled)
}

func TestADownloadCutShortIsRedone(t *testing.T) {
	fake := newFakeS3(t)
	s, text := fake.open(t), strings.Repeat("0123456789", 10_000)
	check(t, s.Put(t.Context(), "a", []byte(text)))
	cutShort := func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		whole := httptest.NewRecorder()
		server.ServeHTTP(whole, r)
		maps.Copy(w.Header(), whole.Header())
		_, _ = w.Write(whole.Body.Next(50_001))
	}
	fake.inject(once("GET", cutShort))
	wantContent(t, s, "a", text)
	fake.inject(once("GET", cutShort))
	wantObject(t, s, "a", text)
}

func TestOpenS3RefusesAServerWithoutPutIfAbsent(t *testing.T) {
	fake := newFakeS3(t)
	fake.inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		r.Header.Del("If-None-Match")
		server.ServeHTTP(w, r)
	})
	_, err := OpenS3(t.Context(), fake.options(t))
	wantMessage(t, err, "does not honour put-if-absent")
}

func TestOpenS3NamesABucketThatItMayNotMake(t *testing.T) {
	fake := newFakeS3(t)
	fake.inject(once("PUT", refuse(403, "AccessDenied")))
	_, err := OpenS3(t.Context(), fake.options(t))
	wantMessage(t, err, "bucket bucket is missing and could not be made")
}

func TestS3SignsOnlyWithKeysFromTheEnvironment(t *testing.T) {
	for key, want := range map[string]string{"": "", "key": "/eu-north-1/s3/"} {
		fake := newFakeS3(t)
		setKeys(t, key, key)
		t.Setenv("AWS_REGION", "eu-north-1")
		fake.inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if got := r.Header.Get("Authorization"); !strings.Contains(got, want) || key == "" && got != "" {
				t.Errorf("with key %q, %s %s was signed %q", key, r.Method, r.URL, got)
			}
			server.ServeHTTP(w, r)
		})
		fake.open(t)
	}
}

func TestS3Addresses(t *testing.T) {
	for raw, want := range map[string]string{"s3://bucket": "", "s3://bucket/": "", "s3://bucket/a/b/": "a/b/"} {
		if bucket, prefix, err := ParseS3URL(raw); bucket != "bucket" || prefix != want || err != nil {
			t.Errorf("%s gave %q, %q, %v", raw, bucket, prefix, err)
		}
	}
	for _, raw := range []string{"", "bucket/a", "s3://", "s3://bucket//a", "s3://bucket/../a", "s3://key:secret@bucket"} {
		_, _, err := ParseS3URL(raw)
		wantMessage(t, err, "write it as s3://bucket/prefix")
	}
	if host, secure, err := ParseS3Endpoint("https://127.0.0.1:9/"); host != "127.0.0.1:9" || !secure || err != nil {
		t.Errorf("got %q, %v, %v", host, secure, err)
	}
	for _, raw := range []string{"localhost:9", "ftp://localhost", "http://localhost/bucket", "http://key:secret@localhost"} {
		_, _, err := ParseS3Endpoint(raw)
		wantMessage(t, err, "write it as http://host:port")
	}
}
