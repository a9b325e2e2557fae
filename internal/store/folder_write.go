package store

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"sluice/internal/disk"
)

// write stages data, syncs it, moves it to its name and syncs that name's
// folder. A crash leaves the whole object, or only a temporary file.
func (f *folder) write(ctx context.Context, key string, data []byte, move func(from, to string) error) error {
	if err := checkKey(ctx, key); err != nil {
		return err
	}
	path := f.Location(key)
	err := f.writeOnce(path, data, move)
	if errors.Is(err, fs.ErrNotExist) {
		// A process that was starting cleared the temporary file, or someone
		// removed a folder that was known to exist.
		f.durable.Clear()
		err = f.writeOnce(path, data, move)
	}
	if err != nil && !errors.Is(err, ErrExists) {
		return unavailable(err)
	}
	return err
}

func (f *folder) writeOnce(path string, data []byte, move func(from, to string) error) error {
	dir, temp := filepath.Dir(path), filepath.Join(f.root, tempFolder, rand.Text())
	err := writeSynced(temp, data)
	if err == nil {
		err = f.ensureFolder(dir)
	}
	if err == nil {
		err = move(temp, path)
	}
	if err != nil {
		_ = os.Remove(temp)
		return err
	}
	return syncFolder(dir)
}

// ensureFolder syncs the parent even of a folder that exists, once: whoever
// made it may have died before doing so.
func (f *folder) ensureFolder(dir string) error {
	if _, known := f.durable.Load(dir); known || dir == f.root {
		return nil
	}
	parent := filepath.Dir(dir)
	if err := f.ensureFolder(parent); err != nil {
		return err
	}
	if err := makeDurably(dir); err != nil {
		return err
	}
	f.durable.Store(dir, nil)
	return nil
}

func renameIfAbsent(from, to string) error {
	err := os.Link(from, to)
	if errors.Is(err, fs.ErrExist) {
		return ErrExists
	}
	if err == nil {
		_ = os.Remove(from) // the object is in place; the next start clears a leftover
	}
	return err
}

func writeSynced(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	if _, err = file.Write(data); err == nil {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

func syncFolder(dir string) error {
	file, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(disk.SyncFolder(file), file.Close())
}

func makeDurably(dir string) error {
	if err := os.Mkdir(dir, 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncFolder(filepath.Dir(dir))
}

// makeAllDurably is os.MkdirAll, with each new folder synced into its parent.
func makeAllDurably(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := makeAllDurably(filepath.Dir(dir)); err != nil {
		return err
	}
	return makeDurably(dir)
}

// removeMatching removes the files of dir whose names end in suffix.
func removeMatching(dir, suffix string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.IsDir() || !strings.HasSuffix(entry.Name(), suffix) {
			continue
		}
		if err := os.Remove(filepath.Join(dir, entry.Name())); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
