// Package peers lets the processes that share a store and a NATS find each other, and share out work.
//
// None is a leader. Each works out every home for itself, from the processes that it has heard lately.
// Two may briefly disagree; that wastes work and harms nothing, because the log is the only lock.
package peers

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/zeebo/xxh3"
)

const (
	beatEvery = time.Second
	// missedBeats is how many beats a process may miss. They are counted by this one's own, as NATS gives
	// them back, so one that was frozen or cut off does not take all others for dead.
	missedBeats = 5
	// greeting is how long a new process listens for the others before it takes any work.
	greeting = 200 * time.Millisecond
)

// Offer is what a process can do.
type Offer struct {
	Worker bool `json:"worker,omitempty"`
	// Ailing says that it cannot use the store. It gets work only if no worker can.
	Ailing bool `json:"ailing,omitempty"`
}

// Handlers are told what other processes do. Only Answer may block.
type Handlers struct {
	// Moved says that homes have changed, and Missed that notices may have been lost.
	Moved, Missed func()
	// Usurping says that this process must do no more work: see ErrCopy.
	Usurping func()
	Hear     func(notice []byte)
	Answer   func(ctx context.Context, request []byte) []byte
}

// Group is one process's view of all. Until Join it is alone.
type Group struct {
	ID       string
	handlers Handlers
	roster   atomic.Pointer[Roster]
	link     atomic.Pointer[link]

	mu      sync.Mutex
	offer   Offer
	members map[string]*member
	calls   map[uint64]*call
	serving map[callID]*serving
	lastID  uint64
}

type member struct {
	Offer
	silent int
}

// Roster is the processes at one moment. It never changes.
type Roster struct {
	Others  []string
	workers []string
}

// New returns a group of one, which offers nothing yet.
func New(handlers Handlers) *Group {
	g := &Group{
		ID: strings.ToLower(rand.Text()[:12]), handlers: handlers,
		members: map[string]*member{}, calls: map[uint64]*call{}, serving: map[callID]*serving{},
	}
	g.roster.Store(&Roster{})
	return g
}

// Roster returns the same pointer for as long as nothing has changed.
func (g *Group) Roster() *Roster { return g.roster.Load() }

// Home returns the process that does the work for a key, or "" if there is no worker. When a process
// comes or goes, only its own share moves.
func (r *Roster) Home(key string) (home string) {
	if len(r.workers) == 1 {
		return r.workers[0]
	}
	var highest uint64
	for _, worker := range r.workers {
		if weight := xxh3.HashStringSeed(key, xxh3.HashString(worker)); weight >= highest {
			home, highest = worker, weight
		}
	}
	return home
}

// Here reports whether a key's home is this process.
func (g *Group) Here(key string) bool { return g.Roster().Home(key) == g.ID }

// Gone reports whether a process is known not to run.
func (g *Group) Gone(id string) bool {
	return g.link.Load() != nil && id != g.ID && !slices.Contains(g.Roster().Others, id)
}

// Change changes what this process offers.
func (g *Group) Change(change func(*Offer)) {
	g.mu.Lock()
	was := g.offer
	change(&g.offer)
	changed := g.offer != was
	g.mu.Unlock()
	if changed {
		g.enrol()
		g.beat(kindBeat)
	}
}

// enrol makes a new roster, if the old one no longer holds.
func (g *Group) enrol() {
	g.mu.Lock()
	offers := map[string]Offer{g.ID: g.offer}
	for id, m := range g.members {
		offers[id] = m.Offer
	}
	workers := slices.DeleteFunc(slices.Sorted(maps.Keys(offers)), func(id string) bool { return !offers[id].Worker })
	if well := slices.DeleteFunc(slices.Clone(workers), func(id string) bool { return offers[id].Ailing }); len(well) > 0 {
		workers = well
	}
	was, now := g.Roster(), &Roster{Others: slices.Sorted(maps.Keys(g.members)), workers: workers}
	moved := !slices.Equal(was.Others, now.Others) || !slices.Equal(was.workers, now.workers)
	if moved {
		g.roster.Store(now)
	}
	g.mu.Unlock()
	if moved {
		g.handlers.Moved()
	}
}

// Tell sends a notice to all others. It never waits, and they learn of it if one is lost. If there is
// nobody to tell it makes none, and a process that was taken for dead learns of that too.
func (g *Group) Tell(notice func() []byte) {
	if l := g.link.Load(); l != nil && len(g.Roster().Others) == 0 {
		l.dropped.Store(true)
	} else if l != nil {
		l.broadcast(frame{Kind: kindNotice, body: notice()})
	}
}

func (g *Group) beat(kind string) {
	if l := g.link.Load(); l != nil {
		g.mu.Lock()
		defer g.mu.Unlock()
		l.broadcast(frame{header: header{Kind: kind, Offer: g.offer}})
	}
}

func (g *Group) receive(l *link, f frame) {
	switch f.Kind {
	case kindBeat, kindHello:
		if f.From == g.ID {
			g.countSilence()
		} else {
			g.heard(f)
		}
	case kindBye:
		g.drop(func(id string, _ *member) bool { return id == f.From })
	case kindNotice:
		if f.From != g.ID {
			g.handlers.Hear(f.body)
		}
	case kindRequest, kindCancel:
		g.serve(l, f)
	case kindWorking, kindReply:
		g.answered(f)
	}
}

func (g *Group) heard(f frame) {
	g.mu.Lock()
	was := g.members[f.From]
	g.members[f.From] = &member{Offer: f.Offer}
	g.mu.Unlock()
	if was == nil || was.Offer != f.Offer {
		g.enrol()
	}
	if f.Kind == kindHello {
		g.beat(kindBeat)
	}
}

func (g *Group) countSilence() {
	// Beats come closer together when processes join, and after a freeze.
	if l := g.link.Load(); time.Since(l.countedAt) > beatEvery/2 {
		l.countedAt = time.Now()
		g.drop(func(_ string, m *member) bool {
			m.silent++
			return m.silent > missedBeats
		})
	}
}

func (g *Group) drop(gone func(id string, m *member) bool) {
	g.mu.Lock()
	before := len(g.members)
	maps.DeleteFunc(g.members, gone)
	dropped := len(g.members) < before
	if dropped {
		g.endCalls(func(peer string, _ *int) bool { return g.members[peer] == nil })
	}
	g.mu.Unlock()
	if dropped {
		g.enrol()
	}
}
