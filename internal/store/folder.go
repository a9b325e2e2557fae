package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"sluice/internal/disk"
)

// tempFolder holds files that are still being written. With all of them in one
// place, clearing up after a crash does not walk the store.
const tempFolder = ".tmp"

type folder struct {
	root    string
	durable sync.Map // folders whose own entries are known to be on disk
}

// OpenFolder opens the store in dir, creating it if need be. The file system
// must support hard links.
func OpenFolder(ctx context.Context, dir string) (Store, error) {
	root, err := filepath.Abs(dir)
	if err != nil {
		return nil, fmt.Errorf("open store %s: %w", dir, err)
	}
	f := &folder{root: root}
	if err := f.prepare(); err != nil {
		return nil, fmt.Errorf("open store %s: %w", root, unavailable(err))
	}
	if _, err := checkFormat(ctx, f); err != nil {
		return nil, fmt.Errorf("open store %s: %w", root, err)
	}
	return f, nil
}

func (f *folder) prepare() error {
	temp := f.Location(tempFolder)
	if err := makeAllDurably(temp); err != nil {
		return err
	}
	return removeMatching(temp, "")
}

func (f *folder) Location(key string) string {
	return filepath.Join(f.root, filepath.FromSlash(key))
}

func (f *folder) Put(ctx context.Context, key string, data []byte) error {
	return describe("put", key, f.write(ctx, key, data, func(temp, _ string) error {
		return disk.Replace(f.root, filepath.Join(tempFolder, filepath.Base(temp)), filepath.FromSlash(key))
	}))
}

func (f *folder) Create(ctx context.Context, key string, data []byte) error {
	return describe("create", key, f.write(ctx, key, data, renameIfAbsent))
}

func (f *folder) Get(ctx context.Context, key string) ([]byte, error) {
	if err := checkKey(ctx, key); err != nil {
		return nil, describe("get", key, err)
	}
	file, err := f.open(key)
	if err != nil {
		return nil, describe("get", key, err)
	}
	defer file.Close()
	data := make([]byte, file.Size())
	if _, err := io.ReadFull(io.NewSectionReader(file, 0, file.Size()), data); err != nil {
		return nil, describe("get", key, unavailable(err))
	}
	return data, nil
}

func (f *folder) Open(ctx context.Context, key string) (Object, error) {
	if err := checkKey(ctx, key); err != nil {
		return nil, describe("open", key, err)
	}
	file, err := f.open(key)
	return file, describe("open", key, err)
}

func (f *folder) open(key string) (Object, error) {
	file, err := disk.Open(f.Location(key))
	if err != nil {
		return nil, f.classify(err)
	}
	info, err := file.Stat()
	if err == nil && info.IsDir() {
		err = syscall.EISDIR
	}
	if err != nil {
		_ = file.Close()
		return nil, f.classify(err)
	}
	return fileObject{file, info.Size()}, nil
}

func (f *folder) List(ctx context.Context, prefix string) ([]string, error) {
	if err := checkPrefix(ctx, prefix); err != nil {
		return nil, describe("list", prefix, err)
	}
	keys, err := f.appendKeys(ctx, nil, prefix)
	if err != nil {
		return nil, describe("list", prefix, err)
	}
	slices.Sort(keys) // a walk gives "a/b" before "a.b"
	return keys, nil
}

func (f *folder) appendKeys(ctx context.Context, keys []string, prefix string) ([]string, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(f.Location(prefix))
	if err != nil {
		if err = f.classify(err); !errors.Is(err, ErrNotFound) {
			return nil, err
		}
	}
	for _, entry := range entries {
		switch key := prefix + entry.Name(); {
		case !entry.IsDir():
			keys = append(keys, key)
		case key != tempFolder:
			if keys, err = f.appendKeys(ctx, keys, key+"/"); err != nil {
				return nil, err
			}
		}
	}
	return keys, nil
}

// Delete leaves empty folders: removing one would race with a write into it.
func (f *folder) Delete(ctx context.Context, key string) error {
	if err := checkKey(ctx, key); err != nil {
		return describe("delete", key, err)
	}
	if err := syscall.Unlink(f.Location(key)); err != nil {
		if err = f.classify(err); !errors.Is(err, ErrNotFound) {
			return describe("delete", key, err)
		}
	}
	return nil
}

func (f *folder) RemoveEmpty(prefix string) {
	dir := f.Location(prefix)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() {
			f.RemoveEmpty(prefix + entry.Name() + "/")
		}
	}
	if syscall.Rmdir(dir) == nil {
		f.durable.Delete(dir)
	}
}

// classify tells a missing key from a missing store: an unmounted disk must not
// read as an empty one.
func (f *folder) classify(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.EISDIR) {
		if _, err = os.Stat(f.Location(tempFolder)); err == nil {
			return ErrNotFound
		}
	}
	return unavailable(err)
}
