package testserver

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"

	"sluice/internal/wire"
)

// Answer is a whole HTTP response.
type Answer struct {
	Status int
	Header http.Header
	Body   []byte
}

// Do makes any request, and takes no status for an error. A target that is a path is sent with the
// token, unless header has its own Authorization; a whole URL, such as a hook's, is sent without.
func (s *Server) Do(ctx context.Context, method, target string, header http.Header, body io.Reader) (Answer, error) {
	headers := http.Header{}
	if strings.HasPrefix(target, "/") {
		target = s.URL + target
		headers.Set("Authorization", "Bearer "+s.Token)
	}
	maps.Copy(headers, header)
	request, err := http.NewRequestWithContext(ctx, method, target, body)
	if err != nil {
		return Answer{}, err
	}
	request.Header = headers
	response, err := s.http.Do(request)
	if err != nil {
		return Answer{}, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return Answer{}, fmt.Errorf("read the answer to %s %s: %w", method, target, err)
	}
	return Answer{response.StatusCode, response.Header, text}, nil
}

// Post sends JSON or NDJSON to a webhook and returns the receipt. Any answer but 202 is an error.
func (s *Server) Post(ctx context.Context, hookURL string, body []byte) (receipt string, err error) {
	contentType := "application/x-ndjson"
	if json.Valid(body) {
		contentType = "application/json"
	}
	answer, err := s.Do(ctx, http.MethodPost, hookURL, http.Header{"Content-Type": {contentType}}, bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	if answer.Status != http.StatusAccepted {
		return "", answer.problem()
	}
	var accepted struct {
		Receipt string `json:"receipt"`
	}
	if json.Unmarshal(answer.Body, &accepted) != nil || accepted.Receipt == "" {
		return "", fmt.Errorf("no receipt in the answer %q", answer.Body)
	}
	return accepted.Receipt, nil
}

func (a Answer) problem() *wire.Problem {
	var p wire.Problem
	if json.Unmarshal(a.Body, &p) != nil || p.Detail == "" {
		p.Detail = fmt.Sprintf("answered %d: %s", a.Status, a.Body)
	}
	p.Status = a.Status
	return &p
}
