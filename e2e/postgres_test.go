package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"sluice/internal/testenv"
	"sluice/internal/testserver"
)

// joined returns a table's rows, sorted, with | between the values of some columns.
func (s server) joined(table string, columns ...string) (lines []string) {
	s.t.Helper()
	for _, row := range s.rows(table) {
		var values []string
		for _, name := range columns {
			values = append(values, fmt.Sprint(row[name]))
		}
		lines = append(lines, strings.Join(values, "|"))
	}
	slices.Sort(lines)
	return lines
}

func TestPostgresWritersCommitOutOfOrderWhileSluiceIsKilled(t *testing.T) {
	t.Parallel()
	const writers, rounds = 4, 40
	seed := rand.Uint64()
	t.Log("seed", seed)
	db := testenv.Postgres(t)
	db.Run(`CREATE TABLE events (id bigserial PRIMARY KEY, note text DEFAULT md5(random()::text));
		CREATE TABLE accounts (id int PRIMARY KEY, balance int, updated_at timestamptz);
		INSERT INTO accounts SELECT i, 0, now() - i * interval '1 hour' FROM generate_series(1, 500) i`)
	s := serve(t, fmt.Sprintf(`
connections: {shop: {type: postgres, url: %q}}
datasets:
  events: {source: {connection: shop, query: select * from events, key_column: id}}
  accounts: {source: {connection: shop, query: select * from accounts, key_column: updated_at}, update: merge, primary_key: [id]}`, db.URL))

	var connections []testenv.PostgresDatabase
	for range writers {
		connections = append(connections, db.Server.Connect(t, db.Name))
	}
	written := make(chan struct{})
	var working sync.WaitGroup
	t.Cleanup(working.Wait)
	working.Go(func() {
		defer close(written)
		random := rand.New(rand.NewPCG(seed, 1))
		// Writers wait for each other after a round, so that however slow one is, it stays within the lookback.
		for range rounds {
			var round sync.WaitGroup
			for w, connection := range connections {
				work := fmt.Sprintf(`BEGIN; INSERT INTO events SELECT FROM generate_series(1, %d);
					INSERT INTO accounts SELECT %d + %d * i, 1, now() FROM generate_series(1, 5) i
					ON CONFLICT (id) DO UPDATE SET balance = accounts.balance + 1, updated_at = now();
					SELECT pg_sleep(%f); %s`, 1+random.IntN(100), w+writers*random.IntN(200), writers, random.Float64()/5,
					[]string{"COMMIT", "COMMIT", "COMMIT", "ROLLBACK"}[random.IntN(4)])
				round.Go(func() {
					if _, err := connection.Try(work); err != nil {
						t.Error(err)
					}
				})
			}
			round.Wait()
		}
	})
	writing := func() bool {
		select {
		case <-written:
			return false
		case <-time.After(5 * time.Millisecond):
			return true
		}
	}
	for _, name := range []string{"events", "accounts"} {
		working.Go(func() {
			for writing() {
				_, _ = s.Refresh(t.Context(), name, false) // fails whenever the server is killed
			}
		})
	}
	kills := 0
	for random := rand.New(rand.NewPCG(seed, 2)); writing(); kills++ {
		time.Sleep(time.Duration(random.IntN(600)) * time.Millisecond)
		s.Kill()
		check(t, s.Restart())
	}
	working.Wait()

	for name, value := range map[string]string{"events": "note", "accounts": "balance"} {
		s.refresh(name)
		want := db.Run("SELECT id, " + value + " FROM " + name)
		slices.Sort(want)
		equal(t, name, s.joined(name, "id", value), want)
		equal(t, "an idle refresh of "+name, s.refresh(name), nil)
		t.Logf("%s: %d rows in %d batches, through %d kills", name, len(want), len(s.batches(name)), kills)
	}
}

func TestPostgresZonelessKeyInAnotherZone(t *testing.T) {
	t.Parallel()
	for _, zones := range [][2]string{{"Asia/Tokyo", "UTC"}, {"UTC", "Asia/Tokyo"}, {"Asia/Tokyo", "America/Los_Angeles"}} {
		t.Run(fmt.Sprintf("Sluice in %s and the database in %s", zones[0], zones[1]), func(t *testing.T) {
			db := testenv.Postgres(t)
			db.Run(fmt.Sprintf("ALTER DATABASE %s SET timezone = '%s'; SET timezone = '%[2]s'", db.Name, zones[1]))
			db.Run("CREATE TABLE t (id serial, at timestamp)")
			s := start(t, testserver.Options{Env: []string{"TZ=" + zones[0]}})
			s.apply(fmt.Sprintf("connections: {c: {type: postgres, url: %q}}\n", db.URL) +
				"datasets: {d: {source: {connection: c, query: select * from t, key_column: at}}}")
			for _, age := range []string{"30 hours", "29 hours", "29 hours 2 minutes", "2 hours", "0", "1 minute", "0"} {
				db.Run("INSERT INTO t (at) VALUES (date_trunc('second', localtimestamp) - interval '" + age + "')")
				s.refresh("d")
				equal(t, "rows", s.joined("d", "id", "at"), db.Run(`SELECT id, to_char(at, 'YYYY-MM-DD"T"HH24:MI:SS"Z"') FROM t ORDER BY id`))
			}
		})
	}
}
