package postgres

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

// command is a statement that returns rows, itself or by COPY.
type command struct {
	sql        string
	parameters [][]byte // as text
	types      []uint32
	binary     bool
}

const (
	headerBytes = 5 // of a message: its kind and its length
	blockBytes  = 256 << 10
	blocksAhead = 16
	mostRow     = 256 << 20
)

var (
	errGarbled = errors.New("the server's answer does not follow the protocol")
	// copyStart is the signature of a binary COPY, no flags, and no extension.
	copyStart = []byte("PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00")
	copyEnd   = []byte{0xff, 0xff}
)

var blocks = sync.Pool{New: func() any { return new([blockBytes]byte) }}

// stream runs a command, and gives each row to take: a count of fields, then each one's length and
// bytes, which is the same in COPY as in a result. It reads the socket itself, in large blocks and
// on another goroutine; the driver would go through it a message at a time.
func (s *session) stream(ctx context.Context, c command, take func(row []byte) error) error {
	if err := s.within(ctx, s.conn.SyncConn); err != nil {
		return err
	}
	socket := s.conn.Conn()
	reading, stop := context.WithCancel(ctx)
	defer stop()
	keepOpen := context.AfterFunc(reading, func() { _ = socket.Close() })
	s.busy = true
	full := make(chan []byte, blocksAhead)
	var broken error // set before full is closed
	go func() {
		defer close(full)
		if broken = s.send(socket, c); broken == nil {
			broken = s.receive(socket, full)
		}
	}()
	a := answer{take: take}
	var err error
	for block := range full {
		if err == nil {
			if err = cmp.Or(ctx.Err(), a.read(block)); err != nil {
				stop()
			}
		}
		if cap(block) == blockBytes {
			blocks.Put((*[blockBytes]byte)(block[:blockBytes]))
		}
	}
	switch {
	case err != nil:
		return err
	case errors.Is(broken, os.ErrDeadlineExceeded):
		return s.silence()
	case broken != nil:
		return cmp.Or(ctx.Err(), a.fault, fmt.Errorf("read the result: %w", broken))
	}
	if s.busy = !keepOpen(); a.fault == nil && !a.complete {
		return errGarbled
	}
	return a.fault
}

func (s *session) send(socket net.Conn, c command) error {
	bind := &pgproto3.Bind{Parameters: c.parameters}
	if c.binary {
		bind.ResultFormatCodes = []int16{pgproto3.BinaryFormat}
	}
	out := pgproto3.NewFrontend(socket, socket)
	out.SendParse(&pgproto3.Parse{Query: c.sql, ParameterOIDs: c.types})
	out.SendBind(bind)
	out.SendExecute(&pgproto3.Execute{})
	out.SendSync(&pgproto3.Sync{})
	_ = socket.SetWriteDeadline(time.Now().Add(s.timeout))
	return out.Flush()
}

// receive sends on blocks of whole messages, up to the one that says that the server is ready again.
func (s *session) receive(socket net.Conn, full chan<- []byte) error {
	defer func() { _ = socket.SetDeadline(time.Time{}) }()
	block, whole := blocks.Get().(*[blockBytes]byte)[:0], 0
	for {
		_ = socket.SetReadDeadline(time.Now().Add(s.timeout))
		n, err := socket.Read(block[len(block):cap(block)])
		block = block[:len(block)+n]
		size, ready := 0, false
		for !ready && len(block)-whole >= headerBytes {
			if size = messageSize(block[whole:]); size < headerBytes {
				return errGarbled
			} else if size > mostRow {
				return fmt.Errorf("a row is larger than %d MiB; leave its largest column out of the query", mostRow>>20)
			} else if size > len(block)-whole {
				break
			}
			ready, whole, size = block[whole] == 'Z', whole+size, 0
		}
		if ready || err != nil {
			if full <- block[:whole]; ready {
				return nil
			}
			return err
		}
		if len(block) == cap(block) {
			var next []byte
			if size > blockBytes {
				next = make([]byte, 0, size)
			} else {
				next = blocks.Get().(*[blockBytes]byte)[:0]
			}
			next = append(next, block[whole:]...)
			full <- block[:whole]
			// A large row takes as many places in the queue as its size, so that few are held at once.
			for range min(whole/blockBytes-1, blocksAhead) {
				full <- nil
			}
			block, whole = next, 0
		}
	}
}

func messageSize(message []byte) int { return 1 + int(binary.BigEndian.Uint32(message[1:])) }

// answer follows the server's messages.
type answer struct {
	take               func(row []byte) error
	starting, complete bool
	fault              error // the server's
}

func (a *answer) read(block []byte) error {
	for len(block) > 0 {
		size := messageSize(block)
		kind, body := block[0], block[headerBytes:size]
		switch block = block[size:]; kind {
		case 'H': // a COPY begins
			a.starting = true
		case 'd', 'D': // a row of a COPY, or of a result
			if a.starting {
				if !bytes.HasPrefix(body, copyStart) {
					return errGarbled
				}
				body, a.starting = body[len(copyStart):], false
			}
			if len(body) > 0 && !bytes.Equal(body, copyEnd) {
				if err := a.take(body); err != nil {
					return err
				}
			}
		case 'C':
			a.complete = true
		case 'E':
			var response pgproto3.ErrorResponse
			if response.Decode(body) != nil {
				return errGarbled
			}
			a.fault = fmt.Errorf("query: %w", explained(pgconn.ErrorResponseToPgError(&response)))
		}
	}
	return nil
}
