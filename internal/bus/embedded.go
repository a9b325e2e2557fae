package bus

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"go.uber.org/zap"
)

const embeddedMaxMessage = 4 << 20

// embedded is a NATS server in this process.
type embedded struct {
	server *server.Server
	gate   *gate
	lock   *flock.Flock
}

func startEmbedded(opts Options, log *zap.Logger) (*embedded, error) {
	e := &embedded{gate: newGate(opts.Token)}
	config, err := serverOptions(opts, e.gate)
	if err != nil {
		return nil, err
	}
	if e.lock, err = lockFolder(opts.Dir); err != nil {
		return nil, err
	}
	if e.server, err = server.NewServer(config); err != nil {
		_ = e.lock.Unlock()
		return nil, fmt.Errorf("configure the embedded server: %w", err)
	}
	logger := &serverLog{log: log.Named("nats").Sugar()}
	e.server.SetLogger(logger, false, false)
	e.server.Start() // returns once the streams are recovered and the socket is bound
	if fatal := logger.fatal.Load(); fatal != nil {
		e.stop()
		return nil, fmt.Errorf("start the embedded server: %s", *fatal)
	}
	if !e.server.ReadyForConnections(10 * time.Second) {
		e.stop()
		return nil, errors.New("start the embedded server: not ready in time")
	}
	events, err := e.server.RegisterAccount(eventsAccount)
	if err == nil {
		err = events.EnableJetStream(nil, nil)
	}
	if err != nil {
		e.stop()
		return nil, fmt.Errorf("start the embedded server: %w", err)
	}
	e.gate.events.Store(events)
	return e, nil
}

func serverOptions(opts Options, gate *gate) (*server.Options, error) {
	if opts.Dir == "" {
		return nil, errors.New("the embedded server needs a folder")
	}
	config := &server.Options{
		ServerName:                 "sluice",
		JetStream:                  true,
		StoreDir:                   opts.Dir,
		SyncAlways:                 true,
		SyncInterval:               opts.TidyEvery,
		NoSigs:                     true,
		DontListen:                 opts.Listen == "",
		MaxPayload:                 embeddedMaxMessage + headerRoom,
		MaxPending:                 64 * embeddedMaxMessage, // every dataset's reads share one connection
		CustomClientAuthentication: gate,
	}
	if opts.Listen == "" {
		return config, nil
	}
	if opts.Token == "" {
		return nil, fmt.Errorf("listen on %s: subscribers need a token, and none is set", opts.Listen)
	}
	host, portText, splitErr := net.SplitHostPort(opts.Listen)
	port, portErr := strconv.ParseUint(portText, 10, 16)
	if splitErr != nil || portErr != nil {
		return nil, fmt.Errorf("invalid listen address %q: write it as host:port", opts.Listen)
	}
	config.Host, config.Port = host, int(port)
	if port == 0 {
		config.Port = server.RANDOM_PORT // to the server, 0 means 4222
	}
	return config, nil
}

// lockFolder keeps out a second server, which would corrupt the streams.
func lockFolder(dir string) (*flock.Flock, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, "jetstream.lock"))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w", dir, err)
	}
	if !locked {
		return nil, fmt.Errorf("%s is in use by another sluice: stop it, or choose another --data", dir)
	}
	return lock, nil
}

func (e *embedded) connect(token string, log *zap.Logger) (*nats.Conn, error) {
	return nats.Connect("", append(clientOptions(log),
		nats.InProcessServer(e.server),
		nats.Token(token),
		nats.CustomInboxPrefix(ownReplyPrefix),
		nats.Timeout(10*time.Second),
	)...)
}

func (e *embedded) stop() {
	e.server.Shutdown()
	e.server.WaitForShutdown()
	_ = e.lock.Unlock()
}

// serverLog passes on the server's warnings and errors.
type serverLog struct {
	log   *zap.SugaredLogger
	fatal atomic.Pointer[string]
}

func (l *serverLog) Tracef(string, ...any)             {}
func (l *serverLog) Debugf(string, ...any)             {}
func (l *serverLog) Noticef(string, ...any)            {}
func (l *serverLog) Warnf(format string, args ...any)  { l.log.Warnf(format, args...) }
func (l *serverLog) Errorf(format string, args ...any) { l.log.Errorf(format, args...) }

// Fatalf is the only way in which Start reports a failure.
func (l *serverLog) Fatalf(format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	l.fatal.CompareAndSwap(nil, &message)
	l.log.Error(message)
}
