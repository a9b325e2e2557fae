// Package bus is Sluice's use of JetStream: the inbox, which holds what was
// accepted until it has landed, and the stream of events. The server runs in
// this process or outside it; once connected, the code is the same.
package bus

import (
	"cmp"
	"context"
	"crypto/tls"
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
	TLS    *tls.Config // embedded: for subscribers; may be nil
	// Outside: files with a user's JWT and seed, with authorities to trust, and with a client certificate and its key.
	Creds, CA, Cert, Key string
	// Replicas is for the streams that have to be made; 0 means 3 in a cluster, and else 1.
	Replicas int
	// Watch, if set, is given each call by the name of its operation, and makes it.
	Watch func(op string, call func() error) error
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
	replicas   int
	watch      func(op string, call func() error) error
	// unwritable says that a message has not been taken since Probe last sent one.
	unwritable atomic.Bool

	// Message ids are idPrefix and a count, so no two processes share one.
	idPrefix string
	idCount  atomic.Uint64
}

// Open starts or connects to JetStream, and creates the streams that are missing.
func Open(ctx context.Context, opts Options) (*Bus, error) {
	b := &Bus{log: opts.Log, idPrefix: nuid.Next(), eventAge: max(opts.EventAge, leastEventAge), replicas: opts.Replicas, watch: opts.Watch}
	if b.watch == nil {
		b.watch = func(_ string, call func() error) error { return call() }
	}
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
		b.conn, err = connectOutside(opts, b.log)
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
	clustered := b.embedded == nil && b.conn.ConnectedClusterName() != ""
	if b.replicas == 0 && clustered {
		b.replicas = 3
	}
	err = b.ensureStreams(ctx, clustered)
	for began := time.Now(); clustered && errors.Is(err, ErrUnavailable) && time.Since(began) < electionTime; {
		b.log.Info("waiting for the JetStream cluster", zap.Error(err))
		err = b.ensureStreams(ctx, clustered)
	}
	switch {
	case errors.Is(err, nats.ErrNoResponders):
		return fmt.Errorf("%w (start nats-server with jetstream enabled)", err)
	case err != nil && b.replicas > 1:
		return fmt.Errorf("%w (new streams get %d replicas, and need as many servers; see --nats-replicas)", err, b.replicas)
	}
	return err
}

// electionTime is how long a cluster that is starting may take to have leaders.
const electionTime = 30 * time.Second

func (b *Bus) ensureStreams(ctx context.Context, clustered bool) error {
	return b.retry(ctx, "info", nil, func(ctx context.Context) error {
		info, err := b.loadInbox(ctx)
		if err != nil {
			return err
		}
		if b.warnIfLossy(info.Config); clustered && info.Config.Replicas < b.replicas {
			b.log.Warn("stream "+inboxStream+" has fewer replicas than --nats-replicas; raise them with `nats stream edit`", zap.Int("replicas", info.Config.Replicas))
		}
		return b.ensureEvents(ctx)
	})
}

// Shared returns the connection on which other processes can be reached, or nil with the embedded server.
func (b *Bus) Shared() *nats.Conn {
	if b.embedded != nil {
		return nil
	}
	return b.conn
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
	if b.embedded == nil || b.embedded.server.Load().Addr() == nil {
		return ""
	}
	return b.embedded.server.Load().Addr().String()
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
