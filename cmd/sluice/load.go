package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"sluice/internal/wire"
)

func newLoadCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "load DATASET FILE...",
		Short: "Upload files to a dataset, each as one batch",
		Long: "Upload CSV, JSON or NDJSON files in order; - reads standard input.\n" +
			"The first file that is refused stops the command. Those before it stay.",
		Example: "  sluice load orders orders.csv\n  zcat orders.csv.gz | sluice load orders - --name orders.csv",
		Args:    argumentCount(2, math.MaxInt),
	}
	name := cmd.Flags().String("name", "", "the batch's name, if not the file's; its extension tells the format")
	return clientCommand(cmd, func(ctx context.Context, r remote, args []string) error {
		if err := checkFiles(args[1:], *name); err != nil {
			return err
		}
		return r.load(ctx, args[0], args[1:], *name)
	})
}

// checkFiles finds a mistyped name before the first file lands.
func checkFiles(files []string, name string) error {
	if name != "" && len(files) > 1 && !slices.Contains(files, "-") {
		return errors.New("--name names one batch; load one file with it")
	}
	for i, file := range files {
		if file == "-" {
			if slices.Contains(files[:i], "-") {
				return errors.New("standard input can be read only once; give - once")
			}
			continue
		}
		info, err := os.Stat(file)
		if err != nil {
			return fmt.Errorf("%s: %w", file, errors.Unwrap(err))
		}
		if info.IsDir() {
			return fmt.Errorf("%s is a folder; name its files, as in %s", file, filepath.Join(file, "*.csv"))
		}
	}
	return nil
}

// batchName gives --name to standard input, or to the only file.
func batchName(file, name string, only bool) string {
	switch {
	case file == "-":
		return cmp.Or(name, "stdin")
	case only && name != "":
		return name
	}
	return filepath.Base(file)
}

func (r remote) load(ctx context.Context, dataset string, files []string, name string) error {
	var landed []wire.Batch
	var failure error
	for _, file := range files {
		batch, err := r.upload(ctx, dataset, file, batchName(file, name, len(files) == 1))
		if err != nil {
			failure = blameFile(file, err)
			break
		}
		landed = append(landed, batch)
		if r.json {
			continue
		}
		if err := r.print(formatLoaded(dataset, batch)); err != nil {
			return err
		}
		r.warnOfBatches(batch)
	}
	if len(landed) == 0 {
		return failure
	}
	if r.json {
		failure = errors.Join(failure, r.printJSON(wire.Batches{Batches: landed}))
	}
	_, err := r.settle(ctx)
	return cmp.Or(failure, err)
}

func (r remote) upload(ctx context.Context, dataset, file, name string) (wire.Batch, error) {
	body := r.stdin
	if file != "-" {
		opened, err := os.Open(file)
		if err != nil {
			return wire.Batch{}, err
		}
		defer func() { _ = opened.Close() }()
		body = opened
	}
	size := unreadSize(body)
	// Counting hides the file from the HTTP client, which then cannot use sendfile.
	if terminalWidth(r.stderr) > 0 {
		counter := &countingReader{reader: body}
		body = counter
		stop := showProgress(r.stderr, func() string { return formatUpload(cell(name), counter.count.Load(), size) })
		defer stop()
	}
	return interruptible(ctx, func() (wire.Batch, error) { return r.api.Upload(ctx, dataset, name, body, size) })
}

// unreadSize is how much is left of a regular file, or -1 for anything else.
func unreadSize(body io.Reader) int64 {
	file, ok := body.(*os.File)
	if !ok {
		return -1
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return -1
	}
	offset, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return -1
	}
	return max(0, info.Size()-offset)
}

func formatLoaded(dataset string, batch wire.Batch) string {
	line := fmt.Sprintf("%s: %s in batch %d of %s", batch.Name, counted(batch.RowCount, "row"), batch.ID, dataset)
	if batch.State != "active" {
		line += " (" + batch.State + ")"
	}
	return escape(line) + "\n"
}
