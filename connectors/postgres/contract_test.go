package postgres_test

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"
	"time"

	"sluice/connectors/connectortest"
	"sluice/internal/testenv"
)

// bothDialects runs a test for each connector, with a database of its own.
func bothDialects(t *testing.T, test func(t *testing.T, kind string, db testenv.PostgresDatabase)) {
	for _, kind := range []string{"postgres", "redshift"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			test(t, kind, testenv.Postgres(t))
		})
	}
}

func TestContract(t *testing.T) {
	bothDialects(t, func(t *testing.T, kind string, db testenv.PostgresDatabase) {
		reader := db.Name + "_reader"
		db.Run("CREATE ROLE " + reader + " LOGIN PASSWORD 'it''s new' IN ROLE pg_read_all_data")
		host, port, _ := strings.Cut(db.Server.Address, ":")
		connectortest.Rows(t, connectortest.Fixture{
			Connection:  fmt.Sprintf("{type: %s, url: %q}", kind, db.URL),
			Rotated:     fmt.Sprintf(`{type: %s, url: "host=%s port=%s user=%s dbname=%s", password: "it's new"}`, kind, host, port, reader, db.Name),
			Wrong:       fmt.Sprintf(`{type: %s, url: "postgres://admin:%s@%s/%s"}`, kind, connectortest.Secret, db.Server.Address, db.Name),
			Unreachable: fmt.Sprintf(`{type: %s, url: "host=127.0.0.1 port=%s user=admin password=%s"}`, kind, closedPort(t), connectortest.Secret),
			Lists:       true,
			NewSource: func(t *testing.T) connectortest.Source {
				s := contractTable{db.Server.Connect(t, db.Name), "t_" + strings.ToLower(rand.Text())}
				s.Run("CREATE TABLE " + s.name + " (id bigint PRIMARY KEY, day date, at timestamp, code text, note text)")
				return s
			},
		})
	})
}

type contractTable struct {
	testenv.PostgresDatabase
	name string
}

func (s contractTable) Settings(edit int) string {
	return fmt.Sprintf(`query: "select * from %s where %d >= 0"`, s.name, edit)
}

func (s contractTable) Put(rows ...connectortest.Row) {
	var values []string
	for _, r := range rows {
		at := "null"
		if !r.At.IsZero() {
			at = "'" + r.At.Format(time.RFC3339Nano) + "'"
		}
		values = append(values, fmt.Sprintf("(%d, '%s', %s, '%s', '%s')", r.ID, r.Day, at, r.Code, r.Note))
	}
	s.Run("INSERT INTO " + s.name + " VALUES " + strings.Join(values, ", ") +
		" ON CONFLICT (id) DO UPDATE SET (day, at, code, note) = (excluded.day, excluded.at, excluded.code, excluded.note)")
}

func (s contractTable) Delete(id int64) {
	s.Run(fmt.Sprintf("DELETE FROM %s WHERE id = %d", s.name, id))
}
