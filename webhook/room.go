package webhook

import (
	"context"
	"net/http"
	"sync"
	"time"
)

// These bound the memory that large bodies take together. A request may hold some of the first while
// it waits for the second, so they cannot be one.
var (
	roomAsSent   = newRoom(8*MaxBody, 3*time.Second)
	roomUnpacked = newRoom(4*MaxBody, 3*time.Second)
)

var errNoRoom = &Rejection{http.StatusServiceUnavailable, "too many large bodies are arriving; send it again later"}

// room is memory that bodies take bit by bit. Were all of it shared, half-read bodies could fill it
// and wait for each other. So enough for the largest is kept back, for one body at a time.
type room struct {
	patience time.Duration // how long a body may wait in all

	mu       sync.Mutex
	free     int // of the shared part
	finisher *share
	freed    chan struct{} // closed when a body leaves
}

func newRoom(size int, patience time.Duration) *room {
	return &room{patience: patience, free: size - MaxBody, freed: make(chan struct{})}
}

// share is what one body has of a room.
type share struct {
	room     *room
	taken    int
	patience time.Duration
}

func (r *room) enter() *share { return &share{room: r, patience: r.patience} }

func (s *share) growTo(ctx context.Context, size int) error {
	for {
		freed := s.try(size)
		if freed == nil {
			return nil
		}
		start := time.Now()
		select {
		case <-freed:
			s.patience -= time.Since(start)
		case <-time.After(s.patience):
			return errNoRoom
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// try returns nil if it took the room, and else what to wait for.
func (s *share) try(size int) <-chan struct{} {
	r := s.room
	r.mu.Lock()
	defer r.mu.Unlock()
	switch more := size - s.taken; {
	case r.finisher == s:
	case more <= r.free:
		r.free, s.taken = r.free-more, size
	case r.finisher == nil:
		r.finisher = s
	default:
		return r.freed
	}
	return nil
}

func (s *share) leave() {
	r := s.room
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.free += s.taken; r.finisher == s {
		r.finisher = nil
	}
	close(r.freed)
	r.freed = make(chan struct{})
}
