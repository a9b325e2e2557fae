package client

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"sluice/internal/wire"
)

// Pending is the state of a held batch.
const Pending = "pending"

// bigUpload is the size from which the server is asked whether it wants a file before it is sent.
const bigUpload = 1 << 20

// File is something to upload. An *os.File of known size is sent by the kernel, without passing through this process.
type File struct {
	Name  string
	Sheet string // optional: which of a workbook's to read
	Body  io.Reader
	Size  int64 // -1 is unknown
}

// Upload lands a file as one batch, which may be held.
func (c *Client) Upload(ctx context.Context, dataset string, file File) (wire.Batch, error) {
	return answer[wire.Batch](c, c.upload(ctx, dataset, file, url.Values{}))
}

// PreviewFile says how a file would be read, and changes nothing.
func (c *Client) PreviewFile(ctx context.Context, dataset string, file File) (wire.FilePreview, error) {
	return answer[wire.FilePreview](c, c.upload(ctx, dataset, file, url.Values{"preview": {"true"}}))
}

func (c *Client) upload(ctx context.Context, dataset string, file File, query url.Values) *http.Request {
	query.Set("name", file.Name)
	if file.Sheet != "" {
		query.Set("sheet", file.Sheet)
	}
	req := c.request(ctx, http.MethodPost, query, "datasets", dataset, "batches")
	setBody(req, file.Body, file.Size)
	if file.Size < 0 || file.Size >= bigUpload {
		req.Header.Set("Expect", "100-continue")
	}
	return req
}

// Batches lists all of a dataset's batches, oldest first.
func (c *Client) Batches(ctx context.Context, dataset string) ([]wire.Batch, error) {
	all, err := c.ListBatches(ctx, dataset, BatchOptions{})
	return all.Batches, err
}

// HeldBatches lists a dataset's pending batches, oldest first.
func (c *Client) HeldBatches(ctx context.Context, dataset string) ([]wire.Batch, error) {
	held, err := c.ListBatches(ctx, dataset, BatchOptions{State: Pending})
	// An older server ignores the filter.
	return slices.DeleteFunc(held.Batches, func(b wire.Batch) bool { return b.State != Pending }), err
}

// BatchOptions choose what is listed. The zero value lists all batches.
type BatchOptions struct {
	State string
	After int64 // a batch's id
	Limit int   // 0 for all
}

// ListBatches lists some of a dataset's batches, oldest first. Next is set if the limit left some out.
func (c *Client) ListBatches(ctx context.Context, dataset string, options BatchOptions) (wire.Batches, error) {
	all, query := wire.Batches{Batches: []wire.Batch{}}, url.Values{}
	if options.State != "" {
		query.Set("state", options.State)
	}
	if options.After > 0 {
		query.Set("cursor", strconv.FormatInt(options.After, 10))
	}
	for {
		query.Set("limit", pageSize(listPage, options.Limit, len(all.Batches)))
		page, err := answer[wire.Batches](c, c.request(ctx, http.MethodGet, query, "datasets", dataset, "batches"))
		if err != nil {
			return wire.Batches{}, err
		}
		all = wire.Batches{Batches: append(all.Batches, page.Batches...), Next: page.Next}
		if page.Next == nil || options.Limit > 0 && len(all.Batches) >= options.Limit {
			return all, nil
		}
		query.Set("cursor", *page.Next)
	}
}

// ChangeBatches applies an action (suspend, unsuspend, delete or reread) and returns the batches that it changed.
func (c *Client) ChangeBatches(ctx context.Context, dataset, action string, ids []int64) ([]wire.Batch, error) {
	req := c.request(ctx, http.MethodPost, nil, "datasets", dataset, "batches", action)
	changed, err := exchange[wire.Batches](c, req, wire.BatchIDs{IDs: ids})
	return changed.Batches, err
}

// Release lands held batches and returns them.
func (c *Client) Release(ctx context.Context, dataset string, release wire.Release) ([]wire.Batch, error) {
	req := c.request(ctx, http.MethodPost, nil, "datasets", dataset, "batches", "release")
	released, err := exchange[wire.Batches](c, req, release)
	return released.Batches, err
}

// CopyOriginal streams the file that a batch was read from to w.
func (c *Client) CopyOriginal(ctx context.Context, w io.Writer, dataset string, id int64) error {
	batch := strconv.FormatInt(id, 10)
	return c.copy(w, c.request(ctx, http.MethodGet, nil, "datasets", dataset, "batches", batch, "original"), "the bytes of batch "+batch)
}
