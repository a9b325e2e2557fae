package client

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"sluice/internal/wire"
)

const (
	firstRetry   = 100 * time.Millisecond
	slowestRetry = 5 * time.Second
	maxEventLine = 1 << 20
)

// Event is one server-sent event. For the type "updated", Data is a wire.Event.
type Event struct {
	Type string
	Data []byte
}

// Tail says which events to follow and what to do with them.
type Tail struct {
	Table     string            // empty for all tables
	OnEvent   func(Event) error // an error ends Follow
	OnConnect func()            // optional
	OnLoss    func(error)       // optional; called once for each connection lost
}

// Follow passes on events until ctx ends or the server refuses. Once it has connected, it reconnects
// as often as needed. One table resumes after its last event; all tables resume from the present.
func (c *Client) Follow(ctx context.Context, tail Tail) error {
	f := follower{Tail: tail}
	var delay time.Duration
	for {
		connected, err := f.connect(ctx, c)
		problem, answered := errors.AsType[*wire.Problem](err)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case f.failure != nil:
			return f.failure
		case connected:
			delay = firstRetry
			if tail.OnLoss != nil {
				tail.OnLoss(err)
			}
		case delay == 0, answered && problem.Status < 500 && problem.Status != http.StatusTooManyRequests:
			return err
		default:
			delay = min(2*delay, slowestRetry)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(delay):
		}
	}
}

type follower struct {
	Tail
	lastID  string
	failure error // from OnEvent
}

// connect reads one connection to its end, which is always an error.
func (f *follower) connect(ctx context.Context, c *Client) (connected bool, err error) {
	req := c.request(ctx, http.MethodGet, nil, "events")
	if f.Table != "" {
		req = c.request(ctx, http.MethodGet, nil, "tables", f.Table, "events")
		if f.lastID != "" {
			req.Header.Set("Last-Event-ID", f.lastID)
		}
	}
	req.Header.Set("Accept", "text/event-stream")
	err = c.exchange(req, func(resp *http.Response) error {
		connected = true
		if version := resp.Header.Get("Sluice-Version"); f.lastID == "" && version != "" {
			f.lastID = f.Table + ":" + version + ":batch" // in case it is cut off before the first event
		}
		if f.OnConnect != nil {
			f.OnConnect()
		}
		return f.read(resp.Body)
	})
	return connected, err
}

// read counts an event, and its id, only at the blank line that ends it: one that is cut off is sent again.
func (f *follower) read(body io.Reader) error {
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, maxEventLine)
	id, kind := f.lastID, ""
	var data []string
	for lines.Scan() {
		if lines.Text() == "" {
			if data != nil {
				if f.failure = f.OnEvent(Event{Type: kind, Data: []byte(strings.Join(data, "\n"))}); f.failure != nil {
					return f.failure
				}
			}
			f.lastID, kind, data = id, "", nil
			continue
		}
		field, value, _ := strings.Cut(lines.Text(), ":")
		value = strings.TrimPrefix(value, " ")
		switch field {
		case "id":
			id = value
		case "event":
			kind = value
		case "data":
			data = append(data, value)
		}
	}
	if err := lines.Err(); err != nil {
		return err
	}
	return errors.New("the server closed the stream")
}
