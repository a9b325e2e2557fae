// Package postgres reads the result of a query from PostgreSQL, or from Amazon Redshift, which
// speaks its protocol. It also mirrors tables in PostgreSQL.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"sluice/connectors"
	"sluice/internal/wire"
)

// Connector reads PostgreSQL.
var Connector = connectors.Connector{
	Type: "postgres", Summary: "The result of a query on PostgreSQL", TestedAgainst: "PostgreSQL 15",
	New: newMirror,
}

// dialect is what differs between the two servers.
type dialect struct {
	port string
	// begin opens a read-only transaction, and fixes the settings that change how values are written.
	begin string
	// tables lists schemas and names, in order.
	tables string
	// backslashes says that they escape in every string, and not only in E'…'.
	backslashes bool
	// binary says that results come in binary, and by COPY where they have no parameter.
	binary bool
	// readings says how each field is read.
	readings func(*session, context.Context, []pgconn.FieldDescription) ([]reading, error)
	// identity, if not nil, names the fields that identify a row.
	identity func(*session, context.Context, []pgconn.FieldDescription) ([]string, error)
}

var postgres = dialect{
	port: "5432", binary: true, readings: (*session).binaryReadings, identity: (*session).primaryKey,
	// These are local to the transaction, since a pooler lends the session to others afterwards.
	begin: `BEGIN READ ONLY; SET LOCAL timezone = 'UTC'; SET LOCAL datestyle = 'ISO'; SET LOCAL intervalstyle = 'postgres';
		SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = 'hex'; SET LOCAL standard_conforming_strings = on`,
	tables: `SELECT n.nspname, c.relname FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
		WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition AND n.nspname !~ '^(pg_|information_schema$)'
		AND pg_catalog.has_schema_privilege(n.oid, 'USAGE') AND pg_catalog.has_table_privilege(c.oid, 'SELECT') ORDER BY 1, 2`,
}

type connection struct {
	URL      string        `key:"url" required:"true" secret:"url" doc:"the server, as postgres://user:password@host:port/database?sslmode=verify-full or as host=… user=…"`
	Password string        `key:"password" secret:"true" doc:"the password, in place of one in the url"`
	Timeout  time.Duration `key:"timeout" default:"30m" doc:"how long the server may send nothing before a pull fails"`
}

func (c *connection) Check() error {
	if c.Timeout <= 0 {
		return errors.New("timeout: it must be more than zero")
	}
	_, err := parseAddress(c.URL)
	return err
}

type source struct {
	Query string `key:"query" required:"true" doc:"one SELECT, which runs in a read-only transaction"`

	backslashes bool
}

func (s *source) Check() error {
	_, err := s.statement()
	return err
}

// client holds no connection between calls.
type client struct {
	dialect
	connection connection
	source     source
	env        connectors.Env
}

func (d dialect) newClient(env connectors.Env) connectors.Client {
	return &client{dialect: d, env: env, source: source{backslashes: d.backslashes}}
}

func (c *client) Settings() (_, _ any) { return &c.connection, &c.source }
func (c *client) Close()               {}

func (c *client) Test(ctx context.Context) error {
	s, err := c.open(ctx)
	if err == nil {
		s.close(ctx)
	}
	return err
}

func (c *client) List(ctx context.Context) (found []wire.Pullable, _ error) {
	s, err := c.open(ctx)
	if err != nil {
		return nil, err
	}
	defer s.close(ctx)
	rows, err := s.ask(ctx, fmt.Sprintf("%s LIMIT %d", c.tables, connectors.MostListed))
	if err != nil {
		return nil, fmt.Errorf("list the tables: %w", err)
	}
	for _, row := range rows {
		schema, name := string(row[0]), string(row[1])
		query := "select * from " + quoteName(schema) + "." + quoteName(name)
		found = append(found, wire.Pullable{Name: schema + "." + name, Source: map[string]string{"query": query}})
	}
	return found, nil
}

func quoteName(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func (c *client) Read(ctx context.Context, request connectors.Request) error {
	query, err := c.source.statement()
	if err != nil {
		return err
	}
	s, err := c.open(ctx)
	if err != nil {
		return err
	}
	defer s.close(ctx)
	p, err := c.plan(ctx, s, query, request)
	if err != nil {
		return err
	}
	frames := newFramer(p, request)
	if err := s.stream(ctx, p.command, frames.add); err != nil {
		return err
	}
	return frames.finish()
}
