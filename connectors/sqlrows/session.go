package sqlrows

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"sluice/internal/outbound"
)

// loginTime bounds dialling and logging in together.
const loginTime = 10 * time.Second

// Line dials for a driver, and keeps hold of what it dialled: drivers wait for ever on a silent
// server, and read a result to its end before they close it.
type Line struct {
	silence time.Duration
	// silent and lost say how a read failed, which drivers do not pass on.
	silent, lost atomic.Bool

	mu    sync.Mutex
	conns []net.Conn
	cut   bool
}

// DialContext connects through package outbound.
func (l *Line) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := outbound.Dialer.DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.conns = append(l.conns, conn); l.cut {
		_ = conn.Close()
	}
	if network == "udp" { // a question to SQL Server Browser, with a deadline of its own
		return conn, nil
	}
	return watched{conn, l}, nil
}

func (l *Line) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cut = true
	for _, conn := range l.conns {
		_ = conn.Close()
	}
}

type watched struct {
	net.Conn
	line *Line
}

func (w watched) Read(p []byte) (int, error) {
	if w.line.silence > 0 {
		_ = w.SetReadDeadline(time.Now().Add(w.line.silence))
	}
	n, err := w.Conn.Read(p)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		w.line.silent.Store(true)
	} else if err != nil && !errors.Is(err, net.ErrClosed) {
		w.line.lost.Store(true)
	}
	if errors.Is(err, io.EOF) { // or a driver may pass it on as the end of the rows
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

// Session is one connection.
type Session struct {
	driver.Conn
	line *Line
}

// Open logs in. After that, the server may be silent for so long at a time.
func Open(ctx context.Context, connect func(context.Context, *Line) (driver.Conn, error), silence time.Duration) (*Session, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, loginTime, fmt.Errorf("no answer in %s", loginTime))
	defer cancel()
	s := &Session{line: &Line{silence: silence}}
	stop := context.AfterFunc(ctx, s.line.close)
	conn, err := connect(ctx, s.line)
	if !stop() {
		err = context.Cause(ctx)
	}
	if err != nil {
		s.line.close()
		return nil, fmt.Errorf("connect: %w", err)
	}
	s.Conn = conn
	return s, nil
}

// Close logs out.
func (s *Session) Close() {
	_ = s.Conn.Close()
	s.line.close()
}

func (s *Session) explain(err error) error {
	switch {
	case err != nil && s.line.silent.Load():
		return fmt.Errorf("the server sent nothing for %s; if the query needs longer, raise the source's timeout", s.line.silence)
	case err != nil && s.line.lost.Load():
		return fmt.Errorf("the connection was lost: %w", err)
	}
	return err
}

// query gives read the result of a prepared statement. If read fails, the session is of no more use.
func (s *Session) query(ctx context.Context, text string, parameters []driver.Value, read func(driver.Rows) error) (err error) {
	defer func() { err = s.explain(err) }()
	statement, err := s.Conn.(driver.ConnPrepareContext).PrepareContext(ctx, text)
	if err != nil {
		return err
	}
	defer statement.Close()
	if n := statement.NumInput(); n > len(parameters) {
		return errors.New("it has a parameter; leave that out, as the key_column is compared for you")
	}
	named := make([]driver.NamedValue, len(parameters))
	for i, value := range parameters {
		named[i] = driver.NamedValue{Ordinal: i + 1, Value: value}
	}
	rows, err := statement.(driver.StmtQueryContext).QueryContext(ctx, named)
	if err != nil {
		return err
	}
	// A result that was cancelled must not pass for a whole one.
	if err := cmp.Or(read(rows), ctx.Err()); err != nil {
		s.line.close()
		_ = rows.Close()
		return err
	}
	return rows.Close()
}

func (s *Session) describe(ctx context.Context, text string) (columns []Column, _ error) {
	err := s.query(ctx, text, nil, func(rows driver.Rows) error {
		columns = columnsOf(rows)
		return each(rows, func([]driver.Value) error { return nil })
	})
	return columns, err
}

// Texts returns a small result whose values are all text.
func (s *Session) Texts(ctx context.Context, text string, parameters ...driver.Value) (all [][]string, _ error) {
	err := s.query(ctx, text, parameters, func(rows driver.Rows) error {
		return each(rows, func(values []driver.Value) error {
			row := make([]string, len(values))
			for i, value := range values {
				row[i] = fmt.Sprintf("%s", value)
			}
			all = append(all, row)
			return nil
		})
	})
	return all, err
}
