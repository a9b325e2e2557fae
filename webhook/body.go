package webhook

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"sync"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/sync/semaphore"

	"sluice/internal/dataset"
)

// MaxBody is the most bytes that a request may have, both as it is sent and unpacked.
const MaxBody = 32 << 20

// smallBody is read without asking for room.
const smallBody = 256 << 10

// These bound the memory that large bodies take together. A request may hold some of the first while
// it waits for the second, so they cannot be one.
var (
	roomAsSent   = semaphore.NewWeighted(8 * MaxBody)
	roomUnpacked = semaphore.NewWeighted(4 * MaxBody)
)

var (
	buffers   = sync.Pool{New: func() any { return new([]byte) }}
	unpackers = sync.Pool{New: func() any { return new(gzip.Reader) }}
)

// body is bytes in borrowed memory, valid until release.
type body struct {
	data   []byte
	buffer *[]byte
	room   *semaphore.Weighted
	taken  int64
}

// read takes a size of -1 if that is unknown.
func (b *body) read(ctx context.Context, stream io.Reader, size int64, room *semaphore.Weighted) (err error) {
	var whole bool
	b.buffer = buffers.Get().(*[]byte)
	b.data, whole, err = readUpTo(stream, (*b.buffer)[:0], smallBody)
	if *b.buffer = b.data; err != nil || whole {
		return err
	}
	if size < 0 {
		size = MaxBody
	}
	if err := room.Acquire(ctx, size); err != nil {
		return err
	}
	b.room, b.taken = room, size
	if b.data, whole, err = readUpTo(stream, slices.Clip(b.data), MaxBody); err == nil && !whole {
		return &http.MaxBytesError{Limit: MaxBody}
	}
	return err
}

func (b *body) unpack(ctx context.Context, packed []byte) error {
	unpacker := unpackers.Get().(*gzip.Reader)
	defer unpackers.Put(unpacker)
	err := unpacker.Reset(bytes.NewReader(packed))
	if err == nil {
		err = b.read(ctx, unpacker, -1, roomUnpacked)
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); err == nil || tooLarge || ctx.Err() != nil {
		return err
	}
	return dataset.Refuse("the body is not whole gzip: %v", err)
}

func (b *body) release() {
	if b.buffer != nil {
		buffers.Put(b.buffer)
	}
	if b.room != nil {
		b.room.Release(b.taken)
	}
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
