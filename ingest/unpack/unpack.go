// Package unpack reads what is inside gzip, zstd and zip files, and refuses those that expand without end.
package unpack

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// largestWindow is what `zstd --long` and `zstd --ultra -22` use.
const largestWindow = 128 << 20

// Error says that the packed bytes are at fault, so that reading them again will not help.
type Error struct{ Message string }

func (e *Error) Error() string { return e.Message }

func refuse(format string, args ...any) error { return &Error{fmt.Sprintf(format, args...)} }

// Kind tells from a file's first four bytes whether it is "gzip", "zstd" or "zip". Otherwise it returns "".
func Kind(head []byte) string {
	starts := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	switch {
	case starts("\x1f\x8b"):
		return "gzip"
	case starts("\x28\xb5\x2f\xfd"), starts("\x50\x2a\x4d\x18"): // pzstd begins with a frame to skip
		return "zstd"
	case starts("PK\x03\x04"), starts("PK\x05\x06"), starts("PK\x07\x08"):
		return "zip"
	}
	return ""
}

// Stream unpacks every member of a gzip or zstd stream. Closing it leaves packed open.
func Stream(kind string, packed io.Reader) (io.ReadCloser, error) {
	in := &meteredReader{from: packed, kind: kind}
	switch kind {
	case "gzip":
		r, err := gzip.NewReader(in)
		if err != nil {
			return nil, in.blame(err)
		}
		return in.guard(r), nil
	case "zstd":
		r, err := zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(largestWindow))
		if err != nil {
			return nil, err
		}
		return in.guard(r.IOReadCloser()), nil
	}
	return nil, fmt.Errorf("unpack %q: only gzip and zstd are streams", kind)
}

// blame returns the source's own error if it had one, and otherwise explains the decoder's.
func (m *meter) blame(err error) error {
	switch {
	case m.failure != nil:
		return m.failure
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return refuse("the %s file is cut short; send the whole file again", m.kind)
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return refuse("the zstd file needs a window of over %d MiB; compress it again without --long", largestWindow>>20)
	}
	return refuse("the %s file is damaged (%v); make it again and resend it", m.kind, err)
}
