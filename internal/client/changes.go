package client

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"sluice/internal/wire"
)

// ReadChanges gives read the changes after one version, up to and including another, as NDJSON.
func (c *Client) ReadChanges(ctx context.Context, table string, from, to int64, read func(io.Reader) error) error {
	query := url.Values{"from": {strconv.FormatInt(from, 10)}, "to": {strconv.FormatInt(to, 10)}}
	return c.stream(c.request(ctx, http.MethodGet, query, "tables", table, "changes"), read)
}

// NATS returns the address and the token with which subscribers read events.
func (c *Client) NATS(ctx context.Context) (wire.NATS, error) {
	return answer[wire.NATS](c, c.request(ctx, http.MethodGet, nil, "nats"))
}
