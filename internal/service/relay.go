package service

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"sluice/internal/access"
	"sluice/internal/peers"
)

// Relayed is a call of the API that a table's home is to answer. There it takes its turn among the
// table's other writers, instead of racing them, and finds the files in the cache.
type Relayed struct {
	Grant  access.Grant `json:"grant"`
	Method string       `json:"method"`
	Target string       `json:"target"`
	Body   []byte       `json:"body,omitempty"`
}

// Answer is the home's.
type Answer struct {
	Status int         `json:"status"`
	Header http.Header `json:"header"`
	Body   []byte      `json:"body"`
}

// relays is who answers the calls that are relayed to this process.
type relays struct {
	answer func(context.Context, Relayed) *Answer
	ready  chan struct{}
}

// OnRelay must be called once, by the API.
func (s *Service) OnRelay(answer func(context.Context, Relayed) *Answer) {
	s.relays.answer = answer
	close(s.relays.ready)
}

func (s *Service) answerRelayed(ctx context.Context, call Relayed) (*Answer, error) {
	select {
	case <-s.relays.ready:
		return s.relays.answer(ctx, call), nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Relay has a call answered by the home of the table with that name. The answer is nil if that is this process.
func (s *Service) Relay(ctx context.Context, name string, call func() (Relayed, error)) (*Answer, error) {
	t := s.running.Load().byName[name]
	if t == nil {
		return nil, nil
	}
	// The call is made only once, so a home that answers is found first.
	home, err := s.ask(ctx, errand{Kind: errandPing, Table: t.ID}, nil)
	if err != nil || home == s.peers.ID {
		return nil, err
	}
	relayed, err := call()
	if err != nil {
		return nil, err
	}
	out, err := s.call(ctx, home, errand{known: s.knows(t.ID), Kind: errandRelay, Table: t.ID, Relayed: &relayed})
	if errors.Is(err, peers.ErrSilent) {
		return nil, fmt.Errorf("the call may or may not have taken effect: %w", err)
	} else if err == nil {
		_ = s.reach(ctx, out.known) // the call has been made, whatever becomes of this
	}
	return out.Answer, err
}
