package testenv

import (
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"
)

// NATS starts a NATS server with JetStream, which syncs every message, and
// returns its URL. It runs in this process, and is reached over TCP.
func NATS(t testing.TB) string {
	t.Helper()
	s, err := server.NewServer(&server.Options{
		Host:       loopback,
		Port:       server.RANDOM_PORT,
		JetStream:  true,
		StoreDir:   t.TempDir(),
		SyncAlways: true,
		NoSigs:     true,
		NoLog:      true,
	})
	if err != nil {
		t.Fatalf("configure nats: %v", err)
	}
	s.Start()
	t.Cleanup(func() {
		s.Shutdown()
		s.WaitForShutdown()
	})
	if !s.ReadyForConnections(30 * time.Second) {
		t.Fatal("nats did not start")
	}
	return s.ClientURL()
}

// NATSOperator returns a server's options, and the .creds file of a user whom it trusts.
func NATSOperator(t testing.TB) (server.Options, []byte) {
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
