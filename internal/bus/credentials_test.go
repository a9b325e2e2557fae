package bus

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"sluice/internal/testenv"
)

func TestCredentialsAndCertificates(t *testing.T) {
	t.Parallel()
	options, text := testenv.NATSOperator(t)
	creds := filepath.Join(t.TempDir(), "user.creds")
	check(t, os.WriteFile(creds, text, 0o600))
	cert, key := testenv.Certificate(t, t.TempDir())
	options.TLSConfig = must(server.GenTLSConfig(&server.TLSConfigOpts{CertFile: cert, KeyFile: key, CaFile: cert, Verify: true}))(t)
	options.Host, options.Port, options.JetStream, options.StoreDir, options.NoSigs, options.NoLog = "127.0.0.1", server.RANDOM_PORT, true, t.TempDir(), true, true
	s := must(server.NewServer(&options))(t)
	s.Start()
	t.Cleanup(s.WaitForShutdown)
	t.Cleanup(s.Shutdown)
	if !s.ReadyForConnections(time.Minute) {
		t.Fatal("nats did not start")
	}
	for _, lacking := range []Options{{CA: cert, Cert: cert, Key: key}, {Creds: creds, Cert: cert, Key: key}, {Creds: creds, CA: cert}} {
		lacking.URL = s.ClientURL()
		_, err := Open(t.Context(), lacking)
		wantError(t, err, ErrUnavailable)
	}
	b := open(t, Options{URL: s.ClientURL(), Creds: creds, CA: cert, Cert: cert, Key: key})
	wantInbox(t, b, "a", publish(t, b, "a", "sealed").Stream, "sealed")
}
