package nats_test

import (
	"fmt"
	"net"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"sluice/connectors/connectortest"
	"sluice/internal/testenv"
)

func run(t *testing.T, options server.Options) *server.Server {
	options.Host, options.JetStream, options.NoSigs, options.NoLog = "127.0.0.1", true, true, true
	if options.Port == 0 {
		options.Port, options.StoreDir = server.RANDOM_PORT, t.TempDir()
	}
	s, err := server.NewServer(&options)
	if err != nil {
		t.Fatal(err)
	}
	s.Start()
	t.Cleanup(func() { stop(s) })
	if !s.ReadyForConnections(30 * time.Second) {
		t.Fatal("nats did not start")
	}
	return s
}

func stop(s *server.Server) {
	s.Shutdown()
	s.WaitForShutdown()
}

func TestFollowingOutlastsARestartOfNATS(t *testing.T) {
	options := server.Options{Port: server.RANDOM_PORT, StoreDir: t.TempDir()}
	s := run(t, options)
	options.Port = s.Addr().(*net.TCPAddr).Port
	r := startAt(t, s.ClientURL())
	r.define("subject: shop.a", "")
	r.numbers("shop.a", 1)
	r.eventually("1")
	stop(s)
	run(t, options)
	r.connect()
	r.numbers("shop.a", 2)
	r.eventually("1 2")
}

func TestCredentials(t *testing.T) {
	trusting, file := testenv.NATSOperator(t)
	for name, c := range map[string]struct {
		options  server.Options
		option   nats.Option
		settings string
	}{
		"token":    {server.Options{Authorization: "right-one"}, nats.Token("right-one"), "token: right-one"},
		"password": {server.Options{Username: "u", Password: "right-one"}, nats.UserInfo("u", "right-one"), "username: u, password: right-one"},
		"creds":    {trusting, nats.UserCredentialBytes(file), fmt.Sprintf("credentials: %q", file)},
	} {
		t.Run(name, func(t *testing.T) {
			r := startAt(t, run(t, c.options).ClientURL(), c.option)
			r.numbers("shop.a", 1)
			r.define("subject: shop.a", byHand)
			r.WantFailures(
				fmt.Sprintf("{type: nats, url: %q, token: %s}", r.url, connectortest.Secret),
				fmt.Sprintf("{type: nats, url: 'nats://u:%s@%s'}", connectortest.Secret, r.url[len("nats://"):]),
			)
			r.Define("connections: {c: {type: nats, url: %q, %s}}", r.url, c.settings)
			r.Must(r.TestConnection(t.Context(), "c"))
			r.pull("1")
		})
	}
}
