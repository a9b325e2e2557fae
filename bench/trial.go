package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"sluice/internal/testserver"
	"sluice/internal/wire"
)

// A trial is one benchmark at work, with a server and a folder of its own.
type trial struct {
	*lab
	sluice *testserver.Server
	flags  []string // of the server
	dir    string
	runs   int
	report *report
}

func (t *trial) path(name string) string { return filepath.Join(t.dir, name) }

// serve keeps the trial's folder and server for as long as work takes.
func (t *trial) serve(work func() error) (err error) {
	if err := os.Mkdir(t.dir, 0o750); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(t.dir)) }()
	options := testserver.Options{Dir: t.path("data"), Args: t.flags}
	if t.bucket != nil {
		t.bucket.point(&options)
	}
	if t.sluice, err = testserver.Start(t.binary, options); err != nil {
		return err
	}
	if err := work(); err != nil {
		t.sluice.Kill()
		return fmt.Errorf("%w\nsluice printed:\n%s", err, t.sluice.Output())
	}
	return t.sluice.Stop()
}

// beside gives work a second server, with the same flags and the same report.
func (t *trial) beside(work func(*trial) error) error {
	second := *t
	second.dir = t.path("second")
	return second.serve(func() error { return work(&second) })
}

// alternate runs the sides in turn, once to warm up and then runs times, and returns each side's
// results without the warm-up.
func alternate[T any](runs int, sides ...func() (T, error)) ([][]T, error) {
	results := make([][]T, len(sides))
	for run := range runs + 1 {
		for i, side := range sides {
			// The peers do not sync what they write. The next side's syncs must not wait for that.
			_ = exec.Command("sync").Run() // where there is such a program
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
	_, err = t.land(ctx, dataset, filepath.Base(path), file)
	return time.Since(start), err
}

// land uploads a file that must not be held.
func (t *trial) land(ctx context.Context, dataset, name string, body io.Reader) (wire.Batch, error) {
	batch, err := t.sluice.Upload(ctx, dataset, name, body)
	if err != nil {
		return batch, fmt.Errorf("upload to %s: %w", dataset, err)
	}
	if batch.State != "active" {
		return batch, fmt.Errorf("upload to %s: the batch is %s: %q", dataset, batch.State, batch.Warnings)
	}
	return batch, nil
}

// table describes a table that must have rows by now. Its files are local, so that DuckDB can read them.
func (t *trial) table(ctx context.Context, name string) (wire.Table, error) {
	table, err := t.sluice.Table(ctx, name)
	switch {
	case err != nil:
		return table, fmt.Errorf("describe %s: %w", name, err)
	case table.Error != "":
		return table, fmt.Errorf("%s failed: %s", name, table.Error)
	case len(table.Files) == 0:
		return table, fmt.Errorf("wrong result: %s is %s and has no files", name, table.Status)
	case t.bucket != nil:
		err = t.bucket.fetch(ctx, table.Files, t.path("fetched"))
	}
	return table, err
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
