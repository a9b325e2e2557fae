// Package sqlserver reads Microsoft SQL Server.
package sqlserver

import (
	"cmp"
	"context"
	"database/sql/driver"
	"fmt"
	"slices"

	mssql "github.com/microsoft/go-mssqldb"

	"sluice/connectors"
	"sluice/connectors/sqlrows"
)

// Connector reads the result of a query.
var Connector = connectors.Connector{
	Type: "sqlserver", Summary: "A query on Microsoft SQL Server",
	TestedAgainst: "a mock that speaks TDS to the real driver, and never a real SQL Server",
	New: func(connectors.Env) connectors.Client {
		c := &client{}
		c.Dialect = sqlrows.Dialect{
			Syntax: sqlrows.TransactSQL, Connect: c.connect, Begin: begin, Wrap: wrap,
			Reading: reading, CanOrder: canOrder, From: from, PrimaryKey: primaryKey, Tables: tables,
		}
		return c
	},
}

const primaryKey = `SELECT COL_NAME(c.object_id, c.column_id) FROM sys.indexes AS i
JOIN sys.index_columns AS c ON c.object_id = i.object_id AND c.index_id = i.index_id
WHERE i.is_primary_key = 1 AND c.key_ordinal > 0
AND i.object_id = OBJECT_ID(COALESCE(QUOTENAME(NULLIF(@p1, N'')) + N'.', N'') + QUOTENAME(@p2)) ORDER BY c.key_ordinal`

var tables = fmt.Sprintf("SELECT TOP (%d) TABLE_SCHEMA, TABLE_NAME FROM INFORMATION_SCHEMA.TABLES ORDER BY 1, 2", connectors.MostListed)

type client struct {
	sqlrows.Client
	connection connection
}

func (c *client) Settings() (_, _ any) { return &c.connection, &c.Source }

func (c *client) connect(ctx context.Context, line *sqlrows.Line) (driver.Conn, error) {
	connector := mssql.NewConnectorConfig(c.connection.parsed)
	connector.Dialer = dialer{line, c.connection.parsed.Host}
	return connector.Connect(ctx)
}

// dialer has a HostName so that the driver leaves the looking up of names to it.
type dialer struct {
	*sqlrows.Line
	host string
}

func (d dialer) HostName() string { return d.host }

// begin opens a transaction that is never committed, as SQL Server has no read-only one. When a
// connection closes, the server stops its query and rolls back.
func begin(ctx context.Context, s *sqlrows.Session) (func(running bool), error) {
	transaction, err := s.Conn.(driver.ConnBeginTx).BeginTx(ctx, driver.TxOptions{})
	return func(running bool) {
		if !running {
			_ = transaction.Rollback()
		}
	}, err
}

// wrap moves out of the derived table what may not stand in one: WITH and OPTION. An ORDER BY may
// only if it picks the rows, and otherwise means nothing there.
func wrap(q sqlrows.Query, s sqlrows.Select) string {
	body := q.Body()
	start, end, option := q.Tokens[body].Start, len(q.Text), ""
	if at := q.Find("option"); at > body {
		end, option = q.Tokens[at-1].End, " "+q.Text[q.Tokens[at].Start:]
	}
	if at := q.Find("order"); at > body {
		top := q.Find("top") >= 0 && q.Find("union", "except", "intersect") < 0
		// OFFSET is no reserved word, so it may be a column's name.
		offset := q.Find("offset") >= 0 && slices.ContainsFunc(q.Tokens[at:], func(t sqlrows.Token) bool { return t.Is("row", "rows") })
		if !top && !offset {
			end = q.Tokens[at-1].End
		}
	}
	text := q.Text[:start] + "SELECT "
	if s.Limit != "" {
		text += "TOP (" + s.Limit + ") "
	}
	text += cmp.Or(s.Columns, "*") + " FROM (" + q.Text[start:end] + ") AS q"
	if s.Where != "" {
		text += " WHERE " + s.Where
	}
	if s.OrderBy != "" {
		text += " ORDER BY " + s.OrderBy
	}
	return text + option
}
