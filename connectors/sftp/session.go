package sftp

import (
	"context"
	"errors"
	"fmt"
	"net"
	"path"
	"strings"
	"sync/atomic"
	"time"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"

	"sluice/internal/outbound"
)

// Session is a user who is logged in. Make each call on Client within Watch.
type Session struct {
	Client *sftp.Client
	folder string
	line   *line
}

// Dial logs in.
func (c *Connection) Dial(ctx context.Context) (*Session, error) {
	whole, err := c.resolved()
	if err != nil {
		return nil, err
	}
	s, err := whole.dial(ctx)
	if err != nil {
		return nil, fmt.Errorf("connect to %s: %w", whole.address(), err)
	}
	return s, nil
}

// dial asks for each type of key in turn: a server shows one for each connection, and a fingerprint
// does not say which it is of.
func (c *Connection) dial(ctx context.Context) (*Session, error) {
	keys, err := parseHostKeys(c.HostKey)
	if err != nil {
		return nil, err
	}
	logins, err := c.logins()
	if err != nil {
		return nil, err
	}
	settings := ssh.ClientConfig{User: c.Username, Auth: logins, HostKeyCallback: func(_ string, _ net.Addr, key ssh.PublicKey) error { return keys.check(key) }}
	var offered []ssh.PublicKey
	for range len(keyTypes) + 1 {
		if settings.HostKeyAlgorithms = keys.algorithms(offered); settings.HostKeyAlgorithms == nil {
			break
		}
		s, err := c.login(ctx, settings)
		unknown, refused := errors.AsType[unknownKey](err)
		disagreed, _ := errors.AsType[*ssh.AlgorithmNegotiationError](err)
		switch lacking := disagreed != nil && disagreed.What == "host key"; {
		case refused:
			offered = append(offered, unknown.PublicKey)
		case lacking && offered != nil:
			return nil, mismatch(offered)
		case lacking:
			keys.types = keyTypes // to learn what it has instead
		case err != nil && strings.Contains(err.Error(), "unable to authenticate"):
			return nil, fmt.Errorf("the server refused the login of %q; check username, and password or private_key", c.Username)
		default:
			return s, err
		}
	}
	if offered == nil {
		return nil, errors.New("the server has no Ed25519, ECDSA or RSA host key")
	}
	return nil, mismatch(offered)
}

func (c *Connection) login(ctx context.Context, settings ssh.ClientConfig) (*Session, error) {
	conn, err := outbound.Dialer.DialContext(ctx, "tcp", c.address())
	if err != nil {
		return nil, err
	}
	s := &Session{folder: c.Folder, line: &line{Conn: conn, timeout: c.Timeout}}
	err = s.Watch(ctx, func() error {
		secured, channels, requests, err := ssh.NewClientConn(s.line, c.address(), &settings)
		if err == nil {
			s.Client, err = sftp.NewClient(ssh.NewClient(secured, channels, requests))
		}
		return err
	})
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Path returns the server's name for a path of a definition.
func (s *Session) Path(name string) string { return path.Join(s.folder, name) }

// Close does not wait for the server.
func (s *Session) Close() { _ = s.line.Close() }

// Watch runs a call. If the context ends or the server falls silent, it ends the session, which is
// the only way to end a request.
func (s *Session) Watch(ctx context.Context, call func() error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timer := time.AfterFunc(s.line.timeout, func() { cancel(fmt.Errorf("the server sent nothing for %v", s.line.timeout)) })
	defer timer.Stop()
	s.line.silence.Store(timer)
	defer s.line.silence.Store(nil)
	stop := context.AfterFunc(ctx, s.Close)
	err := call()
	if !stop() {
		return context.Cause(ctx)
	}
	return err
}

// line puts off the timer of a call whenever bytes arrive. Between calls there is none, so a session
// may lie idle while a file is worked on.
type line struct {
	net.Conn
	timeout time.Duration
	silence atomic.Pointer[time.Timer]
}

func (l *line) Read(p []byte) (int, error) {
	n, err := l.Conn.Read(p)
	if timer := l.silence.Load(); timer != nil && n > 0 {
		timer.Reset(l.timeout)
	}
	return n, err
}
