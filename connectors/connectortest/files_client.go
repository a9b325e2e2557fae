package connectortest

import (
	"testing"

	"sluice/config"
	"sluice/connectors"
)

// Connect returns the client of a connection, given as a YAML flow mapping, for calls that no pull would make in that order.
func Connect(t *testing.T, connector connectors.Connector, connection string) connectors.Client {
	t.Helper()
	definitions, err := config.Parse([]byte("connections: {c: " + connection + "}"))
	if err != nil {
		t.Fatal(err)
	}
	opened, err := connectors.Registry{Connectors: []connectors.Connector{connector}}.Connect("c", definitions.Connections["c"])
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(opened.Close)
	return opened.Client
}
