package api

import (
	"cmp"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"sluice/internal/render"
	"sluice/internal/service"
	"sluice/internal/table"
	"sluice/internal/wire"
	"sluice/webhook"
)

const (
	maxUpload       = 64 << 30
	maxNameBytes    = 1024
	filePreviewRows = 20
	// Each large upload takes every core and tens of megabytes, so only a few are read at once.
	largeUploads = 4
	largeUpload  = 1 << 20
)

func (a *API) upload(w http.ResponseWriter, r *http.Request, d *service.Dataset) error {
	name := cmp.Or(r.URL.Query().Get("name"), "upload")
	switch encoding := r.Header.Get("Content-Encoding"); {
	case len(name) > maxNameBytes || !utf8.ValidString(name):
		return problem(http.StatusBadRequest, "name must be text of at most %d bytes", maxNameBytes)
	case strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/"):
		return problem(http.StatusUnsupportedMediaType, "send the file itself as the body, not a form; with curl, use --data-binary @FILE")
	case !slices.Contains([]string{"", "identity", "gzip", "zstd"}, encoding): // a packed file is known by its first bytes
		return webhook.ErrEncoded
	}
	body, err := limitedBody(w, r, maxUpload)
	if err != nil {
		return err
	}
	if r.ContentLength < 0 || r.ContentLength > largeUpload {
		select {
		case a.uploads <- struct{}{}:
			defer func() { <-a.uploads }()
		case <-r.Context().Done():
			return r.Context().Err()
		}
	}
	connection := http.NewResponseController(w)
	if err = take(w, r, d, name, &patientReader{body: body, connection: connection}); err != nil {
		// Many clients read no answer until they have sent everything.
		_ = connection.SetReadDeadline(time.Now().Add(2 * time.Second))
		_, _ = io.Copy(io.Discard, body)
		_ = connection.SetReadDeadline(time.Time{})
	}
	return err
}

// take lands a file, or only says what would become of it.
func take(w http.ResponseWriter, r *http.Request, d *service.Dataset, name string, file io.Reader) error {
	sheet := r.URL.Query().Get("sheet")
	preview, err := flag(r, "preview")
	if err != nil {
		return err
	}
	if !preview {
		batch, err := d.Upload(r.Context(), name, sheet, file, r.ContentLength)
		if err != nil {
			return err
		}
		return answer(w, http.StatusCreated, describeBatch(batch))
	}
	staged, rows, err := d.Preview(r.Context(), name, sheet, file, filePreviewRows)
	if err != nil {
		return err
	}
	out := wire.FilePreview{
		Read: staged.Reading, Columns: render.Columns(staged.Columns), Rows: jsonRows(staged.Columns, rows),
		RowCount: table.CountRows(staged.Files), Warnings: append([]string{}, staged.Warnings...),
	}
	if staged.Held != nil {
		out.Reason, out.Mapping = staged.Held.Reason, staged.Held.Suggested
	}
	return answer(w, http.StatusOK, out)
}

// patientReader moves the deadline on for as long as bytes keep coming.
type patientReader struct {
	body       io.Reader
	connection *http.ResponseController
	ended      bool
}

func (p *patientReader) Read(buffer []byte) (int, error) {
	if !p.ended {
		_ = p.connection.SetReadDeadline(time.Now().Add(ReadTimeout))
	}
	n, err := p.body.Read(buffer)
	p.ended = err != nil
	return n, err
}
