// Package store keeps objects in a folder or an S3 bucket, behind one contract.
package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"
)

var (
	// ErrNotFound means that the store answered, and has no such key.
	ErrNotFound = errors.New("not found")
	// ErrExists means that Create found the key taken.
	ErrExists = errors.New("already exists")
	// ErrUnavailable wraps every failure that a later retry may fix, refused
	// credentials included. A write that fails with it may still take effect.
	ErrUnavailable = errors.New("store unavailable")
)

// Store is safe for concurrent use. Keys are relative, slash-separated paths,
// and no key may be a folder of another. A call whose context has ended returns
// that context's error and none of this package's.
type Store interface {
	// Put writes or replaces key atomically. The object is durable on return,
	// and data is the caller's again.
	Put(ctx context.Context, key string, data []byte) error
	// Create is Put, but fails with ErrExists if key is taken. It settles an
	// unclear answer by reading key back and comparing, so rivals must write
	// different bytes: put a nonce in data.
	Create(ctx context.Context, key string, data []byte) error
	// Get returns the current bytes of key, never a cached copy.
	Get(ctx context.Context, key string) ([]byte, error)
	// Open gives random access to an object that never changes. It stays
	// readable until closed, even if it is deleted.
	Open(ctx context.Context, key string) (Object, error)
	// List returns every key below prefix, in full and sorted. The prefix ends
	// in "/", or is empty for the whole store.
	List(ctx context.Context, prefix string) ([]string, error)
	// Delete removes key, if it is there. A power cut may undo it.
	Delete(ctx context.Context, key string) error
	// Location is the absolute path or s3:// URL at which other programs find key.
	Location(key string) string
}

// Cache is a Store that keeps local copies of the objects that were opened.
type Cache interface {
	// Uncache removes the copies that stale picks, given when each was last opened.
	Uncache(stale func(key string, used time.Time) bool)
}

// Folders is a Store whose folders outlive their objects.
type Folders interface {
	// RemoveEmpty removes the empty folders at and below a prefix that is no longer written to.
	RemoveEmpty(prefix string)
}

// Object is an open object. Concurrent reads are safe.
type Object interface {
	io.ReaderAt
	io.Closer
	Size() int64
}

// fileObject is an Object on local disk.
type fileObject struct {
	file *os.File
	size int64
}

func (o fileObject) Size() int64  { return o.size }
func (o fileObject) Close() error { return o.file.Close() }

func (o fileObject) ReadAt(p []byte, off int64) (int, error) {
	n, err := o.file.ReadAt(p, off)
	if err != nil && off >= 0 && !errors.Is(err, io.EOF) && !errors.Is(err, fs.ErrClosed) {
		err = unavailable(err)
	}
	return n, err
}

var (
	errBadKey    = errors.New(`invalid key: use a relative path with no empty, "." or ".." part`)
	errBadPrefix = errors.New(`invalid prefix: end it in "/"`)
)

// checkKey is the first step of every call, so that both stores refuse alike.
func checkKey(ctx context.Context, key string) error {
	top, _, _ := strings.Cut(key, "/")
	if !fs.ValidPath(key) || key == "." || top == tempFolder || strings.ContainsAny(key, "\\\x00") {
		return errBadKey
	}
	return ctx.Err()
}

func checkPrefix(ctx context.Context, prefix string) error {
	if prefix == "" {
		return ctx.Err()
	}
	key, ok := strings.CutSuffix(prefix, "/")
	if !ok {
		return errBadPrefix
	}
	return checkKey(ctx, key)
}

func unavailable(err error) error {
	return fmt.Errorf("%w: %w", ErrUnavailable, err)
}

// opError formats lazily, because ErrNotFound is polled for and rarely printed.
type opError struct {
	op, key string
	err     error
}

func (e *opError) Error() string { return e.op + " " + e.key + ": " + e.err.Error() }
func (e *opError) Unwrap() error { return e.err }

// describe adds the operation and its key to err, which may be nil.
func describe(op, key string, err error) error {
	if err == nil {
		return nil
	}
	return &opError{op, key, err}
}

// DeleteAll deletes every key below a prefix.
func DeleteAll(ctx context.Context, s Store, prefix string) error {
	keys, err := s.List(ctx, prefix)
	for _, key := range keys {
		err = errors.Join(err, s.Delete(ctx, key))
	}
	return err
}
