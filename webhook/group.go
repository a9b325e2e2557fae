package webhook

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"sluice/ingest"
	"sluice/internal/bus"
	"sluice/internal/dataset"
)

// groupBytes keeps a packed message within what any NATS server takes by default.
const groupBytes = 960 << 10

// Hook packs one dataset's requests into inbox messages. JetStream syncs its disk once for each
// message, so all the requests that come while one is on its way share the next.
type Hook struct {
	dataset  *ingest.Dataset
	settings atomic.Pointer[settings]

	mu      sync.Mutex
	queue   []*group // only the last takes more
	sending bool
}

type group struct {
	requests *ingest.Requests
	sent     chan struct{}
	at       bus.Position
	err      error
}

var messages = sync.Pool{New: func() any { return new(ingest.Requests) }}

// New returns the hook of a dataset. It needs Define before Receive.
func New(d *ingest.Dataset) *Hook { return &Hook{dataset: d} }

func (h *Hook) enqueue(r ingest.Request) (dataset.Receipt, error) {
	h.mu.Lock()
	if n := len(h.queue); n == 0 || !h.queue[n-1].requests.Takes(r, groupBytes) {
		h.queue = append(h.queue, &group{requests: messages.Get().(*ingest.Requests), sent: make(chan struct{})})
	}
	g := h.queue[len(h.queue)-1]
	index := g.requests.Add(r)
	if !h.sending {
		h.sending = true
		go h.send()
	}
	h.mu.Unlock()

	<-g.sent
	return dataset.Receipt{Table: h.dataset.ID, Stream: g.at.Stream, Seq: g.at.Seq, Index: index}, g.err
}

// send publishes groups, one at a time and in order, until none is waiting.
func (h *Hook) send() {
	var failure error
	for doomed := 0; ; doomed-- {
		runtime.Gosched() // let requests that are ready to run join the group
		h.mu.Lock()
		if len(h.queue) == 0 {
			h.sending = false
			h.mu.Unlock()
			return
		}
		g := h.queue[0]
		h.queue = h.queue[1:]
		h.mu.Unlock()

		if doomed > 0 {
			g.err = failure
		} else if g.at, g.err = h.dataset.Accept(context.Background(), g.requests); g.err != nil {
			// Those that waited through this failure are told now, and not after a time-out each.
			h.mu.Lock()
			failure, doomed = g.err, len(h.queue)+1
			h.mu.Unlock()
		}
		close(g.sent)
		if g.requests.Size() <= groupBytes {
			g.requests.Reset()
			messages.Put(g.requests)
		}
	}
}
