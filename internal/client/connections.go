package client

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"

	"sluice/internal/wire"
)

// Refresh pulls a dataset's source, or with full all of it, and returns the new batches.
func (c *Client) Refresh(ctx context.Context, dataset string, full bool) ([]wire.Batch, error) {
	query := url.Values{"full": {strconv.FormatBool(full)}}
	made, err := answer[wire.Batches](c, c.request(ctx, http.MethodPost, query, "datasets", dataset, "refresh"))
	return made.Batches, err
}

// Connectors lists the types of connection.
func (c *Client) Connectors(ctx context.Context) ([]wire.Connector, error) {
	list, err := answer[wire.Connectors](c, c.request(ctx, http.MethodGet, nil, "connectors"))
	return list.Connectors, err
}

// TestConnection has the server reach a connection.
func (c *Client) TestConnection(ctx context.Context, name string) error {
	_, err := answer[json.RawMessage](c, c.request(ctx, http.MethodPost, nil, "connections", name, "test"))
	return err
}

// ListConnection returns what can be pulled through a connection.
func (c *Client) ListConnection(ctx context.Context, name string) ([]wire.Pullable, error) {
	list, err := answer[wire.Pullables](c, c.request(ctx, http.MethodGet, nil, "connections", name, "list"))
	return list.Items, err
}

// PreviewSource returns the first rows of a source, whose settings are YAML or JSON.
func (c *Client) PreviewSource(ctx context.Context, connection string, source []byte, limit int) (wire.SourcePreview, error) {
	req := c.request(ctx, http.MethodPost, url.Values{"limit": {strconv.Itoa(limit)}}, "connections", connection, "preview")
	setDocument(req, source)
	return answer[wire.SourcePreview](c, req)
}

// DeleteConnection removes a connection.
func (c *Client) DeleteConnection(ctx context.Context, name string) (wire.Applied, error) {
	return answer[wire.Applied](c, c.request(ctx, http.MethodDelete, nil, "connections", name))
}
