package postgres_test

import (
	"context"
	"fmt"
	"net"
	"reflect"
	"strings"
	"testing"
	"time"

	"sluice/connectors"
	"sluice/connectors/connectortest"
	"sluice/connectors/postgres"
	"sluice/internal/testenv"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %.500s\nwant %.500s", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("the error is %v, want %q in it", err, part)
	}
}

func closedPort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return port
}

func newClient(kind, url, query string) connectors.RowReader {
	return postgres.NewReader(kind, url, query, time.Minute)
}

// frames returns what a client emits.
func frames(ctx context.Context, c connectors.RowReader, request connectors.Request) (all []connectors.Rows, _ error) {
	request.Count = func(string, int) {}
	request.Emit = func(rows connectors.Rows) error {
		all = append(all, rows)
		return nil
	}
	err := c.Read(ctx, request)
	return all, err
}

// lines prints rows with | between their values.
func lines(frames []connectors.Rows) (out []string) {
	for _, f := range frames {
		for row := range f.Len {
			var values []string
			for _, v := range f.Columns {
				values = append(values, string(v.AppendText(nil, row)))
			}
			out = append(out, strings.Join(values, "|"))
		}
	}
	return out
}

// sluice is a server with the connection c.
type sluice struct{ *connectortest.Server }

func startSluice(t *testing.T, kind string, db testenv.PostgresDatabase) sluice {
	s := sluice{connectortest.Start(t)}
	s.Define("connections: {c: {type: %s, url: %q}}", kind, db.URL)
	return s
}

// source defines a dataset that is pulled only when asked.
func (s sluice) source(name, query, key string) {
	s.T.Helper()
	if key != "" {
		key = ", key_column: " + key
	}
	s.Define("datasets: {%s: {source: {connection: c, query: %q%s}, paused: true}}", name, query, key)
}

// values returns a column as JSON values, in the order of arrival.
func (s sluice) values(dataset, name string) string {
	s.T.Helper()
	var values []string
	for _, row := range s.All(dataset) {
		values = append(values, string(row[name]))
	}
	return strings.Join(values, " ")
}

// eventually waits for a query to give true.
func eventually(t *testing.T, db testenv.PostgresDatabase, query string) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); db.Run(query)[0] != "t"; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never true: %s", query)
		}
	}
}
