package ingest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
)

// spoolMemory is how much of an upload is kept in memory before a file is needed.
const spoolMemory = 1 << 20

// spool lets a stream be read again from its start, by keeping what has been read.
type spool struct {
	stream io.Reader
	folder string
	start  []byte
	rest   *os.File
	size   int64
	replay io.Reader
	ended  bool
}

func (s *spool) Read(p []byte) (int, error) {
	if s.replay != nil {
		n, err := s.replay.Read(p)
		if !errors.Is(err, io.EOF) {
			return n, err
		}
		s.replay = nil
	}
	if s.ended {
		return 0, io.EOF
	}
	n, err := s.stream.Read(p)
	if keepErr := s.keep(p[:n]); keepErr != nil {
		return 0, fmt.Errorf("keep the upload on local disk: %w", keepErr)
	}
	s.ended = err == io.EOF
	return n, err
}

func (s *spool) keep(data []byte) (err error) {
	if s.rest == nil && len(s.start)+len(data) <= spoolMemory {
		s.start = append(s.start, data...)
		return nil
	}
	if s.rest == nil {
		if s.rest, err = os.CreateTemp(s.folder, "upload-"); err != nil {
			return err
		}
	}
	n, err := s.rest.Write(data)
	s.size += int64(n)
	return err
}

// ReadAt reads what has been kept.
func (s *spool) ReadAt(p []byte, at int64) (n int, err error) {
	inMemory := int64(len(s.start))
	if at < 0 {
		return 0, errors.New("read before the start of the file")
	}
	if at < inMemory {
		n = copy(p, s.start[at:])
	}
	if n == len(p) {
		return n, nil
	}
	if s.rest == nil {
		return n, io.EOF
	}
	more, err := s.rest.ReadAt(p[n:], max(at-inMemory, 0))
	return n + more, err
}

// Seek goes to the start or, by reading the rest of the stream, to the end.
func (s *spool) Seek(_ int64, whence int) (_ int64, err error) {
	if s.replay = nil; whence == io.SeekEnd {
		for buffer := make([]byte, 256<<10); err == nil; {
			_, err = s.Read(buffer)
		}
		if err == io.EOF { //nolint:errorlint // one that only wraps it is a broken stream
			err = nil
		}
		return int64(len(s.start)) + s.size, err
	}
	s.replay = bytes.NewReader(s.start)
	if s.rest != nil {
		s.replay = io.MultiReader(s.replay, io.NewSectionReader(s.rest, 0, s.size))
	}
	return 0, nil
}

func (s *spool) close() {
	if s.rest != nil {
		_ = s.rest.Close()
		_ = os.Remove(s.rest.Name())
	}
}
