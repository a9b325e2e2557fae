package webhook

import (
	"bytes"
	"context"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"

	"sluice/ingest"
	"sluice/internal/dataset"
)

// content is a body that has been checked.
type content struct {
	format string
	body   []byte
	form   ingest.Form
}

func (c content) valueAt(path string) []byte {
	switch c.format {
	case ingest.BodyJSON:
		return ingest.ValueAt(c.body, path)
	case ingest.BodyCSV:
		return csvColumn(c.body, path)
	}
	value, _ := c.form.Get(path)
	return []byte(value)
}

// recognize takes JSON for what it is, whatever the request calls it. All else goes by Content-Type.
func (h *Hook) recognize(ctx context.Context, header http.Header, body []byte) (content, error) {
	text := ingest.TrimMark(body)
	notJSON := ingest.CheckJSON(text)
	if notJSON == nil {
		return content{body: text}, nil
	}
	switch kind, parameters, _ := mime.ParseMediaType(header.Get("Content-Type")); kind {
	case "text/csv", "application/csv", "text/tab-separated-values":
		return content{format: ingest.BodyCSV, body: body}, h.dataset.CheckCSV(ctx, body)
	case "multipart/form-data":
		encoded, err := urlencode(multipart.NewReader(bytes.NewReader(body), parameters["boundary"]))
		if err != nil {
			return content{}, err
		}
		return formContent(encoded)
	case "application/x-www-form-urlencoded":
		// That is also what curl calls any body.
		if text = bytes.TrimSpace(text); len(text) == 0 || ingest.LooksLikeJSON(text) {
			break
		}
		if line, _, _ := bytes.Cut(text, []byte("\n")); !bytes.Contains(line, []byte("=")) {
			return content{}, dataset.Refuse("the body is neither JSON nor a form of name=value; if it is CSV, send Content-Type: text/csv")
		}
		return formContent(text)
	}
	return content{}, notJSON
}

// formContent gives the JSON inside a form that has nothing but a payload, as GitHub and Slack send.
func formContent(encoded []byte) (content, error) {
	form, err := ingest.ParseForm(string(encoded))
	if payload, _ := form.Get("payload"); len(form) == 1 && len(form[0].Values) == 1 && ingest.LooksLikeJSON([]byte(payload)) {
		body := []byte(payload)
		return content{body: body}, ingest.CheckJSON(body)
	}
	return content{ingest.BodyForm, encoded, form}, err
}

func urlencode(parts *multipart.Reader) (encoded []byte, _ error) {
	for range ingest.MaxFormValues + 1 { // with so many, ParseForm refuses them
		part, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // one that only wraps it is a form cut short
			break
		}
		var value []byte
		if err == nil {
			value, err = io.ReadAll(part)
		}
		if err == nil && part.FormName() == "" {
			err = errors.New("a part has no name")
		}
		if err != nil {
			return nil, dataset.Refuse("the multipart form is malformed: %.200v", err)
		}
		if part.FileName() != "" {
			return nil, &Rejection{http.StatusUnsupportedMediaType, "the form has a file; send that as the body itself, or upload it"}
		}
		if encoded != nil {
			encoded = append(encoded, '&')
		}
		encoded = append(encoded, url.QueryEscape(part.FormName())+"="+url.QueryEscape(string(value))...)
	}
	return encoded, nil
}
