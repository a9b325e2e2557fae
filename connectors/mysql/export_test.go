package mysql

import (
	"testing"
	"time"

	"sluice/config"
	"sluice/connectors"
	"sluice/connectors/sqlrows"
)

// Open returns a reader with no Sluice around it.
func Open(t *testing.T, url, query string, timeout time.Duration) connectors.RowReader {
	c := Connector.New(connectors.Env{Secrets: &config.Secrets{}}).(*client)
	c.connection.URL, c.Source = url, sqlrows.Source{Query: query, Timeout: timeout}
	if err := c.connection.Check(); err != nil {
		t.Fatal(err)
	}
	return c
}
