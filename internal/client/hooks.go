package client

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"sluice/internal/wire"
)

// RotateWebhook gives a dataset's webhook a new URL. The old one still works for keep.
func (c *Client) RotateWebhook(ctx context.Context, dataset string, keep time.Duration) (wire.Webhook, error) {
	query := url.Values{"keep": {keep.String()}}
	return answer[wire.Webhook](c, c.request(ctx, http.MethodPost, query, "datasets", dataset, "webhook", "rotate"))
}

// FixOriginal replaces the bytes of a held batch.
func (c *Client) FixOriginal(ctx context.Context, dataset string, id int64, content io.Reader) (wire.Batch, error) {
	req := c.request(ctx, http.MethodPut, nil, "datasets", dataset, "batches", strconv.FormatInt(id, 10), "original")
	setBody(req, content, -1)
	return answer[wire.Batch](c, req)
}
