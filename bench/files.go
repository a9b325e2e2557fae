package main

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
)

// file returns the path of the generator's rows in dir, and writes them if they are not there.
// The name holds a checksum of the first rows, so that a changed generator gets a new file.
func (g generator) file(ctx context.Context, dir string, f format) (string, error) {
	path := filepath.Join(dir, fmt.Sprintf("%s-%d-%08x.%s", g.shape.name, g.rows, crc32.ChecksumIEEE(g.sample(f)), f))
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	partial, err := os.CreateTemp(dir, "partial-")
	if err != nil {
		return "", err
	}
	// Syncing now keeps the write-back out of the measurements.
	if err := errors.Join(g.writeRange(ctx, partial, f, 1, g.rows), partial.Sync(), partial.Close()); err != nil {
		return "", errors.Join(fmt.Errorf("generate %s: %w", path, err), os.Remove(partial.Name()))
	}
	return path, os.Rename(partial.Name(), path)
}

// writeRange writes a file of some of the rows, starting with the one whose id is from.
func (g generator) writeRange(ctx context.Context, w io.Writer, f format, from, rows int64) error {
	const chunkRows = 8192
	if _, err := w.Write(g.header(f)); err != nil {
		return err
	}
	chunks := make([][]byte, runtime.GOMAXPROCS(0))
	for next, end := from, from+rows; next < end && ctx.Err() == nil; {
		var wg sync.WaitGroup
		for i := range chunks {
			first, count := next, min(chunkRows, end-next)
			wg.Go(func() { chunks[i] = g.appendRows(chunks[i][:0], f, first, count) })
			next += count
		}
		wg.Wait()
		for _, chunk := range chunks {
			if _, err := w.Write(chunk); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

func totalSize(paths ...string) (int64, error) {
	var total int64
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return 0, err
		}
		total += info.Size()
	}
	return total, nil
}

// folderSize adds up the files in a folder that a server is changing.
func folderSize(dir string) (total int64, err error) {
	err = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var info fs.FileInfo
			if info, err = entry.Info(); err == nil {
				total += info.Size()
			}
		}
		if errors.Is(err, fs.ErrNotExist) && path != dir {
			return nil
		}
		return err
	})
	return total, err
}
