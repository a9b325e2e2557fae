package client

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"sluice/internal/wire"
)

// bigUpload is the size from which the server is asked whether it wants a file before it is sent.
const bigUpload = 1 << 20

// Upload lands body as one batch called name. A size of -1 is unknown.
// An *os.File of known size is sent by the kernel, without passing through this process.
func (c *Client) Upload(ctx context.Context, dataset, name string, body io.Reader, size int64) (wire.Batch, error) {
	req := c.request(ctx, http.MethodPost, url.Values{"name": {name}}, "datasets", dataset, "batches")
	setBody(req, body, size)
	if size < 0 || size >= bigUpload {
		req.Header.Set("Expect", "100-continue")
	}
	return answer[wire.Batch](c, req)
}

// Batches lists all of a dataset's batches, oldest first.
func (c *Client) Batches(ctx context.Context, dataset string) ([]wire.Batch, error) {
	var all []wire.Batch
	query := url.Values{"limit": {"1000"}}
	for {
		page, err := answer[wire.Batches](c, c.request(ctx, http.MethodGet, query, "datasets", dataset, "batches"))
		if err != nil {
			return nil, err
		}
		all = append(all, page.Batches...)
		if page.Next == nil {
			return all, nil
		}
		query.Set("cursor", *page.Next)
	}
}

// ChangeBatches applies an action (suspend, unsuspend or delete) and returns the batches that it changed.
func (c *Client) ChangeBatches(ctx context.Context, dataset, action string, ids []int64) ([]wire.Batch, error) {
	body, err := json.Marshal(wire.BatchIDs{IDs: ids})
	if err != nil {
		return nil, fmt.Errorf("encode batch ids: %w", err)
	}
	req := c.request(ctx, http.MethodPost, nil, "datasets", dataset, "batches", action)
	req.Header.Set("Content-Type", "application/json")
	setBody(req, bytes.NewReader(body), int64(len(body)))
	changed, err := answer[wire.Batches](c, req)
	return changed.Batches, err
}

// Refresh pulls a dataset's source now and returns the batches that it made.
func (c *Client) Refresh(ctx context.Context, dataset string) ([]wire.Batch, error) {
	made, err := answer[wire.Batches](c, c.request(ctx, http.MethodPost, nil, "datasets", dataset, "refresh"))
	return made.Batches, err
}
