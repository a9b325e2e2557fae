package postgres

import (
	"time"

	"sluice/config"
	"sluice/connectors"
)

// NewReader returns a client whose settings have not been checked.
func NewReader(kind, url, query string, timeout time.Duration) connectors.RowReader {
	c := map[string]dialect{"postgres": postgres, "redshift": redshift}[kind].newClient(connectors.Env{Secrets: &config.Secrets{}}).(*client)
	c.connection, c.source.Query = connection{URL: url, Timeout: timeout}, query
	return c
}
