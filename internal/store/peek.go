package store

import (
	"context"
	"errors"
	"io"

	"github.com/minio/minio-go/v7"
)

// Peek is Open for a few reads of an object whose size is known. Unless there is a local copy, it
// fetches only the bytes that are read, so the object must stay and ctx last until it is closed.
func Peek(ctx context.Context, s Store, key string, size int64) (Object, error) {
	if remote, ok := unwatched(s).(*s3); ok && !remote.cache.has(key) {
		return ranged{ctx, remote, key, size}, describe("open", key, checkKey(ctx, key))
	}
	return s.Open(ctx, key)
}

func (c *cache) has(key string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entries[key]
	return e != nil && e.place != nil
}

// ranged makes a request for each read.
type ranged struct {
	ctx   context.Context
	store *s3
	key   string
	size  int64
}

func (r ranged) Size() int64  { return r.size }
func (r ranged) Close() error { return nil }

func (r ranged) ReadAt(p []byte, off int64) (n int, err error) {
	var opts minio.GetObjectOptions
	if err := opts.SetRange(off, off+int64(len(p))-1); err != nil {
		return 0, describe("read", r.key, err)
	}
	short := false
	err = r.store.retry(r.ctx, func(ctx context.Context, progress func()) error {
		body, info, _, err := r.store.client.GetObject(ctx, r.store.bucket, r.store.prefix+r.key, opts)
		if short = errorCode(err) == minio.InvalidRange; short {
			return nil
		} else if errorCode(err) == minio.NoSuchKey {
			return ErrNotFound
		} else if err != nil {
			return err
		}
		defer body.Close()
		n, err = io.ReadFull(watchedReader{body, progress}, p)
		if short = errors.Is(err, io.ErrUnexpectedEOF) && int64(n) == info.Size; short {
			return nil
		}
		return err
	})
	if short {
		return n, io.EOF
	}
	return n, describe("read", r.key, err)
}
