package refresh

import (
	"context"
	"errors"

	"sluice/config"
	"sluice/connectors"
	"sluice/ingest"
	"sluice/internal/column"
	"sluice/internal/dataset"
)

var errEnough = errors.New("enough rows")

// Preview returns the first rows of a source, or of its first file, and keeps nothing.
func Preview(ctx context.Context, client connectors.Opened, source config.Source, spool string, limit int) (*dataset.Staged, column.Frame, error) {
	if reader, ok := client.Client.(connectors.FileReader); ok {
		return previewFile(ctx, reader, source, spool, limit)
	}
	var counts map[string]int
	staged, first, err := ingest.PreviewSource(ctx, spool, func(sink *ingest.Sink) error {
		left := limit
		counts = map[string]int{}
		err := client.Client.(connectors.RowReader).Read(ctx, connectors.Request{
			Limit: limit,
			Count: func(what string, n int) {
				if n > 0 {
					counts[what] += n
				}
			},
			Emit: func(rows connectors.Rows) error {
				if err := pour(sink, rows); err != nil {
					return err
				}
				if left -= max(rows.Len, len(rows.Documents)); left <= 0 {
					return errEnough
				}
				return nil
			},
		})
		if errors.Is(err, errEnough) {
			return nil
		}
		return err
	}, ingest.File{}, limit)
	if err == nil {
		staged.Warnings = append(staged.Warnings, counted(counts)...)
	}
	return staged, first, err
}

func previewFile(ctx context.Context, reader connectors.FileReader, source config.Source, spool string, limit int) (*dataset.Staged, column.Frame, error) {
	files, err := listFiles(ctx, reader, source)
	if err == nil && len(files) == 0 {
		err = errors.New("no file matches the path")
	}
	if err != nil {
		return nil, column.Frame{}, err
	}
	content, err := fetch(ctx, reader, files[0], spool)
	if err != nil {
		return nil, column.Frame{}, err
	}
	defer content.Close()
	return ingest.PreviewSource(ctx, spool, nil, ingest.File{Name: files[0].Name, Content: content.local}, limit)
}
