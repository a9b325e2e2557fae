package connectortest

import (
	"io"
	"net"
	"sync/atomic"
	"testing"
)

// Meter relays connections to a test's server, and counts what that sends.
type Meter struct {
	Address string
	sent    atomic.Int64
}

// NewMeter listens on loopback until the test ends.
func NewMeter(t testing.TB, server string) *Meter {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	m := &Meter{Address: listener.Addr().String()}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go m.relay(client, server)
		}
	}()
	return m
}

func (m *Meter) relay(client net.Conn, address string) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, client)
	}()
	_, _ = io.Copy(client, io.TeeReader(server, m))
}

func (m *Meter) Write(p []byte) (int, error) {
	m.sent.Add(int64(len(p)))
	return len(p), nil
}

// Sent returns the bytes so far.
func (m *Meter) Sent() int64 { return m.sent.Load() }
