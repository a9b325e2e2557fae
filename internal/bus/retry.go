package bus

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	giveUpAfter    = 5 * time.Second
	attemptTimeout = 2500 * time.Millisecond
	firstBackoff   = 10 * time.Millisecond
	maxBackoff     = 250 * time.Millisecond
)

// Server error codes that nats.go has no name for.
const (
	codeAccountExceeded      jetstream.ErrorCode = 10002
	codeInsufficientResource jetstream.ErrorCode = 10023
	codeStorageExceeded      jetstream.ErrorCode = 10047
	codeMessageTooLarge      jetstream.ErrorCode = 10054
	codeStoreFailed          jetstream.ErrorCode = 10077
)

var (
	errDisconnected = errors.New("not connected to nats")
	errNoAnswer     = errors.New("no answer in time")
)

// retry runs try until it succeeds, cannot succeed, or giveUpAfter has passed.
// Before each further attempt it runs repair, if there is one.
func (b *Bus) retry(ctx context.Context, op string, repair, try func(context.Context) error) error {
	return b.watch(op, func() error { return b.persist(ctx, repair, try) })
}

func (b *Bus) persist(ctx context.Context, repair, try func(context.Context) error) error {
	deadline := time.Now().Add(giveUpAfter)
	err := attempt(ctx, attemptTimeout, try)
	for backoff := firstBackoff; err != nil; backoff = min(2*backoff, maxBackoff) {
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case full(err):
			return fmt.Errorf("%w: %w", ErrFull, err)
		case permanent(err):
			return err
		case b.conn.IsClosed() || time.Until(deadline) < 2*backoff:
			return fmt.Errorf("%w: %w", ErrUnavailable, err)
		}
		select {
		case <-time.After(backoff):
		case <-ctx.Done():
			return ctx.Err()
		}
		err = attempt(ctx, min(attemptTimeout, time.Until(deadline)), func(ctx context.Context) error {
			if repair != nil {
				if err := repair(ctx); err != nil {
					return err
				}
			}
			return try(ctx)
		})
	}
	return nil
}

func attempt(ctx context.Context, timeout time.Duration, try func(context.Context) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	switch err := try(ctx); {
	case errors.Is(err, context.DeadlineExceeded):
		return errNoAnswer // ours must not pass for the caller's deadline
	case errors.Is(err, nats.ErrReconnectBufExceeded):
		return errDisconnected
	default:
		return err
	}
}

func full(err error) bool {
	api, ok := errors.AsType[*jetstream.APIError](err)
	if !ok {
		return false
	}
	switch api.ErrorCode {
	case codeAccountExceeded, codeInsufficientResource, codeStorageExceeded:
		return true
	case codeStoreFailed: // one code for every limit and for I/O errors
		return strings.HasPrefix(api.Description, "maximum ") || strings.Contains(api.Description, "no space left")
	}
	return false
}

func permanent(err error) bool {
	if api, ok := errors.AsType[*jetstream.APIError](err); ok {
		return api.ErrorCode == codeMessageTooLarge
	}
	return errors.Is(err, nats.ErrMaxPayload) || errors.Is(err, errForeignInbox)
}
