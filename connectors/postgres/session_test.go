package postgres_test

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"sluice/connectors"
	"sluice/connectors/postgres"
	"sluice/internal/testenv"
)

const (
	others     = "FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'sluice'"
	noneIsLeft = "SELECT count(*) = 0 " + others
)

func TestCancellingStopsTheQuery(t *testing.T) {
	bothDialects(t, func(t *testing.T, kind string, db testenv.PostgresDatabase) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		ended := make(chan error, 1)
		go func() {
			_, err := frames(ctx, newClient(kind, db.URL, "select pg_sleep(600)"), connectors.Request{})
			ended <- err
		}()
		eventually(t, db, "SELECT count(*) = 1 "+others+" AND wait_event = 'PgSleep'")
		cancel()
		equal(t, "error", <-ended, context.Canceled)
		eventually(t, db, noneIsLeft)

		enough := errors.New("enough")
		err := newClient(kind, db.URL, "select generate_series(1, 1e12::bigint)").Read(t.Context(), connectors.Request{
			Emit: func(connectors.Rows) error { return enough },
		})
		equal(t, "Emit's error", err, enough)
		eventually(t, db, noneIsLeft)
	})
}

func TestEditedSourceIsPulledAtOnce(t *testing.T) {
	t.Parallel()
	db := testenv.Postgres(t)
	s := startSluice(t, "postgres", db)
	s.source("d", "select 1 as id from pg_sleep(600)", "")
	ended := make(chan error, 1)
	go func() {
		_, err := s.Refresh(t.Context(), "d", false)
		ended <- err
	}()
	eventually(t, db, "SELECT count(*) = 1 "+others+" AND wait_event = 'PgSleep'")
	s.source("d", "select 2 as id", "")
	check(t, <-ended)
	equal(t, "ids", s.values("d", "id"), "2")
}

// relay passes on the first bytes of each of the database's answers, and then hangs up or goes silent.
func relay(t *testing.T, db testenv.PostgresDatabase, bytes int64, hangUp bool) (url string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for front, err := listener.Accept(); err == nil; front, err = listener.Accept() {
			go func() {
				defer front.Close()
				back, err := net.Dial("tcp", db.Server.Address)
				if err != nil {
					return
				}
				defer back.Close()
				go func() { _, _ = io.Copy(back, front) }()
				if n, _ := io.CopyN(front, back, bytes); n == bytes && !hangUp {
					<-t.Context().Done()
				}
			}()
		}
	}()
	return strings.Replace(db.URL, db.Server.Address, listener.Addr().String(), 1)
}

func TestDeadPeer(t *testing.T) {
	t.Parallel()
	db := testenv.Postgres(t)
	for name, c := range map[string]struct {
		bytes  int64
		hangUp bool
		cause  string
	}{
		"silent from the start": {0, false, "sent nothing for 2s"},
		"silent midway":         {1 << 20, false, "sent nothing for 2s"},
		"gone midway":           {1 << 20, true, "read the result"},
	} {
		t.Run(name, func(t *testing.T) {
			reader := postgres.NewReader("postgres", relay(t, db, c.bytes, c.hangUp), "select generate_series(1, 1000000)", 2*time.Second)
			_, err := frames(t.Context(), reader, connectors.Request{})
			wantError(t, err, c.cause)
		})
	}
}
