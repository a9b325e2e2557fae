package bus

import (
	"cmp"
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

// restartRoom is the disk space without which a server that has failed to write is left as it is.
const restartRoom = 16 << 20

// embedded is a NATS server in this process.
type embedded struct {
	opts   Options
	log    *zap.Logger
	server atomic.Pointer[server.Server]
	gate   *gate
	lock   *flock.Flock
}

func startEmbedded(opts Options, log *zap.Logger) (e *embedded, err error) {
	if opts.Dir == "" {
		return nil, errors.New("the embedded server needs a folder")
	}
	e = &embedded{opts: opts, log: log, gate: newGate(opts.Token)}
	if e.lock, err = lockFolder(opts.Dir); err != nil {
		return nil, err
	}
	if err := e.start(); err != nil {
		e.stop()
		return nil, err
	}
	return e, nil
}

func (e *embedded) start() error {
	config, err := serverOptions(e.opts, e.gate)
	if err != nil {
		return err
	}
	s, err := server.NewServer(config)
	if err != nil {
		return fmt.Errorf("configure the embedded server: %w", err)
	}
	defer e.server.Store(s)
	logger := &serverLog{log: e.log.Named("nats").Sugar()}
	s.SetLogger(logger, false, false)
	s.Start() // returns once the streams are recovered and the socket is bound
	if fatal := logger.fatal.Load(); fatal != nil {
		return fmt.Errorf("start the embedded server: %s", *fatal)
	}
	if !s.ReadyForConnections(10 * time.Second) {
		return errors.New("start the embedded server: not ready in time")
	}
	events, err := s.RegisterAccount(eventsAccount)
	if err == nil {
		err = events.EnableJetStream(nil, nil)
	}
	if err != nil {
		return fmt.Errorf("start the embedded server: %w", err)
	}
	e.gate.events.Store(events)
	return nil
}

func (e *embedded) broken() bool {
	s := e.server.Load()
	return !s.Running() || !s.JetStreamEnabled() || s.Healthz(nil).Error != ""
}

// restart has the server read its files anew. Its clients reconnect by themselves.
func (e *embedded) restart() error {
	trial := filepath.Join(e.opts.Dir, "room")
	if err := cmp.Or(os.WriteFile(trial, make([]byte, restartRoom), 0o600), os.Remove(trial)); err != nil {
		return fmt.Errorf("the embedded server's disk cannot be written to: %w", err)
	}
	e.log.Info("starting the embedded JetStream again after a failure")
	e.shutDown()
	return e.start()
}

// InProcessConn implements nats.InProcessConnProvider.
func (e *embedded) InProcessConn() (net.Conn, error) { return e.server.Load().InProcessConn() }

func serverOptions(opts Options, gate *gate) (*server.Options, error) {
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
	config.Host, config.Port, config.TLSConfig = host, int(port), opts.TLS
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
		nats.InProcessServer(e),
		nats.Token(token),
		nats.CustomInboxPrefix(ownReplyPrefix),
		nats.Timeout(10*time.Second),
	)...)
}

func (e *embedded) stop() {
	e.shutDown()
	_ = e.lock.Unlock()
}

func (e *embedded) shutDown() {
	if s := e.server.Load(); s != nil {
		e.gate.events.Store(nil)
		s.Shutdown()
		s.WaitForShutdown()
	}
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
