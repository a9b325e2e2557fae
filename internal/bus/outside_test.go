package bus

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"sluice/internal/testenv"
)

// cable is a faulty connection to a server.
type cable struct {
	addr    string
	down    atomic.Bool // new connections fail
	loseAck atomic.Bool // the next acknowledgement breaks the connection
}

func newCable(t *testing.T, url string) *cable {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))(t)
	t.Cleanup(func() { listener.Close() })
	c := &cable{addr: listener.Addr().String()}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go c.carry(client, strings.TrimPrefix(url, "nats://"))
		}
	}()
	return c
}

func (c *cable) carry(client net.Conn, to string) {
	defer client.Close()
	server, err := net.Dial("tcp", to)
	if err != nil {
		return
	}
	defer server.Close()
	if c.down.Load() {
		return
	}
	go func() { _, _ = io.Copy(server, client) }()
	for buffer := make([]byte, 1<<16); ; {
		n, err := server.Read(buffer)
		if err != nil || bytes.Contains(buffer[:n], []byte(`"seq":`)) && c.loseAck.Swap(false) {
			return
		}
		_, _ = client.Write(buffer[:n])
	}
}

func TestALostAcknowledgementStoresOneCopy(t *testing.T) {
	t.Parallel()
	cable := newCable(t, testenv.NATS(t))
	b := open(t, Options{URL: cable.addr})
	cable.loseAck.Store(true)
	at := publish(t, b, "a", "once")
	if cable.loseAck.Load() || at.Seq != 1 {
		t.Fatalf("published at %v; the fault is still armed: %v", at, cable.loseAck.Load())
	}
	wantInbox(t, b, "a", at.Stream, "once")
}

func TestAnOutageFailsInTimeAndBuffersNothing(t *testing.T) {
	t.Parallel()
	cable := newCable(t, testenv.NATS(t))
	core, logs := observer.New(zap.DebugLevel)
	b := open(t, Options{URL: "nats://user:hunter2@" + cable.addr, Log: zap.New(core)})
	publish(t, b, "a", "before")

	changes := b.conn.StatusChanged(nats.RECONNECTING, nats.CONNECTED)
	cable.down.Store(true)
	check(t, b.conn.ForceReconnect())
	<-changes
	wantError(t, b.Ready(), ErrUnavailable)
	start := time.Now()
	_, err := b.Publish(t.Context(), "a", []byte("refused"))
	wantError(t, err, ErrUnavailable)
	if took := time.Since(start); took > giveUpAfter+2*time.Second {
		t.Errorf("gave up after %v", took)
	}

	cable.down.Store(false)
	at := publish(t, b, "a", "after")
	check(t, b.Ready())
	wantInbox(t, b, "a", at.Stream, "before", "after")
	if said := fmt.Sprint(err, logs.All()); strings.Contains(said, "hunter2") || !strings.Contains(said, "lost the connection") {
		t.Errorf("said %s", said)
	}
}

func TestErrorsHideCredentials(t *testing.T) {
	cable := newCable(t, testenv.NATS(t))
	cable.down.Store(true)
	for _, prefix := range []string{"nats://user:hunter2@", "hunter2@"} {
		_, err := Open(t.Context(), Options{URL: prefix + cable.addr})
		wantError(t, err, ErrUnavailable)
		wantMessage(t, err, "connect to "+cable.addr)
		if strings.Contains(err.Error(), "hunter2") {
			t.Errorf("said %v", err)
		}
	}
	for _, prefix := range []string{"nats://user:hunter2%@", "nats://user:hunter2/x@", "nats://hunter2#x@", "nats://hunter2,x@"} {
		_, err := hostsOf(prefix + cable.addr)
		wantMessage(t, err, "percent-encode")
		if strings.Contains(err.Error(), "hunter2") {
			t.Errorf("said %v", err)
		}
	}
}

func TestProcessesShareOneInbox(t *testing.T) {
	opts := Options{URL: testenv.NATS(t)}
	buses, errs := make([]*Bus, 4), make([]error, 4)
	var wg sync.WaitGroup
	for i := range buses {
		wg.Go(func() { buses[i], errs[i] = Open(t.Context(), opts) })
	}
	wg.Wait()
	for i, b := range buses {
		check(t, errs[i])
		t.Cleanup(b.Close)
		publish(t, b, "a", fmt.Sprint(i))
	}
	wantInbox(t, buses[0], "a", must(buses[3].End(t.Context()))(t).Stream, "0", "1", "2", "3")

	// One process recreates the inbox; another still has the old identity.
	check(t, buses[0].js.DeleteStream(t.Context(), inboxStream))
	end := must(buses[0].End(t.Context()))(t)
	publish(t, buses[1], "a", "new")
	wantInbox(t, buses[2], "a", end.Stream, "new")
}

func TestAnInboxThatAnOperatorBroke(t *testing.T) {
	core, logs := observer.New(zap.WarnLevel)
	opts := Options{URL: testenv.NATS(t), Log: zap.New(core)}
	b := open(t, opts)
	reconfigure(t, b, func(c *jetstream.StreamConfig) { c.MaxAge = time.Hour })
	open(t, opts)
	if logs.FilterMessageSnippet("may drop accepted requests").Len() != 1 {
		t.Errorf("logged %v", logs.All())
	}

	check(t, b.js.DeleteStream(t.Context(), inboxStream))
	must(b.js.CreateStream(t.Context(), jetstream.StreamConfig{Name: inboxStream, Subjects: []string{"sluice.inbox.>"}}))(t)
	_, err := Open(t.Context(), opts)
	wantError(t, err, errForeignInbox)
}
