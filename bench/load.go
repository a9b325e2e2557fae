package main

import (
	"bufio"
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	connections = 64
	// Ids keep one width, so that each can be written into a prebuilt request.
	firstEventID = 1_000_000_000
	idDigits     = 10
)

// A sender posts events over raw TCP. It shares the cores with the server that it measures,
// so it does as little for each request as it can.
type sender struct {
	address  string
	requests []request // the event with id n is requests[n % len(requests)]
	sent     atomic.Int64
	refused  []int64 // ids that were answered 503
	secret   []byte  // nil unless it signs
}

type request struct {
	text []byte
	idAt int
}

// A burst is the outcome of sending for a while.
type burst struct {
	start, end time.Time
	latencies  []time.Duration // one for each 202
}

func (b burst) rate() float64 { return float64(len(b.latencies)) / b.end.Sub(b.start).Seconds() }

// A tally is what one connection saw of a burst.
type tally struct {
	latencies []time.Duration
	refused   []int64
}

// newSender prebuilds a request for each line of events, whose first field is the id.
func newSender(hookURL string, events []byte) (*sender, error) {
	target, err := url.Parse(hookURL)
	if err != nil {
		return nil, err
	}
	s := &sender{address: target.Host}
	for line := range bytes.Lines(events) {
		rest := bytes.TrimSpace(line[bytes.IndexByte(line, ','):])
		body := fmt.Appendf(nil, `{"id":%d%s`, firstEventID, rest)
		text := fmt.Appendf(nil, "POST %s HTTP/1.1\r\nHost: %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s",
			target.RequestURI(), target.Host, len(body), body)
		s.requests = append(s.requests, request{text, len(text) - len(rest) - idDigits})
	}
	return s, nil
}

// The signed headers end the head, so their values are at fixed distances from the body.
const (
	signatureOnward = "0000000000000000000000000000000000000000000000000000000000000000\r\nX-GitHub-Delivery: 72d3162e-cc78-11e3-81ab-4c" + deliveryOnward
	deliveryOnward  = "0000000000\r\n\r\n"
	beforeID        = len(`{"id":`)
)

// signWith makes the sender sign as GitHub does, with each event's id in its delivery id.
func (s *sender) signWith(secret string) {
	s.secret = []byte(secret)
	for i, r := range s.requests {
		body := r.text[r.idAt-beforeID:]
		text := slices.Concat(r.text[:len(r.text)-len(body)-len("\r\n")], []byte("X-Hub-Signature-256: sha256="+signatureOnward), body)
		s.requests[i] = request{text, len(text) - len(body) + beforeID}
	}
}

// send keeps one request in flight on each connection. Ids go on from the burst before.
func (s *sender) send(ctx context.Context, duration time.Duration) (burst, error) {
	conns := make([]net.Conn, connections)
	for i := range conns {
		conn, err := net.DialTimeout("tcp", s.address, 10*time.Second)
		if err != nil {
			return burst{}, err
		}
		defer conn.Close()
		conns[i] = conn
	}
	parts := make([]tally, connections)
	group, ctx := errgroup.WithContext(ctx)
	start := time.Now()
	for i, conn := range conns {
		group.Go(func() (err error) {
			parts[i], err = s.sendOn(ctx, conn, start.Add(duration))
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return burst{}, fmt.Errorf("post to %s: %w", s.address, err)
	}
	whole := burst{start: start, end: time.Now()}
	for _, part := range parts {
		whole.latencies = append(whole.latencies, part.latencies...)
		s.refused = append(s.refused, part.refused...)
	}
	if len(whole.latencies) == 0 {
		return burst{}, fmt.Errorf("post to %s: no request was accepted", s.address)
	}
	return whole, nil
}

func (s *sender) sendOn(ctx context.Context, conn net.Conn, end time.Time) (tally, error) {
	var seen tally
	if err := conn.SetDeadline(end.Add(30 * time.Second)); err != nil {
		return seen, err
	}
	answers := bufio.NewReader(conn)
	var text, body, sum []byte
	mac := hmac.New(sha256.New, s.secret)
	for start := time.Now(); start.Before(end) && ctx.Err() == nil; {
		id := firstEventID + s.sent.Add(1) - 1
		r := s.requests[id%int64(len(s.requests))]
		text = append(text[:0], r.text...)
		putDigits(text[r.idAt:r.idAt+idDigits], id)
		if bodyAt := r.idAt - beforeID; s.secret != nil {
			mac.Reset()
			mac.Write(text[bodyAt:])
			sum = mac.Sum(sum[:0])
			hex.Encode(text[bodyAt-len(signatureOnward):], sum)
			putDigits(text[bodyAt-len(deliveryOnward):][:idDigits], id)
		}
		if _, err := conn.Write(text); err != nil {
			return seen, err
		}
		status, length, err := readHead(answers)
		if err != nil {
			return seen, err
		}
		body = slices.Grow(body[:0], length)[:length]
		if _, err := io.ReadFull(answers, body); err != nil {
			return seen, err
		}
		now := time.Now()
		switch status {
		case http.StatusAccepted:
			seen.latencies = append(seen.latencies, now.Sub(start))
		case http.StatusServiceUnavailable:
			seen.refused = append(seen.refused, id)
		default:
			return seen, fmt.Errorf("answered %d: %s", status, body)
		}
		start = now
	}
	return seen, ctx.Err()
}

// readHead reads an answer up to its body, and returns its status and the body's length.
func readHead(r *bufio.Reader) (status, length int, err error) {
	const version, lengthHeader = "HTTP/1.1 ", "Content-Length: "
	length = -1
	for err == nil {
		var line []byte
		if line, err = r.ReadSlice('\n'); err != nil {
			break
		}
		switch {
		case len(line) <= len("\r\n") && length < 0:
			err = errors.New("no Content-Length")
		case len(line) <= len("\r\n"):
			return status, length, nil
		case bytes.HasPrefix(line, []byte(version)) && len(line) > len(version)+3:
			status, err = strconv.Atoi(string(line[len(version):][:3]))
		case bytes.HasPrefix(line, []byte(lengthHeader)):
			length, err = strconv.Atoi(string(bytes.TrimSpace(line[len(lengthHeader):])))
		}
	}
	return 0, 0, fmt.Errorf("read an answer: %w", err)
}
