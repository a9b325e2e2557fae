// Package builtin lists the connectors that Sluice comes with.
package builtin

import (
	"sluice/connectors"
	"sluice/connectors/files"
	"sluice/connectors/mongodb"
	"sluice/connectors/mysql"
	"sluice/connectors/postgres"
	"sluice/connectors/rest"
)

// All returns them in the order in which they are documented.
func All() []connectors.Connector {
	return []connectors.Connector{
		postgres.Connector,
		postgres.Redshift,
		mysql.Connector,
		mongodb.Connector,
		files.Connector,
		rest.Connector,
	}
}
