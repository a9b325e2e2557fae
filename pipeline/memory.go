package pipeline

import (
	"slices"
	"sync"
)

// pool is the memory that all views' operators share. The caches of views that are not running
// are given up, least recently used first, when a running one needs the room.
type pool struct {
	budget int
	folder string // for what is spilled

	mu   sync.Mutex
	used int
	idle []*cache
}

// lease is what one tree of operators holds.
type lease struct {
	pool  *pool
	bytes int
}

func (p *pool) lease() *lease { return &lease{pool: p} }

// grow changes what is held, and reports whether the pool is still within its budget.
func (l *lease) grow(bytes int) bool {
	p := l.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	l.bytes, p.used = l.bytes+bytes, p.used+bytes
	for p.used > p.budget {
		at := slices.IndexFunc(p.idle, func(c *cache) bool { return c.memory.bytes > 0 })
		if at < 0 {
			return false
		}
		p.used -= p.idle[at].memory.bytes
		p.idle = slices.Delete(p.idle, at, at+1)
	}
	return true
}

func (l *lease) release() { l.grow(-l.bytes) }

// park keeps a view's cache until its next run, if there is room.
func (p *pool) park(c *cache) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, c)
}

// take returns the cache that a view parked, or nil.
func (p *pool) take(v *view) *cache {
	p.mu.Lock()
	defer p.mu.Unlock()
	at := slices.IndexFunc(p.idle, func(c *cache) bool { return c.view == v })
	if at < 0 {
		return nil
	}
	c := p.idle[at]
	p.idle = slices.Delete(p.idle, at, at+1)
	return c
}
