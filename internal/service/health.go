package service

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"sluice/config"
	"sluice/internal/bus"
	"sluice/internal/peers"
	"sluice/internal/store"
	"sluice/internal/worker"
)

const (
	probeKey  = "peers/probe"
	probeTime = 5 * time.Second
)

// The parts that Sluice calls.
const (
	partStore     = "store"
	partJetStream = "jetstream"
)

// health probes a part once a call of it has failed, and goes on until it works again.
type health struct {
	store, jetStream *worker.Loop
	storeFailures    atomic.Int64
	usurping         atomic.Bool // see peers.ErrCopy
}

// storeDown lets one failure pass, since it moves this process's work to the others.
func (h *health) storeDown() bool { return h.storeFailures.Load() > 1 }

// watcher returns what each call of a part goes through.
func (s *Service) watcher(part string, probe *worker.Loop) func(op string, call func() error) error {
	return func(op string, call func() error) error {
		began := time.Now()
		err := s.intercept(part, op, call)
		failed := errors.Is(err, store.ErrUnavailable) || errors.Is(err, bus.ErrUnavailable) || errors.Is(err, bus.ErrFull)
		if s.meters.called(part, op, time.Since(began), failed); failed {
			probe.Wake()
		}
		return err
	}
}

// probeStore writes, since a full disk can still be read.
func (s *Service) probeStore(ctx context.Context) error {
	limited, cancel := context.WithTimeout(ctx, probeTime)
	defer cancel()
	was := s.health.storeDown()
	err := s.objects.Put(limited, probeKey, []byte("\n"))
	if err == nil {
		s.health.storeFailures.Store(0)
		_ = s.objects.Delete(limited, probeKey) // if it stays, it is only litter
	} else if ctx.Err() == nil {
		s.health.storeFailures.Add(1)
	}
	if down := s.health.storeDown(); down != was {
		if s.peers.Change(func(o *peers.Offer) { o.Ailing = down }); down {
			s.log.Error("the store cannot be used; requests wait in the inbox", zap.Error(err))
		} else {
			s.log.Info("the store works again")
		}
	}
	return err
}

func (s *Service) probeJetStream(ctx context.Context) error {
	was, err := s.health.jetStream.Err(), s.bus.Probe(ctx)
	if err != nil && was == nil && ctx.Err() == nil {
		s.log.Error("JetStream cannot be used; webhooks are answered 503", zap.Error(err))
	} else if err == nil && was != nil {
		s.log.Info("JetStream works again")
	}
	return err
}

func (s *Service) standDown() {
	if s.health.usurping.Store(true); s.started.Load() {
		s.log.Error("this process takes no more work", zap.Error(peers.ErrCopy))
		s.peers.Change(func(o *peers.Offer) { o.Worker = false })
	}
}

// refreshBriefly does not wait long for a store that is known to be failing.
func (s *Service) refreshBriefly(ctx context.Context, t *Table) error {
	limited, cancel := ctx, func() {}
	if s.health.storeDown() {
		limited, cancel = context.WithTimeout(ctx, reportTime)
	}
	defer cancel()
	_, err := t.Refresh(limited)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		return fmt.Errorf("%w: it does not answer", store.ErrUnavailable)
	}
	return err
}

// Ready returns why this process should get no requests, or nil. Receiving webhooks needs less
// than all else does. The cause is fit for anyone to read.
func (s *Service) Ready(onlyWebhooks bool) error {
	switch {
	case s.health.usurping.Load():
		return peers.ErrCopy
	case s.bus.Ready() != nil:
		return errors.New("JetStream cannot be reached")
	case s.health.jetStream.Err() != nil:
		return errors.New("JetStream is not taking messages")
	case onlyWebhooks && !s.Receives():
		return errors.New("this process is not a receiver")
	case !onlyWebhooks && s.health.storeDown():
		return errors.New("the store cannot be used")
	}
	return nil
}

// Receives reports whether this process takes webhooks.
func (s *Service) Receives() bool {
	return s.settings.Has(config.RoleReceiver) && !s.health.usurping.Load()
}
