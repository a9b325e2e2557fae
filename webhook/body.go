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

	"sluice/internal/dataset"
)

// MaxBody is the most bytes that a request may have, both as it is sent and unpacked.
const MaxBody = 32 << 20

// smallBody is read without asking for room.
const smallBody = 256 << 10

var (
	buffers   = sync.Pool{New: func() any { return new([]byte) }}
	unpackers = sync.Pool{New: func() any { return new(gzip.Reader) }}
)

// body is bytes in borrowed memory, valid until release.
type body struct {
	data   []byte
	buffer *[]byte
	share  *share // nil for a small body
}

// read takes a size of -1 if that is unknown.
func (b *body) read(ctx context.Context, stream io.Reader, size int64, room *room) (err error) {
	var whole bool
	b.buffer = buffers.Get().(*[]byte)
	b.data, whole, err = readUpTo(stream, (*b.buffer)[:0], smallBody)
	if *b.buffer = b.data; err != nil || whole {
		return err
	}
	if size < 0 {
		size = MaxBody
	}
	// Room is taken as bytes come, never for those that are only promised. The byte past the size shows the end.
	b.share = room.enter()
	for !whole && err == nil && len(b.data) <= int(size) {
		next := min(2*len(b.data), int(size)+1)
		if err := b.share.growTo(ctx, next); err != nil {
			return err
		}
		b.data, whole, err = readUpTo(stream, append(make([]byte, 0, next), b.data...), next-1)
	}
	if err == nil && (!whole || len(b.data) > MaxBody) {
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
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); err == nil || tooLarge || errors.Is(err, errNoRoom) || ctx.Err() != nil {
		return err
	}
	return dataset.Refuse("the body is not whole gzip: %v", err)
}

func (b *body) release() {
	if b.buffer != nil {
		buffers.Put(b.buffer)
	}
	if b.share != nil {
		b.share.leave()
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
			return body, true, nil
		} else if err != nil {
			return body, false, err
		}
	}
	return body, false, nil
}
