package store

import (
	"container/list"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"
)

const (
	cacheSuffix = ".cached"
	diskBlock   = 4096 // the least that a file costs
)

// cache keeps whole objects on local disk, and evicts the least recently opened.
// Eviction only unlinks, so readers keep the files that they have open.
type cache struct {
	dir   string
	limit int64

	mu      sync.Mutex
	entries map[string]*cacheEntry
	recent  list.List // complete entries, most recently opened first
	used    int64
}

type cacheEntry struct {
	key, path string
	cancel    context.CancelFunc // stops the download
	ready     chan struct{}      // closed once size and err are set
	size      int64
	err       error

	// Guarded by cache.mu.
	place   *list.Element // nil unless complete and still cached
	waiters int           // callers that have yet to open path
	dropped bool
	used    time.Time
}

// A fetch writes a whole object into a file.
type fetch func(context.Context, *os.File) error

// newCache starts empty: what an earlier process left may be torn or stale.
func newCache(dir string, limit int64) (*cache, error) {
	if dir == "" {
		return nil, errors.New("an s3 store needs a cache folder")
	}
	err := os.MkdirAll(dir, 0o700)
	if err == nil {
		err = removeMatching(dir, cacheSuffix)
	}
	if err != nil {
		return nil, fmt.Errorf("empty cache: %w", unavailable(err))
	}
	return &cache{dir: dir, limit: limit, entries: map[string]*cacheEntry{}}, nil
}

// open returns the local copy of key. Concurrent callers share one fetch, which
// lasts while any of them waits.
func (c *cache) open(ctx context.Context, key string, from fetch) (Object, error) {
	object, err := c.openOnce(ctx, key, from)
	if errors.Is(err, os.ErrNotExist) { // someone cleared the folder
		return c.openOnce(ctx, key, from)
	}
	return object, err
}

func (c *cache) openOnce(ctx context.Context, key string, from fetch) (Object, error) {
	e := c.join(ctx, key, from)
	defer c.leave(e)
	select {
	case <-e.ready:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if e.err != nil {
		return nil, e.err
	}
	file, err := os.Open(e.path)
	if err != nil {
		c.drop(key)
		return nil, unavailable(err)
	}
	return fileObject{file, e.size}, nil
}

// add caches data as key. If that fails, the next open downloads it.
func (c *cache) add(key string, data []byte) {
	c.drop(key)
	if int64(len(data)) > c.limit {
		return
	}
	e := c.newEntry(key, func() {})
	e.size, e.err = c.write(context.Background(), e.path, func(_ context.Context, file *os.File) error {
		if _, err := file.Write(data); err != nil {
			return unavailable(err)
		}
		return nil
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries[key] == nil {
		c.entries[key] = e
	} else {
		e.dropped = true // a reader has begun to download it
	}
	c.finish(e)
}

func (c *cache) drop(key string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e := c.entries[key]; e != nil {
		c.remove(e)
	}
}

func (c *cache) dropWhere(stale func(key string, used time.Time) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for key, e := range c.entries {
		if e.place != nil && stale(key, e.used) {
			c.remove(e)
		}
	}
}

func (c *cache) newEntry(key string, cancel context.CancelFunc) *cacheEntry {
	path := filepath.Join(c.dir, rand.Text()+cacheSuffix)
	return &cacheEntry{key: key, path: path, cancel: cancel, ready: make(chan struct{}), used: time.Now()}
}

func (c *cache) join(ctx context.Context, key string, from fetch) *cacheEntry {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entries[key]
	if e == nil {
		ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
		e = c.newEntry(key, cancel)
		c.entries[key] = e
		go func() {
			defer cancel()
			e.size, e.err = c.write(ctx, e.path, from)
			c.mu.Lock()
			defer c.mu.Unlock()
			c.finish(e)
		}()
	} else if e.place != nil {
		c.recent.MoveToFront(e.place)
	}
	e.waiters, e.used = e.waiters+1, time.Now()
	return e
}

func (c *cache) leave(e *cacheEntry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e.waiters--; e.waiters == 0 && e.place == nil {
		e.cancel()
		c.remove(e)
	}
}

func (c *cache) write(ctx context.Context, path string, from fetch) (int64, error) {
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return 0, unavailable(err)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return 0, unavailable(err)
	}
	if err := from(ctx, file); err != nil {
		_ = file.Close()
		return 0, err
	}
	info, err := file.Stat()
	if err = errors.Join(err, file.Close()); err != nil {
		return 0, unavailable(err)
	}
	return info.Size(), nil
}

// finish admits a written entry and makes room for it. The caller holds mu.
func (c *cache) finish(e *cacheEntry) {
	close(e.ready)
	if e.err != nil || e.dropped || e.size > c.limit {
		c.remove(e)
		return
	}
	e.place = c.recent.PushFront(e)
	c.used += max(e.size, diskBlock)
	for c.used > c.limit && c.recent.Len() > 0 {
		c.remove(c.recent.Back().Value.(*cacheEntry))
	}
}

// remove forgets e. Its file goes now, or when the last waiter leaves and calls
// remove again. The caller holds mu.
func (c *cache) remove(e *cacheEntry) {
	if !e.dropped {
		e.dropped = true
		delete(c.entries, e.key)
	}
	if e.place != nil {
		c.recent.Remove(e.place)
		c.used -= max(e.size, diskBlock)
		e.place = nil
	}
	if e.waiters == 0 {
		_ = os.Remove(e.path) // the next start clears a leftover
	}
}
