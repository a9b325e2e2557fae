// Package webhook receives requests and answers each once it is on JetStream's disk.
package webhook

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"sluice/ingest"
	"sluice/internal/dataset"
)

// MaxBody is the most bytes that a request may have.
const MaxBody = 32 << 20

// smallBody is read without asking for room.
const smallBody = 256 << 10

// room bounds the memory that large bodies take together.
var room = semaphore.NewWeighted(8 * MaxBody)

var bodies = sync.Pool{New: func() any { return new([]byte) }}

// ErrEncoded refuses a compressed body.
var ErrEncoded = errors.New("the body has a Content-Encoding; send it uncompressed")

// Receive checks a request, whose body is in stream, and returns its receipt once it is safe. A body that is not
// rows gives a *dataset.Refusal, and one that is too large an *http.MaxBytesError.
func (h *Hook) Receive(r *http.Request, stream io.Reader) (dataset.Receipt, error) {
	if r.ContentLength > MaxBody {
		return dataset.Receipt{}, &http.MaxBytesError{Limit: MaxBody}
	}
	if encoding := r.Header["Content-Encoding"]; len(encoding) > 0 && encoding[0] != "identity" {
		return dataset.Receipt{}, ErrEncoded
	}
	buffer := bodies.Get().(*[]byte)
	defer bodies.Put(buffer)
	body, whole, err := readUpTo(stream, (*buffer)[:0], smallBody)
	if *buffer = body; err == nil && !whole {
		size := r.ContentLength
		if size < 0 {
			size = MaxBody
		}
		if err := room.Acquire(r.Context(), size); err != nil {
			return dataset.Receipt{}, err
		}
		defer room.Release(size)
		if body, whole, err = readUpTo(stream, slices.Clip(body), MaxBody); err == nil && !whole {
			err = &http.MaxBytesError{Limit: MaxBody}
		}
	}
	if err != nil {
		return dataset.Receipt{}, fmt.Errorf("read the body: %w", err)
	}
	body = bytes.TrimPrefix(body, []byte("\ufeff"))
	if err := ingest.CheckJSON(body); err != nil {
		return dataset.Receipt{}, err
	}
	return h.accept(body)
}

// readUpTo appends to body until the stream ends, which it reports, or body passes limit.
func readUpTo(stream io.Reader, body []byte, limit int) (_ []byte, whole bool, err error) {
	for len(body) <= limit {
		if len(body) == cap(body) {
			body = slices.Grow(body, max(len(body), 1024))
		}
		n, err := stream.Read(body[len(body):min(cap(body), limit+1)])
		if body = body[:len(body)+n]; errors.Is(err, io.EOF) {
			return body, len(body) <= limit || limit < MaxBody, nil
		} else if err != nil {
			return body, false, err
		}
	}
	return body, false, nil
}
