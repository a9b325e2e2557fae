package testenv

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"sluice/internal/testserver"
)

// PostgresServer is a PostgreSQL of its own, whose superuser is admin. It does not sync its files.
type PostgresServer struct {
	Address, Password string
	// Data is its data folder.
	Data     string
	lifeline io.Closer
	exited   chan struct{}
}

// PostgresProgram returns the path of one of PostgreSQL's programs, which Debian keeps off PATH.
// If it is not in Debian's place, that is only its name.
func PostgresProgram(name string) string {
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/postgres"); found != nil {
		return filepath.Join(filepath.Dir(found[len(found)-1]), name)
	}
	return name
}

// superviseScript stops the server and removes its folder once its input closes, so also when the
// process that started it is killed.
const superviseScript = `trap '' INT TERM; exec 3<&0
"$1" -D data -U admin -E UTF8 --locale=C -A scram-sha-256 --pwfile=password --no-sync || exit
"$2" -D data -h 127.0.0.1 -p "$3" -k '' -F -c timezone=UTC -c max_wal_size=256MB -c wal_level=minimal -c max_wal_senders=0 &
server=$!
(read -r _ <&3; kill -QUIT $server) &
wait $server
cat <&3; rm -rf "$PWD"`

// StartPostgres returns once the server takes connections.
func StartPostgres(ctx context.Context) (_ *PostgresServer, err error) {
	s := &PostgresServer{Password: rand.Text(), exited: make(chan struct{})}
	if s.Address, err = testserver.FreeAddress(); err != nil {
		return nil, err
	}
	_, port, _ := net.SplitHostPort(s.Address)
	dir, err := os.MkdirTemp("", "sluice-postgres-")
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = os.RemoveAll(dir)
		}
	}()
	s.Data = filepath.Join(dir, "data")
	log, err := os.Create(filepath.Join(dir, "log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	if err := errors.Join(handOver(dir), s.WriteFile("../password", []byte(s.Password))); err != nil {
		return nil, err
	}
	args := []string{"sh", "-c", superviseScript, "sh", PostgresProgram("initdb"), PostgresProgram("postgres"), port}
	if os.Geteuid() == 0 {
		id := strconv.Itoa(nobody)
		args = append([]string{"setpriv", "--reuid", id, "--regid", id, "--clear-groups"}, args...)
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C"}, log, log
	if s.lifeline, err = cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = cmd.Wait()
		close(s.exited)
	}()
	if err := s.await(ctx); err != nil {
		printed, _ := os.ReadFile(log.Name())
		s.Stop()
		return nil, fmt.Errorf("start PostgreSQL: %w\n%s", err, printed)
	}
	return s, nil
}

// nobody runs the server in place of root, as which it refuses to run.
const nobody = 65534

func handOver(path string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	return os.Chown(path, nobody, nobody)
}

// WriteFile puts a file of the server's own in its data folder.
func (s *PostgresServer) WriteFile(name string, data []byte) error {
	path := filepath.Join(s.Data, name)
	return errors.Join(os.WriteFile(path, data, 0o600), handOver(path))
}

func (s *PostgresServer) await(ctx context.Context) error {
	for deadline := time.After(2 * time.Minute); ; {
		conn, err := pgconn.Connect(ctx, s.URL("postgres"))
		if err == nil {
			return conn.Close(ctx)
		}
		select {
		case <-time.After(25 * time.Millisecond):
		case <-s.exited:
			return errors.New("it exited")
		case <-ctx.Done():
			return ctx.Err()
		case <-deadline:
			return err
		}
	}
}

// URL reaches a database as the superuser.
func (s *PostgresServer) URL(database string) string {
	return fmt.Sprintf("postgres://admin:%s@%s/%s?sslmode=disable", s.Password, s.Address, database)
}

// Stop ends the server and removes its files.
func (s *PostgresServer) Stop() {
	_ = s.lifeline.Close()
	<-s.exited
}

var sharedPostgres = sync.OnceValues(func() (*PostgresServer, error) { return StartPostgres(context.Background()) })

// PostgresDatabase is a database, with a connection to it for one goroutine.
type PostgresDatabase struct {
	Server    *PostgresServer
	Name, URL string
	t         testing.TB
	conn      *pgconn.PgConn
}

// Postgres returns a new database on the one server that a package's tests share.
func Postgres(t testing.TB) PostgresDatabase {
	t.Helper()
	Program(t, PostgresProgram("postgres"))
	s, err := sharedPostgres()
	if err != nil {
		t.Fatal(err)
	}
	name := "db_" + strings.ToLower(rand.Text())
	first := s.Connect(t, "postgres")
	first.Run("CREATE DATABASE " + name)
	_ = first.conn.Close(t.Context())
	return s.Connect(t, name)
}

// Connect opens a connection that lasts as long as the test.
func (s *PostgresServer) Connect(t testing.TB, database string) PostgresDatabase {
	t.Helper()
	conn, err := pgconn.Connect(t.Context(), s.URL(database))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return PostgresDatabase{s, database, s.URL(database), t, conn}
}

// Try runs statements, and returns the last one's rows, with | between their values.
func (d PostgresDatabase) Try(sql string) (rows []string, _ error) {
	results, err := d.conn.Exec(d.t.Context(), sql).ReadAll()
	if err != nil {
		return nil, fmt.Errorf("%w in %.300s", err, sql)
	}
	for _, row := range results[len(results)-1].Rows {
		values := make([]string, len(row))
		for i, value := range row {
			values[i] = string(value)
		}
		rows = append(rows, strings.Join(values, "|"))
	}
	return rows, nil
}

// Run is Try, and ends the test at an error.
func (d PostgresDatabase) Run(sql string) []string {
	d.t.Helper()
	rows, err := d.Try(sql)
	if err != nil {
		d.t.Fatal(err)
	}
	return rows
}
