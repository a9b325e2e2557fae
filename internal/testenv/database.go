package testenv

import (
	"context"
	"crypto/rand"
	"net"
	"os/exec"
	"testing"

	"sluice/internal/testserver"
)

// Database is a server, with a user who may do everything.
type Database struct {
	Address, User, Password string
	// Stop kills it, and leaves its files.
	Stop func()
}

// startDatabase returns once the command, which is given a port, takes connections on that.
func startDatabase(ctx context.Context, dir string, command func(db Database, port string) (*exec.Cmd, error)) (db Database, err error) {
	db.User, db.Password = "sluice", rand.Text()
	if db.Address, err = testserver.FreeAddress(); err != nil {
		return db, err
	}
	_, port, _ := net.SplitHostPort(db.Address)
	cmd, err := command(db, port)
	if err != nil {
		return db, err
	}
	p, err := launch(cmd, dir)
	if err != nil {
		return db, err
	}
	db.Stop = p.stop
	return db, p.await(ctx, listening(db.Address))
}

func databaseFor(t testing.TB, program string, start func(context.Context, string) (Database, error)) Database {
	t.Helper()
	Program(t, program)
	db, err := start(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(db.Stop)
	return db
}

// ClosedPort returns an address on loopback at which nothing listens.
func ClosedPort(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", net.JoinHostPort(loopback, "0"))
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}
