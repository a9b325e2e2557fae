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

// Get decodes the JSON at a path into value. Any answer but 200 is an error.
func (s *Server) Get(ctx context.Context, path string, value any) error {
	body, err := s.get(ctx, path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(body, value); err != nil {
		return fmt.Errorf("read the answer to GET %s: %w", path, err)
	}
	return nil
}

// Metric reads one of the totals of /metrics. The name includes its labels, if it has any.
func (s *Server) Metric(ctx context.Context, name string) (float64, error) {
	body, err := s.get(ctx, s.URL+"/metrics")
	if err != nil {
		return 0, err
	}
	for line := range strings.Lines(string(body)) {
		if text, found := strings.CutPrefix(line, name+" "); found {
			var value float64
			if _, err := fmt.Sscan(text, &value); err != nil {
				return 0, fmt.Errorf("read the metric %s: %w", name, err)
			}
			return value, nil
		}
	}
	return 0, fmt.Errorf("/metrics has no %s", name)
}

func (s *Server) get(ctx context.Context, path string) ([]byte, error) {
	answer, err := s.Do(ctx, http.MethodGet, path, nil, nil)
	if err == nil && answer.Status != http.StatusOK {
		err = fmt.Errorf("GET %s: %w", path, answer.problem())
	}
	return answer.Body, err
}

func (a Answer) problem() *wire.Problem {
	var p wire.Problem
	if json.Unmarshal(a.Body, &p) != nil || p.Detail == "" {
		p.Detail = fmt.Sprintf("answered %d: %s", a.Status, a.Body)
	}
	p.Status = a.Status
	return &p
}
