package api

import (
	"io"
	"mime"
	"net/http"
	"time"
)

// stream is an answer that is written bit by bit. It gets its headers with its first bytes, so that
// a failure before then is answered as any other.
type stream struct {
	w                     http.ResponseWriter
	contentType, fileName string
	begun                 bool
}

// streamed answers with what write writes, as a download if it has a file name.
func streamed(w http.ResponseWriter, contentType, fileName string, write func(io.Writer) error) error {
	out := &stream{w: w, contentType: contentType, fileName: fileName}
	err := write(out)
	if err != nil && out.begun {
		return brokenAnswer{err}
	}
	return err
}

func (s *stream) Write(data []byte) (int, error) {
	if !s.begun {
		s.begun = true
		if s.w.Header().Set("Content-Type", s.contentType); s.fileName != "" {
			s.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": s.fileName}))
		}
	}
	return patientWriter{s.w}.Write(data)
}

// patientWriter gives up on a client that stops reading, since its answer takes memory and may hold erasing back.
type patientWriter struct{ w http.ResponseWriter }

func (p patientWriter) Write(data []byte) (int, error) {
	connection := http.NewResponseController(p.w)
	_ = connection.SetWriteDeadline(time.Now().Add(ReadTimeout))
	defer func() { _ = connection.SetWriteDeadline(time.Time{}) }()
	return p.w.Write(data)
}
