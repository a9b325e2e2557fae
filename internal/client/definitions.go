package client

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/url"

	"sluice/internal/wire"
)

// Apply sends a document of definitions, in YAML or JSON.
func (c *Client) Apply(ctx context.Context, document []byte, dryRun bool) (wire.Applied, error) {
	query := url.Values{}
	if dryRun {
		query.Set("dry_run", "true")
	}
	req := c.request(ctx, http.MethodPost, query, "apply")
	setDocument(req, document)
	return answer[wire.Applied](c, req)
}

func setDocument(req *http.Request, document []byte) {
	req.Header.Set("Content-Type", "application/yaml")
	setBody(req, bytes.NewReader(document), int64(len(document)))
}

// Definitions returns all definitions, as JSON that Apply takes.
func (c *Client) Definitions(ctx context.Context) (json.RawMessage, error) {
	return answer[json.RawMessage](c, c.request(ctx, http.MethodGet, nil, "definitions"))
}
