package ingest

import (
	"bytes"
	"context"
	"io"

	"sluice/internal/dataset"
	"sluice/internal/table"
)

// restageRequest reads a held request, with the headers that it came with, under the given rules.
func (d *Dataset) restageRequest(ctx context.Context, b *table.Batch, original io.Reader, r *rules) (*dataset.Staged, error) {
	if b.Held == nil {
		return nil, dataset.Refuse("it came by webhook, and only files can be read again")
	}
	body, err := io.ReadAll(original)
	if err != nil {
		return nil, err
	}
	shape := ShapeOf(r.Webhook)
	if shape.Format, shape.Headers = b.Held.Format, b.Held.Headers; shape.Format == BodyJSON {
		body = TrimMark(body)
	}
	return d.stageRequest(ctx, r, Request{Body: body, Shape: &shape})
}

// TrimMark removes a UTF-8 byte-order mark.
func TrimMark(body []byte) []byte { return bytes.TrimPrefix(body, []byte("\ufeff")) }

// FixOriginal replaces the bytes of a held batch, which stays held.
func (d *Dataset) FixOriginal(ctx context.Context, id int64, stream io.Reader) (*table.Batch, error) {
	defer d.Hold()()
	batches, err := d.batches(ctx, []int64{id}, table.Pending)
	if err != nil {
		return nil, err
	}
	content := &spool{stream: stream, folder: d.spool}
	defer content.close()
	size, err := content.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	if size == 0 {
		return nil, dataset.Refuse("the file is empty; to be rid of batch %d, delete it", id)
	}
	format := batches[0].Held.Format
	if batches[0].Source == dataset.FromWebhook {
		if format, err = d.fixedFormat(ctx, format, io.NewSectionReader(content, 0, size)); err != nil {
			return nil, err
		}
	}
	names, err := d.keep(ctx, io.NewSectionReader(content, 0, size))
	if err != nil {
		return nil, err
	}
	return d.ReplaceOriginal(ctx, id, names, format)
}

// fixedFormat checks what is to replace a request: JSON, or the format that it had.
func (d *Dataset) fixedFormat(ctx context.Context, was string, content *io.SectionReader) (string, error) {
	if content.Size() > MaxRecordBytes {
		return "", dataset.Refuse("a request has at most %d MiB; upload the file instead", MaxRecordBytes>>20)
	}
	body, err := io.ReadAll(content)
	if err != nil {
		return "", err
	}
	switch err = CheckJSON(TrimMark(body)); {
	case err == nil, was == BodyJSON, was == BodyForm && LooksLikeJSON(body):
		return BodyJSON, err
	case was == BodyCSV:
		return was, d.CheckCSV(ctx, body)
	}
	_, err = ParseForm(string(body))
	return was, err
}
