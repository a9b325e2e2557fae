package testenv

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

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
	p := &process{exited: make(chan struct{}), logPath: filepath.Join(dir, "log")}
	log, err := os.Create(p.logPath)
	if err != nil {
		return db, err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	dieWithParent(cmd)
	if err := cmd.Start(); err != nil {
		return db, err
	}
	go func() {
		_ = cmd.Wait()
		close(p.exited)
	}()
	db.Stop = func() {
		_ = cmd.Process.Kill()
		<-p.exited
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	for err == nil {
		if conn, err := net.Dial("tcp", db.Address); err == nil {
			return db, conn.Close()
		}
		select {
		case <-time.After(25 * time.Millisecond):
		case <-p.exited:
			err = errors.New("it exited")
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	db.Stop()
	return db, fmt.Errorf("start %s: %w\n%s", cmd.Path, err, p.logTail())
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
