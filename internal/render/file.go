package render

import (
	"context"
	"io"

	"sluice/ingest/xlsx"
	"sluice/internal/column"
	"sluice/internal/parquet"
	"sluice/internal/worker"
)

// ContentTypes has the formats that File writes.
var ContentTypes = map[string]string{
	"ndjson":  "application/x-ndjson",
	"csv":     "text/csv; charset=utf-8",
	"parquet": "application/vnd.apache.parquet",
	"xlsx":    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}

// File writes rows as one file. A workbook's tab gets the name; rows that do not fit one give an *xlsx.Error.
func File(ctx context.Context, to io.Writer, rows Rows, format, name string) error {
	out := &Printer{To: to, Format: Text{Row: JSONRow(rows.Columns()), After: "\n"}}
	switch format {
	case "parquet":
		return writeParquet(ctx, to, rows)
	case "xlsx":
		return writeWorkbook(ctx, to, rows, name)
	case "csv":
		out.Format = CSV(rows.Columns())
	}
	_, err := rows.Each(ctx, out.Write)
	return out.Finish(nil, err)
}

func writeParquet(ctx context.Context, to io.Writer, rows Rows) error {
	const groupRows, groupBytes = 128 << 10, 16 << 20
	file := parquet.NewWriter(to, rows.Columns())
	queue := worker.NewOrdered(file.Write)
	defer queue.Abandon()
	var group column.Frame
	flush := func() error {
		full := group
		group = column.Frame{}
		return queue.Submit(func() (parquet.Group, error) { return parquet.EncodeGroup(full.Len, full.Columns), nil })
	}
	_, err := rows.Each(ctx, func(f column.Frame) error {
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

// writeWorkbook reads the rows twice: once the answer has begun, it cannot say why they do not fit.
func writeWorkbook(ctx context.Context, to io.Writer, rows Rows, tab string) error {
	fit := xlsx.Fit{Columns: rows.Columns()}
	err := fit.Add(column.Frame{})
	if err == nil {
		_, err = rows.Each(ctx, fit.Add)
	}
	if err != nil {
		return err
	}
	book := xlsx.NewWriter(to, tab, rows.Columns())
	if _, err := rows.Each(ctx, book.Write); err != nil {
		return err
	}
	return book.Close()
}
