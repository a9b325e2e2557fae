// Package bus is Sluice's use of JetStream: the inbox, which holds what was
// accepted until it has landed, and the stream of events. The server runs in
// this process or outside it; once connected, the code is the same.
package bus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nuid"
	"go.uber.org/zap"
)

var (
	// ErrFull means that a quota or the server's disk refused a message.
	ErrFull = errors.New("stream is full")
	// ErrUnavailable wraps every other failure that a later retry may fix. A
	// publish that fails with it may still have been stored.
	ErrUnavailable = errors.New("jetstream unavailable")
)

// Options says which JetStream to use.
type Options struct {
	URL    string      // outside servers, comma-separated; empty means embedded
	Dir    string      // embedded: where the streams are kept
	Listen string      // embedded: host:port for subscribers; empty means no socket
	Token  string      // embedded: the admin token, which subscribers give, or else its SubscriberToken
	Log    *zap.Logger // nil means silence
	// EventAge is how long events stay. An outside server's stream keeps the age that it has.
	EventAge time.Duration
	// TidyEvery is how often the embedded server rewrites files that are mostly purged; 0 leaves that to it.
	TidyEvery time.Duration
}

// Bus is safe for concurrent use.
type Bus struct {
	log      *zap.Logger
	embedded *embedded // nil with an outside server
	conn     *nats.Conn
	js       jetstream.JetStream
	// The embedded server has the events in an account of their own.
	eventsConn *nats.Conn
	events     jetstream.JetStream
	inbox      atomic.Pointer[inbox]
	eventAge   time.Duration

	// Message ids are idPrefix and a count, so no two processes share one.
	idPrefix string
	idCount  atomic.Uint64
}

// Open starts or connects to JetStream, and creates the streams that are missing.
func Open(ctx context.Context, opts Options) (*Bus, error) {
	b := &Bus{log: opts.Log, idPrefix: nuid.Next(), eventAge: max(opts.EventAge, leastEventAge)}
	if b.log == nil {
		b.log = zap.NewNop()
	}
	if err := b.open(ctx, opts); err != nil {
		b.Close()
		return nil, fmt.Errorf("open jetstream: %w", err)
	}
	return b, nil
}

func (b *Bus) open(ctx context.Context, opts Options) (err error) {
	switch {
	case opts.URL == "":
		if b.embedded, err = startEmbedded(opts, b.log); err == nil {
			b.conn, err = b.embedded.connect(b.embedded.gate.inboxToken, b.log)
		}
		if err == nil {
			b.eventsConn, err = b.embedded.connect(b.embedded.gate.eventsToken, b.log)
		}
	case opts.Listen != "":
		err = errors.New("only the embedded server can be told to listen: drop --nats-listen or --nats")
	default:
		b.conn, err = connectOutside(opts.URL, b.log)
	}
	if err != nil {
		return err
	}
	if b.js, err = jetstream.New(b.conn); err != nil {
		return err
	}
	if b.events, err = jetstream.New(cmp.Or(b.eventsConn, b.conn)); err != nil {
		return err
	}
	err = b.retry(ctx, nil, func(ctx context.Context) error {
		info, err := b.loadInbox(ctx)
		if err != nil {
			return err
		}
		b.warnIfLossy(info.Config)
		return b.ensureEvents(ctx)
	})
	if errors.Is(err, nats.ErrNoResponders) {
		return fmt.Errorf("%w (start nats-server with jetstream enabled)", err)
	}
	return err
}

// Close disconnects, and stops the embedded server. Calls in flight fail.
func (b *Bus) Close() {
	if b.conn != nil {
		b.conn.Close()
	}
	if b.eventsConn != nil {
		b.eventsConn.Close()
	}
	if b.embedded != nil {
		b.embedded.stop()
	}
}

// Ready reports whether the connection is up, without asking the server.
func (b *Bus) Ready() error {
	if !b.conn.IsConnected() {
		return fmt.Errorf("%w: %w", ErrUnavailable, errDisconnected)
	}
	return nil
}

// Addr is the host:port at which subscribers reach the embedded server, if any.
func (b *Bus) Addr() string {
	if b.embedded == nil || b.embedded.server.Addr() == nil {
		return ""
	}
	return b.embedded.server.Addr().String()
}

// ensureStream returns the named stream's current state. It creates a missing
// stream but never updates one, since operators may have set replicas or limits.
func ensureStream(ctx context.Context, js jetstream.JetStream, name string, config func() jetstream.StreamConfig) (*jetstream.StreamInfo, error) {
	stream, err := js.Stream(ctx, name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		stream, err = js.CreateStream(ctx, config())
		if errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) { // another process was first
			stream, err = js.Stream(ctx, name)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("stream %s: %w", name, err)
	}
	return stream.CachedInfo(), nil
}

// checkToken keeps dots and wildcards out of a subject, where they would reach
// other tables' messages.
func checkToken(what, token string) error {
	valid := token != ""
	for _, c := range []byte(token) {
		valid = valid && ('a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' || c == '-')
	}
	if !valid {
		return fmt.Errorf("invalid %s %q: use letters, digits, _ and -", what, token)
	}
	return nil
}
