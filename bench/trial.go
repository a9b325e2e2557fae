package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"sluice/internal/testserver"
	"sluice/internal/wire"
)

// A trial is one benchmark at work, with a server and a folder of its own.
type trial struct {
	*lab
	sluice *testserver.Server
	dir    string
	runs   int
	report *report
}

func (t *trial) path(name string) string { return filepath.Join(t.dir, name) }

// alternate runs the sides in turn, once to warm up and then runs times, and returns each side's
// results without the warm-up.
func alternate[T any](runs int, sides ...func() (T, error)) ([][]T, error) {
	results := make([][]T, len(sides))
	for run := range runs + 1 {
		for i, side := range sides {
			result, err := side()
			if err != nil {
				return nil, err
			}
			if run > 0 {
				results[i] = append(results[i], result)
			}
		}
	}
	return results, nil
}

// upload returns the time from the start of the request until the file has landed.
func (t *trial) upload(ctx context.Context, dataset, path string) (time.Duration, error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	start := time.Now()
	batch, err := t.sluice.Upload(ctx, dataset, filepath.Base(path), file)
	took := time.Since(start)
	if err != nil {
		return 0, fmt.Errorf("upload to %s: %w", dataset, err)
	}
	if batch.State != "active" {
		return 0, fmt.Errorf("upload to %s: the batch is %s: %q", dataset, batch.State, batch.Warnings)
	}
	return took, nil
}

// table describes a table that must have rows by now.
func (t *trial) table(ctx context.Context, name string) (wire.Table, error) {
	table, err := t.sluice.Table(ctx, name)
	switch {
	case err != nil:
		return table, fmt.Errorf("describe %s: %w", name, err)
	case table.Error != "":
		return table, fmt.Errorf("%s failed: %s", name, table.Error)
	case len(table.Files) == 0:
		return table, fmt.Errorf("wrong result: %s is %s and has no files", name, table.Status)
	}
	return table, nil
}

// judgeMemory reports the server's peak resident memory, where the system tells it.
func (t *trial) judgeMemory(bar int64) error {
	peak, err := t.sluice.PeakMemory()
	if errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	if err != nil {
		return err
	}
	t.report.judge("peak memory", showBytes(peak), fmt.Sprintf("%d MB", bar/megabyte), peak <= bar)
	return nil
}
