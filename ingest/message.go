package ingest

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"sluice/internal/bus"
	"sluice/internal/dataset"
	"sluice/internal/store"
	"sluice/internal/table"
)

// An inbox message starts with its kind. Unless that is a reference, the next byte is the update
// method at the time of arrival, so that a later edit cannot make accepted rows replace others.
const (
	methodAdd     = 'a'
	methodReplace = 'r'

	kindRequests  = 'R' // webhook requests, each after its length
	kindStaged    = 'S' // a dataset.Staged as JSON
	kindReference = '@' // the name of an object that holds a message too large for JetStream
)

// Requests is an inbox message of webhook requests, in the making. The zero value is empty.
type Requests struct {
	data, head []byte
	count      int
	saved      int // by packing
	csv        bool
}

// Takes reports whether a request can join those that the message has, within a size. CSV travels alone.
func (r *Requests) Takes(next Request, size int) bool {
	return !r.csv && !next.isCSV() && len(r.data)+len(next.Body) <= size
}

// Add appends a request whose body has been checked, and returns its index.
func (r *Requests) Add(next Request) int {
	if r.count == 0 {
		r.data = append(r.data[:0], kindRequests, methodAdd)
	}
	r.head, r.csv = next.appendHead(r.head[:0]), next.isCSV()
	r.data = binary.AppendUvarint(r.data, uint64(len(r.head)+len(next.Body)))
	r.data = append(append(r.data, r.head...), next.Body...)
	r.count, r.saved = r.count+1, r.saved+next.size()-len(next.Body)
	return r.count - 1
}

// Size returns the message's bytes.
func (r *Requests) Size() int { return len(r.data) }

// Reset empties the message and keeps its memory.
func (r *Requests) Reset() { r.data, r.count, r.saved, r.csv = r.data[:0], 0, 0, false }

// request is one webhook request read back from the inbox.
type request struct {
	seq   uint64
	index int
	time  time.Time
	Request
	routine *routineRows // of CSV; may be nil
}

// message is an inbox message read back: requests or staged rows.
type message struct {
	bus.Message
	requests []request
	staged   *dataset.Staged
	replace  bool
	// object is the name under which it travelled by reference, if it did.
	object string
}

// size returns the message's bytes, had no body been packed.
func (m *message) size() int {
	size := len(m.Data)
	for _, r := range m.requests {
		size += r.size() - len(r.Body)
	}
	return size
}

// alone reports whether the message needs a commit of its own.
func (m *message) alone() bool { return m.staged != nil || m.isCSV() && m.requests[0].routine == nil }

func (m *message) isCSV() bool { return m.staged == nil && m.requests[0].isCSV() }

// publish puts a message in the inbox, by reference if it has to.
func (d *Dataset) publish(ctx context.Context, data []byte, replace bool) (bus.Position, error) {
	if replace {
		data[1] = methodReplace
	}
	if len(data) <= d.bus.MaxMessage() {
		return d.send(ctx, data)
	}
	defer d.HoldFrom(table.NoVersion)()
	name, err := d.PutObject(ctx, table.InboxFolder, data)
	if err != nil {
		return bus.Position{}, err
	}
	at, err := d.send(ctx, append([]byte{kindReference}, name...))
	if err != nil {
		return at, err
	}
	// Had this process stalled past its lease, another might have taken the object for an orphan.
	head, err := d.Refresh(ctx)
	if err == nil && head.Swept(name) {
		err = fmt.Errorf("%w: %w", store.ErrUnavailable, table.ErrSwept)
	}
	return at, err
}

func (d *Dataset) send(ctx context.Context, data []byte) (bus.Position, error) {
	defer d.home.Wake() // even a publish that failed may have been stored
	defer d.loop.Wake()
	if !d.Opened() {
		brief, cancel := context.WithTimeout(ctx, time.Second)
		_ = d.Open(brief) // requests are accepted while the store is down
		cancel()
	}
	for landed := d.Head().Inbox; ; {
		at, err := d.bus.Publish(ctx, d.ID, data)
		if err != nil || at.Seq > landed[at.Stream] {
			return at, err
		}
		// JetStream has gone back to an older copy of its disk, and the log would pass over this message.
		if err := d.bus.SkipTo(ctx, landed[at.Stream]); err != nil {
			return bus.Position{}, err
		}
	}
}

func (d *Dataset) decode(ctx context.Context, raw bus.Message) (m message, err error) {
	m.Message = raw
	if len(m.Data) > 0 && m.Data[0] == kindReference {
		m.object = string(m.Data[1:])
		if data, err := d.Store().Get(ctx, d.Key(m.object)); err == nil {
			m.Data = data
		} else if !errors.Is(err, store.ErrNotFound) {
			return m, fmt.Errorf("read inbox message %d: %w", m.Seq, err)
		}
	}
	if m.parse() != nil {
		// Whatever this is, it must neither vanish nor block the inbox: as a request, it will be held.
		m.staged, m.requests = nil, []request{{seq: m.Seq, time: m.Time, Body: m.Data}}
	}
	return m, nil
}

var errBadMessage = errors.New("not an inbox message")

func (m *message) parse() error {
	if len(m.Data) < 3 {
		return errBadMessage
	}
	m.replace = m.Data[1] == methodReplace
	switch rest := m.Data[2:]; m.Data[0] {
	case kindStaged:
		m.staged = new(dataset.Staged)
		return json.Unmarshal(rest, m.staged)
	case kindRequests:
		for in := (sizedReader{rest: rest}); len(in.rest) > 0; {
			r, ok := parseRequest(in.bytes())
			if !ok || in.broken {
				return errBadMessage
			}
			m.requests = append(m.requests, request{seq: m.Seq, index: len(m.requests), time: m.Time, Request: r})
		}
		return nil
	}
	return errBadMessage
}
