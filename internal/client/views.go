package client

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"sluice/internal/wire"
)

// Run brings a view up to date, or rebuilds it if full is set.
func (c *Client) Run(ctx context.Context, view string, full bool) (wire.Table, error) {
	query := url.Values{}
	if full {
		query.Set("full", "true")
	}
	return answer[wire.Table](c, c.request(ctx, http.MethodPost, query, "views", view, "run"))
}

// Explain says what each step of a view did in its latest run.
func (c *Client) Explain(ctx context.Context, view string) (wire.Explanation, error) {
	return answer[wire.Explanation](c, c.request(ctx, http.MethodGet, nil, "views", view, "explain"))
}

// Verify compares a view with its rebuild.
func (c *Client) Verify(ctx context.Context, view string) (wire.Verification, error) {
	return answer[wire.Verification](c, c.request(ctx, http.MethodPost, nil, "views", view, "verify"))
}

// PreviewOptions choose what a preview shows. The zero value leaves it all to the server.
type PreviewOptions struct {
	Document []byte // unsaved definitions
	Step     *int
	Limit    *int
}

// Preview runs a view's steps on a sample, and saves nothing.
func (c *Client) Preview(ctx context.Context, view string, options PreviewOptions) (wire.Preview, error) {
	query := url.Values{}
	setNumber(query, "step", options.Step)
	setNumber(query, "limit", options.Limit)
	req := c.request(ctx, http.MethodPost, query, "views", view, "preview")
	setDocument(req, options.Document)
	return answer[wire.Preview](c, req)
}

// CopyRepeatedKeys streams the keys that repeat in a join to w as CSV. A nil step leaves the choice to the server.
func (c *Client) CopyRepeatedKeys(ctx context.Context, w io.Writer, view string, step *int) error {
	query := url.Values{}
	setNumber(query, "step", step)
	return c.copy(w, c.request(ctx, http.MethodGet, query, "views", view, "repeated-keys"), "the repeated keys of "+view)
}

func setNumber(query url.Values, name string, n *int) {
	if n != nil {
		query.Set(name, strconv.Itoa(*n))
	}
}
