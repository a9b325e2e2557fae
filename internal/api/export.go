package api

import (
	"context"
	"io"
	"mime"
	"net/http"

	"sluice/ingest/xlsx"
	"sluice/internal/column"
	"sluice/internal/parquet"
	"sluice/internal/worker"
)

// download is an answer that is a file. It gets its headers with its first bytes, so that a failure
// before then is answered as any other.
type download struct {
	w                 http.ResponseWriter
	name, contentType string
	begun             bool
}

func (d *download) Write(data []byte) (int, error) {
	if !d.begun {
		d.begun = true
		d.w.Header().Set("Content-Type", d.contentType)
		d.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": d.name}))
	}
	return d.w.Write(data)
}

// sendExport answers with all the rows as one file.
func sendExport(ctx context.Context, w http.ResponseWriter, rows rowSource, table, format string) (err error) {
	out := &download{w: w, name: table + "." + format}
	switch format {
	case "parquet":
		out.contentType = "application/vnd.apache.parquet"
		err = exportParquet(ctx, out, rows)
	case "xlsx":
		out.contentType = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
		err = exportWorkbook(ctx, out, rows, table)
	default:
		return exportText(ctx, out, rows, format)
	}
	if err != nil && out.begun {
		return brokenAnswer{err}
	}
	return err
}

func exportText(ctx context.Context, to *download, rows rowSource, name string) error {
	format, err := newRowFormat(name, rows.columns)
	if err != nil {
		return err
	}
	to.contentType = format.contentType
	out := &rowWriter{w: to, format: format, opening: format.heading}
	_, err = rows.each(ctx, out.write)
	return out.finish(nil, err)
}

func exportParquet(ctx context.Context, to io.Writer, rows rowSource) error {
	const groupRows, groupBytes = 128 << 10, 16 << 20
	file := parquet.NewWriter(to, rows.columns)
	queue := worker.NewOrdered(file.Write)
	defer queue.Abandon()
	var group column.Frame
	flush := func() error {
		full := group
		group = column.Frame{}
		return queue.Submit(func() (parquet.Group, error) { return parquet.EncodeGroup(full.Len, full.Columns), nil })
	}
	_, err := rows.each(ctx, func(f column.Frame) error {
		if group.Append(f); group.Len < groupRows && group.Size() < groupBytes {
			return nil
		}
		return flush()
	})
	if err == nil && group.Len > 0 {
		err = flush()
	}
	if err == nil {
		err = queue.Finish()
	}
	if err != nil {
		return err
	}
	return file.Close()
}

// exportWorkbook reads the rows twice: once the answer has begun, it cannot say why they do not fit.
func exportWorkbook(ctx context.Context, to io.Writer, rows rowSource, tab string) error {
	fit := xlsx.Fit{Columns: rows.columns}
	err := fit.Add(column.Frame{})
	if err == nil {
		_, err = rows.each(ctx, fit.Add)
	}
	if is[*xlsx.Error](err) {
		return problem(http.StatusUnprocessableEntity, "%v", err)
	}
	if err != nil {
		return err
	}
	book := xlsx.NewWriter(to, tab, rows.columns)
	if _, err := rows.each(ctx, book.Write); err != nil {
		return err
	}
	return book.Close()
}
