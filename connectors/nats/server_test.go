package nats_test

import (
	"fmt"
	"net"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"sluice/connectors/connectortest"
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

// operator returns a server's options, and the .creds file of a user whom it trusts.
func operator(t *testing.T) (server.Options, []byte) {
	must := func(text string, err error) string {
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	top, _ := nkeys.CreateOperator()
	account, _ := nkeys.CreateAccount()
	system, _ := nkeys.CreateAccount()
	user, _ := nkeys.CreateUser()
	claims, resolver := jwt.NewAccountClaims(must(account.PublicKey())), &server.MemAccResolver{}
	claims.Limits.DiskStorage, claims.Limits.MemoryStorage = -1, -1
	for _, c := range []*jwt.AccountClaims{claims, jwt.NewAccountClaims(must(system.PublicKey()))} {
		must("", resolver.Store(c.Subject, must(c.Encode(top))))
	}
	seed, _ := user.Seed()
	file, err := jwt.FormatUserConfig(must(jwt.NewUserClaims(must(user.PublicKey())).Encode(account)), seed)
	must("", err)
	return server.Options{TrustedKeys: []string{must(top.PublicKey())}, AccountResolver: resolver, SystemAccount: must(system.PublicKey())}, file
}

func TestCredentials(t *testing.T) {
	trusting, file := operator(t)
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
