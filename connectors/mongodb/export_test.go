package mongodb

import (
	"errors"
	"testing"
	"time"

	"sluice/connectors"
)

// Open returns a reader with no Sluice around it.
func Open(t *testing.T, url, resource, query string, timeout time.Duration) connectors.RowReader {
	c := &client{connection: connection{URL: url}, source: source{Resource: resource, Query: []byte(query), Timeout: timeout}}
	if err := errors.Join(c.connection.Check(), c.source.Check()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}
