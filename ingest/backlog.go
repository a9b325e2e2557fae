package ingest

import (
	"sync"
	"time"

	"sluice/internal/bus"
)

// Answers slow down once this much has been accepted and not landed, and stop at fullBacklog.
const (
	easyBacklog = 64 << 20
	fullBacklog = 1 << 30
)

// backlog is the messages that this process put in an inbox and has not seen land.
type backlog struct {
	mu       sync.Mutex
	messages []backlogged
	bytes    int
}

type backlogged struct {
	bus.Position
	bytes int
}

func (b *backlog) size() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.bytes
}

// admit holds up the caller, the longer the further landing is behind.
func (b *backlog) admit() error {
	size := b.size()
	if size > fullBacklog {
		return bus.ErrFull
	}
	if size > easyBacklog {
		time.Sleep(time.Duration(size-easyBacklog) * time.Second / fullBacklog)
	}
	return nil
}

func (b *backlog) add(at bus.Position, bytes int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.messages, b.bytes = append(b.messages, backlogged{at, bytes}), b.bytes+bytes
}

// settle goes by the log's position, since another process may have done the landing.
func (b *backlog) settle(landed bus.Position) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for len(b.messages) > 0 && (b.messages[0].Stream != landed.Stream || b.messages[0].Seq <= landed.Seq) {
		b.messages, b.bytes = b.messages[1:], b.bytes-b.messages[0].bytes
	}
}
