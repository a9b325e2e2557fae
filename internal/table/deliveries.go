package table

import (
	"context"
	"slices"
	"time"

	"sluice/internal/worker"

	"github.com/zeebo/xxh3"
)

// A delivery id is remembered at least until it is this old, or this many have come after it.
const (
	DeliveryAge    = 72 * time.Hour
	MostDeliveries = 10_000_000
)

const (
	deliveryFolder = "_sluice_deliveries/"
	// pageDeliveries is how many ids fill a page; it may get more.
	pageDeliveries = 8192
)

// DeliveryID is a hash of the id that a sender gave a request.
type DeliveryID [12]byte

// NewDeliveryID hashes an id.
func NewDeliveryID(id []byte) DeliveryID {
	hash := xxh3.Hash128(id).Bytes()
	return DeliveryID(hash[:])
}

type deliveryPage struct {
	pageID
	// Start counts the ids of all earlier pages.
	Start int64     `json:"start"`
	Count int64     `json:"count"`
	First time.Time `json:"first"`
	Last  time.Time `json:"last"`
	// ids is nil for a page that is closed and in the store.
	ids []byte
}

// remember adds the ids that an entry brought, and forgets the pages that are too old.
func (s *State) remember(e *Entry, ids []byte) {
	if len(ids) == 0 {
		return
	}
	pages, next := slices.Clone(s.Deliveries), &deliveryPage{First: e.Time}
	if n := len(pages); n > 0 {
		if last := pages[n-1]; last.Count < pageDeliveries && e.Time.Sub(last.First) < DeliveryAge/8 {
			next, pages = new(*last), pages[:n-1]
		} else {
			next.Number, next.Start = last.Number+1, last.Start+last.Count
		}
	}
	next.Version, next.Last, next.ids = e.Version, e.Time, slices.Concat(next.ids, ids)
	next.Count = int64(len(next.ids) / len(DeliveryID{}))
	for len(pages) > 0 && (e.Time.Sub(pages[0].Last) > DeliveryAge || next.Start-pages[0].Start-pages[0].Count > MostDeliveries) {
		pages = pages[1:]
	}
	s.Deliveries = append(pages, next)
}

// Delivered is an index of a dataset's delivery ids. The zero value is empty.
type Delivered struct {
	// Ids are forgotten a generation at a time, and so somewhat later than the log forgets them.
	generations []generation
	through     int64
}

type generation struct {
	ids   map[DeliveryID]struct{}
	first time.Time
	// start and end count as a page's Start does.
	start, end int64
}

// CatchUp makes the index stand at a version that is no older than the one before.
func (d *Delivered) CatchUp(ctx context.Context, t *Table, s *State) error {
	for len(d.generations) > 0 && d.generations[0].end <= s.Deliveries[0].Start {
		d.generations = slices.Delete(d.generations, 0, 1)
	}
	at, _ := slices.BinarySearchFunc(s.Deliveries, d.through, func(p *deliveryPage, through int64) int {
		if p.Start+p.Count <= through {
			return -1
		}
		return 1
	})
	for some := range slices.Chunk(s.Deliveries[at:], worker.InFlight) {
		pages := make([]*deliveryPage, len(some))
		for i, p := range some {
			pages[i] = new(*p)
		}
		if err := worker.Together(pages, func(p *deliveryPage) error { return t.loadDeliveries(ctx, p) }); err != nil {
			return err
		}
		for _, p := range pages {
			d.add(p)
		}
	}
	return nil
}

func (t *Table) loadDeliveries(ctx context.Context, p *deliveryPage) error {
	if p.ids != nil {
		return nil
	}
	return t.getPacked(ctx, p.name(deliveryFolder), &p.ids)
}

func (d *Delivered) add(p *deliveryPage) {
	if n := len(d.generations); n == 0 || p.Start-d.generations[n-1].start > MostDeliveries/12 || p.Last.Sub(d.generations[n-1].first) > DeliveryAge/3 {
		d.generations = append(d.generations, generation{ids: map[DeliveryID]struct{}{}, first: p.Last, start: p.Start})
	}
	g := &d.generations[len(d.generations)-1]
	for id := range slices.Chunk(p.ids[max(0, d.through-p.Start)*int64(len(DeliveryID{})):], len(DeliveryID{})) {
		g.ids[DeliveryID(id)] = struct{}{}
	}
	g.end, d.through = p.Start+p.Count, p.Start+p.Count
}

// Has reports whether a request with that id has landed or is held.
func (d *Delivered) Has(id DeliveryID) bool {
	return slices.ContainsFunc(d.generations, func(g generation) bool {
		_, found := g.ids[id]
		return found
	})
}
