package unpack

import (
	"errors"
	"io"

	"github.com/dustin/go-humanize"
)

const (
	freeOutput    = 64 << 20
	largestRatio  = 200
	largestOutput = 64 << 30
)

func checkExpansion(kind string, in, out uint64) error {
	switch {
	case out > largestOutput:
		return refuse("the %s file expands to over %s; split it into smaller files", kind, humanize.IBytes(largestOutput))
	case out > freeOutput && out > largestRatio*min(in, largestOutput):
		return refuse("the %s file expands to over %d times its size (%s from %s); if that is right, send the data uncompressed",
			kind, largestRatio, humanize.IBytes(out), humanize.IBytes(in))
	}
	return nil
}

// meter counts the packed bytes read, and keeps the source's error, which a decoder may disguise.
type meter struct {
	kind     string
	consumed uint64
	failure  error
}

func (m *meter) note(n int, err error) (int, error) {
	m.consumed += uint64(n)
	if err != nil && err != io.EOF { //nolint:errorlint // an error that wraps EOF is a failure
		m.failure = err
	}
	return n, err
}

type meteredReader struct {
	meter
	from io.Reader
}

func (m *meteredReader) Read(p []byte) (int, error) { return m.note(m.from.Read(p)) }

// guard applies the rule on expansion to a decoder of the metered bytes.
func (m *meter) guard(decoder io.ReadCloser) io.ReadCloser {
	return &guarded{ReadCloser: decoder, in: m}
}

type guarded struct {
	io.ReadCloser
	in       *meter
	produced uint64
	err      error
}

func (g *guarded) Read(p []byte) (int, error) {
	if g.err != nil {
		return 0, g.err
	}
	n, err := g.ReadCloser.Read(p)
	g.produced += uint64(n)
	if err != nil && (g.in.failure != nil || !errors.Is(err, io.EOF)) {
		g.err = g.in.blame(err)
	} else if g.err = checkExpansion(g.in.kind, g.in.consumed, g.produced); g.err == nil {
		g.err = err
	}
	return n, g.err
}
