// Package mysql reads MySQL and MariaDB.
package mysql

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"sluice/connectors"
	"sluice/connectors/sqlrows"
)

// Connector reads the result of a query.
var Connector = connectors.Connector{
	Type: "mysql", Summary: "A query on MySQL or MariaDB", TestedAgainst: "MariaDB 10.11, and not MySQL itself",
	New: func(env connectors.Env) connectors.Client {
		c := &client{connection: connection{secrets: env.Secrets}}
		c.Dialect = sqlrows.Dialect{
			Syntax: sqlrows.MySQL, Connect: c.connect, Begin: c.begin, Wrap: wrap,
			Reading: reading, CanOrder: canOrder, From: from, PrimaryKey: primaryKey, Tables: tables,
		}
		return c
	},
}

const primaryKey = `SELECT column_name FROM information_schema.statistics
WHERE table_schema = COALESCE(NULLIF(?, ''), DATABASE()) AND table_name = ? AND index_name = 'PRIMARY' ORDER BY seq_in_index`

var tables = fmt.Sprintf(`SELECT IF(DATABASE() IS NULL, table_schema, ''), table_name FROM information_schema.tables
WHERE table_schema = DATABASE() OR DATABASE() IS NULL AND table_schema NOT IN ('information_schema', 'mysql', 'performance_schema', 'sys')
ORDER BY 1, 2 LIMIT %d`, connectors.MostListed)

type client struct {
	sqlrows.Client
	connection connection
}

func (c *client) Settings() (_, _ any) { return &c.connection, &c.Source }

func (c *client) connect(ctx context.Context, line *sqlrows.Line) (driver.Conn, error) {
	settings := c.connection.parsed.Clone()
	settings.DialFunc = line.DialContext
	connector, err := mysql.NewConnector(settings)
	if err != nil {
		return nil, err
	}
	return connector.Connect(ctx)
}

var preamble = []string{
	// The server must wait while a slow store holds the reading up, and must not cut the result short.
	"SET NAMES utf8mb4, time_zone = '+00:00', net_write_timeout = 3600, sql_select_limit = 18446744073709551615",
	"SET SESSION TRANSACTION READ ONLY",
	"START TRANSACTION READ ONLY",
}

const whoAmI = "SELECT CONCAT(@@hostname, ':', @@port), CAST(CONNECTION_ID() AS CHAR)"

func (c *client) begin(ctx context.Context, s *sqlrows.Session) (func(running bool), error) {
	for _, statement := range preamble {
		if err := execute(ctx, s, statement); err != nil {
			return nil, err
		}
	}
	server, id, err := identify(ctx, s)
	return func(running bool) {
		if running {
			c.kill(context.WithoutCancel(ctx), server, id)
		}
	}, err
}

func identify(ctx context.Context, s *sqlrows.Session) (server string, id uint64, err error) {
	rows, err := s.Texts(ctx, whoAmI)
	if len(rows) != 1 {
		return "", 0, cmp.Or(err, errors.New("the server gave no connection id"))
	}
	id, err = strconv.ParseUint(rows[0][1], 10, 64)
	return rows[0][0], id, err
}

// kill stops a query, which otherwise runs on until it has a row to send to its closed connection.
func (c *client) kill(ctx context.Context, server string, id uint64) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	s, err := sqlrows.Open(ctx, c.connect, 0)
	if err != nil {
		return
	}
	defer s.Close()
	// Behind a load balancer, the id could be that of a stranger on another server.
	if reached, _, err := identify(ctx, s); err == nil && reached == server {
		_ = execute(ctx, s, fmt.Sprint("KILL QUERY ", id))
	}
}

func execute(ctx context.Context, s *sqlrows.Session, statement string) error {
	_, err := s.Conn.(driver.ExecerContext).ExecContext(ctx, statement, nil)
	return err
}

func wrap(q sqlrows.Query, s sqlrows.Select) string {
	parts := []string{"SELECT", cmp.Or(s.Columns, "*"), "FROM (" + q.Text + ") AS q"}
	for clause := range slices.Chunk([]string{"WHERE", s.Where, "ORDER BY", s.OrderBy, "LIMIT", s.Limit}, 2) {
		if clause[1] != "" {
			parts = append(parts, clause...)
		}
	}
	return strings.Join(parts, " ")
}
