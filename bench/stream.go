package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"sluice/internal/wire"
)

const streamConnections = 16

// A stream posts one order a request at a steady rate, and remembers what became of each.
type stream struct {
	*trial
	orders  generator
	hookURL string
	start   time.Time

	mu    sync.Mutex
	posts []post // the order with id n is posts[n-1]
}

// A post is one request. Its times count from the start of the stream.
type post struct {
	sent, answered time.Duration
	accepted       bool
}

func newStream(ctx context.Context, t *trial, g generator) (*stream, error) {
	hookURL, err := t.sluice.HookURL(ctx, "orders")
	return &stream{trial: t, orders: g, hookURL: hookURL}, err
}

// send keeps the pace at which the generator's rows take duration, until done closes.
func (s *stream) send(ctx context.Context, duration time.Duration, done <-chan struct{}) error {
	s.start = time.Now()
	group, ctx := errgroup.WithContext(ctx)
	for range streamConnections {
		group.Go(func() error {
			ticker := time.NewTicker(duration * streamConnections / time.Duration(s.orders.rows))
			defer ticker.Stop()
			for {
				select {
				case <-done:
					return nil
				case <-ticker.C:
				}
				if err := s.sendOne(ctx); err != nil {
					return err
				}
			}
		})
	}
	return group.Wait()
}

func (s *stream) sendOne(ctx context.Context) error {
	s.mu.Lock()
	s.posts = append(s.posts, post{})
	id := int64(len(s.posts))
	s.mu.Unlock()

	event := s.orders.appendRows(nil, asNDJSON, id, 1)
	sent := time.Since(s.start)
	_, err := s.sluice.Post(ctx, s.hookURL, event)
	if problem, ok := errors.AsType[*wire.Problem](err); err != nil && (!ok || problem.Status != http.StatusServiceUnavailable) {
		return fmt.Errorf("post order %d: %w", id, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.posts[id-1] = post{sent, time.Since(s.start), err == nil}
	return nil
}

func (s *stream) report(r *report) {
	var latencies []time.Duration
	for _, p := range s.posts {
		if p.accepted {
			latencies = append(latencies, p.answered-p.sent)
		}
	}
	if len(latencies) > 0 {
		rate := float64(len(latencies)) / s.posts[len(s.posts)-1].answered.Seconds()
		r.add("accepted", fmt.Sprintf("%d, at %.0f/s, p99 %s", len(latencies), rate, showTime(percentile(latencies, 99))))
	}
	if refused := len(s.posts) - len(latencies); refused > 0 {
		r.add("refused", fmt.Sprintf("%d requests, with 503", refused))
	}
}

// check compares the dataset with what was sent. Retention has no claim on what was sent after safe.
func (s *stream) check(ctx context.Context, safe time.Time) error {
	table, err := s.table(ctx, "orders")
	if err != nil {
		return err
	}
	out, err := s.duck.query(ctx, "SELECT id FROM "+readParquet(table.Files...))
	if err != nil {
		return err
	}
	var ids []int64
	for text := range strings.FieldsSeq(out) {
		id, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return fmt.Errorf("wrong result: an order's id: %w", err)
		}
		ids = append(ids, id)
	}
	return expectNewest(s.posts, ids, safe.Sub(s.start))
}

// expectNewest fails unless ids are the accepted posts from some point on, which is after the first and
// no later than safe. Posts that were in flight together may have arrived in either order, and one
// that was refused may have landed or not.
func expectNewest(posts []post, ids []int64, safe time.Duration) error {
	left, from := make([]bool, len(posts)), safe
	for _, id := range ids {
		if id < 1 || id > int64(len(posts)) {
			return fmt.Errorf("wrong result: order %d was never sent", id)
		}
		if left[id-1] {
			return fmt.Errorf("wrong result: order %d is there twice", id)
		}
		left[id-1] = true
		if p := posts[id-1]; p.accepted {
			from = min(from, p.answered)
		}
	}
	for i, p := range posts {
		if p.accepted && p.sent >= from && !left[i] {
			return fmt.Errorf("wrong result: order %d was accepted and is missing", i+1)
		}
	}
	switch first := slices.IndexFunc(posts, func(p post) bool { return p.accepted }); {
	case first < 0:
		return errors.New("no request was accepted")
	case left[first]:
		return errors.New("wrong result: retention has not removed the first order")
	}
	return nil
}
