package deliver

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"sluice/internal/table"
)

const (
	// claimTime is how long a process that has died keeps the others from delivering.
	claimTime = 10 * time.Second
	// saveProgress bounds what is delivered again after a crash.
	saveProgress = 250 * time.Millisecond
)

var (
	errClaimed = errors.New("another process is delivering")
	errMoved   = errors.New("the position was moved")
)

// Position is how far a destination has come.
type Position struct {
	// Version is the last that it has whole. With Snapshot it has none, and this is the one that it is
	// being given, if Pages is not 0.
	Version  int64 `json:"version"`
	Snapshot bool  `json:"snapshot,omitempty"`
	// Pages counts those of the snapshot, or of the next version, that it has.
	Pages int `json:"pages,omitempty"`
	// Round counts the times that the position was moved back.
	Round int `json:"round,omitempty"`
}

func (o *Order) behind(p Position, head *table.State) bool {
	return p.Snapshot && len(head.Columns) > 0 || !p.Snapshot && p.Version < o.latest(head)
}

// record is all that processes know of each other's work for a destination. Its JSON is part of the store's format.
type record struct {
	Position
	Nonce     string    `json:"nonce"`
	Owner     string    `json:"owner,omitempty"`
	Until     time.Time `json:"until,omitzero"`
	Delivered time.Time `json:"delivered,omitzero"`
	Error     string    `json:"error,omitempty"`
}

func (c *Courier) load(ctx context.Context) (record, []int64, error) {
	r, versions, err := c.journal.Load(ctx)
	if r.Nonce == "" {
		r.Position = c.Start
	}
	return r, versions, err
}

// update changes the record, unless change refuses.
func (c *Courier) update(ctx context.Context, change func(*record) error) (record, error) {
	for nonce := rand.Text(); ; {
		r, versions, err := c.load(ctx)
		if err != nil || r.Nonce == nonce {
			return r, err
		}
		if err := change(&r); err != nil {
			return r, err
		}
		r.Nonce = nonce
		if err := c.journal.Propose(ctx, r, versions); err != nil {
			return r, err
		}
	}
}

// Shift is a courier's work while it has the claim.
type Shift struct {
	*Courier
	mu sync.Mutex
	record
	savedAt time.Time
	// letGo ends the lease on the version that is being sent.
	letGo func()
}

// claim returns nil if there is nothing to deliver. A claim that is still good is not written again,
// so a change is sent before anything waits for the disk.
func (c *Courier) claim(ctx context.Context, again bool) (*Shift, error) {
	errGood, errIdle := errors.New("good"), errors.New("idle")
	head := c.Table.Head()
	r, err := c.update(ctx, func(r *record) error {
		switch {
		case !again && !c.behind(r.Position, head):
			return errIdle
		case r.Owner == c.Process && time.Until(r.Until) > claimTime/2:
			return errGood
		case r.Owner != c.Process && r.Owner != "" && time.Until(r.Until) > 0 && time.Until(r.Until) < 2*claimTime:
			if !c.Rest && !c.behind(r.Position, head) {
				return errIdle // on a busy table, the other process never gives the claim up
			}
			return errClaimed
		}
		r.Owner, r.Until = c.Process, time.Now().Add(claimTime).UTC()
		return nil
	})
	if errors.Is(err, errIdle) {
		c.delivered = c.latest(head)
		return nil, nil
	} else if err != nil && !errors.Is(err, errGood) {
		return nil, err
	}
	return &Shift{Courier: c, record: r, savedAt: time.Now()}, nil
}

// Reach notes that the destination has come to a position.
func (s *Shift) Reach(ctx context.Context, p Position) error {
	s.mu.Lock()
	// The start of a snapshot is stored before a page of it is sent, so that one cut short is never taken for whole.
	urgent := p.Snapshot && (!s.Snapshot || p.Version != s.Version) || time.Since(s.savedAt) > saveProgress
	if s.Position = p; !p.Snapshot || p.Pages > 0 {
		s.Delivered = time.Now().UTC().Truncate(time.Microsecond)
	}
	s.mu.Unlock()
	if urgent {
		return s.save(ctx)
	}
	return nil
}

// save stores the position and renews the claim.
func (s *Shift) save(ctx context.Context) error { return s.store(ctx, time.Now().Add(claimTime)) }

func (s *Shift) store(ctx context.Context, until time.Time) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err := s.update(ctx, func(r *record) error {
		if r.Owner != s.Process {
			return errMoved
		}
		*r = s.record
		r.Until = until.UTC()
		return nil
	})
	if err == nil {
		s.savedAt = time.Now()
	}
	return err
}

// leave stores the position of a shift that was stopped, and lets another process go on at once.
func (s *Shift) leave(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = s.store(ctx, time.Now()) // else the claim runs out, and a little is delivered again
}

// renew keeps the claim until end is called, and cancels the shift if it cannot.
func (s *Shift) renew(ctx context.Context, cancel context.CancelCauseFunc) (end func()) {
	var renewing sync.WaitGroup
	ended := make(chan struct{})
	renewing.Go(func() {
		for tick := time.Tick(claimTime / 4); ; {
			select {
			case <-ended:
				return
			case <-tick:
			}
			limited, done := context.WithTimeout(ctx, claimTime/4)
			if err := s.save(limited); err != nil {
				cancel(errMoved)
			}
			done()
		}
	})
	return func() {
		close(ended)
		renewing.Wait()
	}
}

// follow delivers each version after the position through change, up to the head. Where there is no
// position, or the changes after it are gone, it delivers a snapshot first.
func (s *Shift) follow(ctx context.Context, snapshot func(*table.State) error, change func(*table.Entry) error) error {
	for head := s.Table.Head(); s.behind(s.Position, head); {
		var err error
		if s.Snapshot {
			err = s.sendSnapshot(ctx, snapshot)
		} else {
			err = s.sendChange(ctx, head, change)
		}
		if errors.Is(err, table.ErrTooOld) {
			err = s.Reach(ctx, Position{Snapshot: true, Round: s.Round + 1})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Shift) sendSnapshot(ctx context.Context, send func(*table.State) error) (err error) {
	var at *table.State
	if s.Version > 0 {
		s.letGo = s.Table.HoldFrom(s.Version)
		at, err = s.Table.Whole(ctx, s.Version)
	} else {
		s.letGo = s.Table.Hold()
		// Another process may have delivered versions that this one has yet to see.
		if at, err = s.Table.Refresh(ctx); err == nil {
			err = s.Reach(ctx, Position{Version: at.Version, Snapshot: true, Round: s.Round})
		}
	}
	defer s.letGo()
	if err == nil {
		err = send(at)
	}
	if err != nil {
		return err
	}
	return s.Reach(ctx, Position{Version: at.Version, Round: s.Round})
}

// sendChange delivers the next version that changes rows or, if the order asks, columns.
func (s *Shift) sendChange(ctx context.Context, head *table.State, send func(*table.Entry) error) error {
	from, release, err := s.Table.Feed(ctx, s.Version)
	defer release()
	if s.letGo = release; err != nil {
		return err
	}
	for e, err := range s.Table.Walk(ctx, from, head.Version) {
		if err != nil {
			return err
		}
		if !e.Change.Empty() || s.Columns && e.Layout != nil {
			if err := send(e); err != nil {
				return err
			}
			return s.Reach(ctx, Position{Version: e.Version, Round: s.Round})
		}
	}
	return s.Reach(ctx, Position{Version: head.Version, Round: s.Round})
}
