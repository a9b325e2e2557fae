package bus

import (
	"errors"
	"net"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
)

const patience = 20 * time.Second

func TestEmbeddedSyncsQuietlyWithoutASocket(t *testing.T) {
	core, logs := observer.New(zap.DebugLevel)
	b := open(t, Options{Dir: t.TempDir(), Log: zap.New(core)})
	check(t, b.Ready())
	if b.Addr() != "" || !b.embedded.server.Load().JetStreamConfig().SyncAlways {
		t.Errorf("listens on %q with %+v", b.Addr(), b.embedded.server.Load().JetStreamConfig())
	}
	b.Close()
	wantError(t, b.Ready(), ErrUnavailable)
	_, err := b.Publish(t.Context(), "a", nil)
	wantError(t, err, ErrUnavailable)
	if logs.Len() > 0 {
		t.Errorf("logged %v", logs.All())
	}
}

func TestEmbeddedSurvivesARestart(t *testing.T) {
	opts := Options{Dir: t.TempDir()}
	b := open(t, opts)
	_, err := Open(t.Context(), opts)
	wantMessage(t, err, "in use by another sluice")
	reconfigure(t, b, func(c *jetstream.StreamConfig) { c.MaxMsgsPerSubject = 77 })
	first, last := publish(t, b, "a", "1"), publish(t, b, "a", "2")
	check(t, b.Purge(t.Context(), "a", first))
	b.Close()

	b = open(t, opts)
	wantInbox(t, b, "a", last.Stream, "2")
	if quota := must(b.loadInbox(t.Context()))(t).Config.MaxMsgsPerSubject; quota != 77 {
		t.Errorf("the operator's quota became %d", quota)
	}
	check(t, b.Purge(t.Context(), "a", last))
	b.Close()

	// An empty stream that counted from 1 again would have its messages skipped.
	if got, want := publish(t, open(t, opts), "a", "3"), (Position{last.Stream, 3}); got != want {
		t.Errorf("published at %v, want %v", got, want)
	}
}

func TestBadListenOptions(t *testing.T) {
	taken := must(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer taken.Close()
	dir := t.TempDir()
	for want, opts := range map[string]Options{
		"needs a folder":         {},
		"need a token":           {Dir: dir, Listen: "127.0.0.1:0"},
		"write it as host:port":  {Dir: dir, Listen: "4222", Token: "t"},
		"address already in use": {Dir: dir, Listen: taken.Addr().String(), Token: "t"},
		"only the embedded":      {URL: taken.Addr().String(), Listen: "127.0.0.1:0"},
	} {
		_, err := Open(t.Context(), opts)
		wantMessage(t, err, want)
	}
	open(t, Options{Dir: dir}) // no failure kept the lock
}

func listening(t *testing.T) (*Bus, *nats.Conn) {
	b := open(t, Options{Dir: t.TempDir(), Listen: "127.0.0.1:0", Token: "secret"})
	must(nats.Connect(b.Addr(), nats.Token("secret")))(t).Close()
	conn := must(nats.Connect(b.Addr(), nats.Token(SubscriberToken("secret"))))(t)
	t.Cleanup(conn.Close)
	return b, conn
}

func TestSubscribersNeedTheToken(t *testing.T) {
	b, _ := listening(t)
	for _, token := range []string{"", "wrong"} {
		if _, err := nats.Connect(b.Addr(), nats.Token(token)); !errors.Is(err, nats.ErrAuthorization) {
			t.Errorf("token %q gave %v", token, err)
		}
	}
}

func TestSubscribersCanReadEvents(t *testing.T) {
	b, conn := listening(t)
	core := must(conn.SubscribeSync("sluice.events.>"))(t)
	check(t, conn.Flush())
	check(t, b.Announce(t.Context(), "sales", "updated", "sales:1", []byte("event")))

	js := must(jetstream.New(conn))(t)
	stream := must(js.Stream(t.Context(), "SLUICE_EVENTS"))(t)
	durable := must(stream.CreateOrUpdateConsumer(t.Context(), jetstream.ConsumerConfig{Durable: "crm", FilterSubject: "sluice.events.sales.*"}))(t)
	pulled := must(durable.Next())(t)
	check(t, pulled.DoubleAck(t.Context()))
	if floor := must(durable.Info(t.Context()))(t).AckFloor.Stream; floor != 1 {
		t.Errorf("acknowledged through %d", floor)
	}
	check(t, stream.DeleteConsumer(t.Context(), "crm"))
	ordered := must(stream.OrderedConsumer(t.Context(), jetstream.OrderedConsumerConfig{}))(t)
	push := must(must(conn.JetStream())(t).SubscribeSync("sluice.events.>", nats.Durable("old")))(t)

	for way, data := range map[string][]byte{
		"core":    must(core.NextMsg(patience))(t).Data,
		"pull":    pulled.Data(),
		"ordered": must(ordered.Next())(t).Data(),
		"push":    must(push.NextMsg(patience))(t).Data,
		"get":     must(stream.GetMsg(t.Context(), 1))(t).Data,
		"last":    must(stream.GetLastMsgForSubject(t.Context(), "sluice.events.sales.updated"))(t).Data,
	} {
		if string(data) != "event" {
			t.Errorf("%s read %q", way, data)
		}
	}
}

func TestSubscribersCanDoNothingElse(t *testing.T) {
	b, conn := listening(t)
	refusals := make(chan error, 1)
	conn.SetErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { refusals <- err })
	wantRefusal := func(subject string) {
		t.Helper()
		select {
		case err := <-refusals:
			wantError(t, err, nats.ErrPermissionViolation)
			wantMessage(t, err, subject)
		case <-time.After(patience):
			t.Fatalf("%s was allowed", subject)
		}
	}
	replies := must(conn.SubscribeSync("_INBOX.>"))(t)
	check(t, conn.Flush())
	at := publish(t, b, "a", "private")

	for _, subject := range []string{">", "sluice.>", "sluice.inbox.>", ownReplyPrefix + ".>", "$JS.API.>"} {
		must(conn.SubscribeSync(subject))(t)
		wantRefusal(subject)
	}
	for _, subject := range []string{
		inboxSubject(at.Stream, "a"), "sluice.events.a.updated",
		"$JS.API.STREAM.INFO.SLUICE_INBOX", "$JS.API.DIRECT.GET.SLUICE_INBOX", "$JS.API.STREAM.MSG.GET.SLUICE_INBOX",
		"$JS.API.CONSUMER.CREATE.SLUICE_INBOX.c", "$JS.API.STREAM.PURGE.SLUICE_INBOX", "$JS.API.STREAM.CREATE.COPY",
		"$JS.API.STREAM.PURGE.SLUICE_EVENTS", "$JS.API.STREAM.DELETE.SLUICE_EVENTS", "$JS.API.STREAM.UPDATE.SLUICE_EVENTS",
	} {
		check(t, conn.Publish(subject, nil))
		wantRefusal(subject)
	}
	check(t, conn.PublishRequest("$JS.API.INFO", inboxSubject(at.Stream, "a"), nil))
	must(conn.Request("$JS.API.INFO", nil, patience))(t)
	must(replies.NextMsg(patience))(t)
	wantInbox(t, b, "a", at.Stream, "private")
	check(t, conn.Flush())
	if seen, _, _ := replies.Pending(); seen > 0 {
		t.Errorf("a subscriber saw %d of our replies", seen)
	}
}
