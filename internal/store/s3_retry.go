package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"github.com/minio/minio-go/v7"
)

const (
	maxAttempts     = 5
	firstBackoff    = 25 * time.Millisecond
	defaultPatience = 20 * time.Second // SeaweedFS holds writes for its first 15
)

// An attempt talks to the server, and calls progress whenever bytes move.
type attempt func(ctx context.Context, progress func()) error

// retry rides out brief faults, and turns what remains into this package's
// errors. Waiting out a longer outage is the caller's job.
func (s *s3) retry(ctx context.Context, try attempt) error {
	for n := 1; ; n++ {
		err := s.watch(ctx, try)
		switch {
		case err == nil, errors.Is(err, ErrNotFound), errors.Is(err, ErrExists):
			return err
		case ctx.Err() != nil:
			return ctx.Err()
		case n == maxAttempts || !transient(err):
			return classifyS3(err)
		}
		backoff := firstBackoff << (n - 1)
		select {
		case <-time.After(backoff + rand.N(backoff)):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// watch ends an attempt that stalls. A fixed deadline would be too short for a
// large file or too long for a log entry.
func (s *s3) watch(ctx context.Context, try attempt) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	timer := time.AfterFunc(s.patience, cancel)
	defer timer.Stop()
	err := try(ctx, func() { timer.Reset(s.patience) })
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		// Not wrapped: it must not pass for the end of the caller's context.
		return fmt.Errorf("no answer from %s in time", s.client.EndpointURL().Host)
	}
	return err
}

func errorCode(err error) string {
	response, _ := errors.AsType[minio.ErrorResponse](err)
	return response.Code
}

// transient reports whether trying again at once may help.
func transient(err error) bool {
	response, answered := errors.AsType[minio.ErrorResponse](err)
	if !answered {
		return true
	}
	switch response.StatusCode {
	case http.StatusRequestTimeout, http.StatusTooManyRequests:
		return true
	case http.StatusConflict: // AWS's answer to conditional writes that overlap
		return response.Code != minio.BucketAlreadyOwnedByYou && response.Code != minio.BucketAlreadyExists
	case http.StatusNotImplemented:
		return false
	}
	return response.StatusCode >= 500 || response.Code == "RequestTimeout"
}

// classifyS3 calls a failure permanent only when the request itself is at fault.
func classifyS3(err error) error {
	response, _ := errors.AsType[minio.ErrorResponse](err)
	switch {
	case response.Code == minio.EntityTooLarge, response.Code == "KeyTooLongError":
		return err
	case response.StatusCode == http.StatusForbidden, response.StatusCode == http.StatusUnauthorized:
		return fmt.Errorf("%w: %w (check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and the bucket's policy)", ErrUnavailable, err)
	}
	return unavailable(err)
}

// loan lends a caller's bytes to net/http, which may go on reading a body after
// the request has failed. Once end returns, nothing touches them.
type loan struct {
	mu       sync.Mutex
	rest     []byte
	progress func()
}

func (l *loan) Read(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.rest) == 0 {
		return 0, io.EOF
	}
	l.progress()
	n := copy(p, l.rest)
	l.rest = l.rest[n:]
	return n, nil
}

func (l *loan) end() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.rest = nil
}

type watchedReader struct {
	io.Reader
	progress func()
}

func (r watchedReader) Read(p []byte) (int, error) {
	r.progress()
	return r.Reader.Read(p)
}
