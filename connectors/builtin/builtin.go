// Package builtin lists the connectors that Sluice comes with.
package builtin

import (
	"sluice/connectors"
	"sluice/connectors/files"
	"sluice/connectors/httpfile"
	"sluice/connectors/mongodb"
	"sluice/connectors/mysql"
	"sluice/connectors/nats"
	"sluice/connectors/postgres"
	"sluice/connectors/rest"
	"sluice/connectors/s3"
	"sluice/connectors/sftp"
	"sluice/connectors/sqlserver"
)

// All returns them in the order in which they are documented.
func All() []connectors.Connector {
	return []connectors.Connector{
		postgres.Connector,
		postgres.Redshift,
		mysql.Connector,
		mongodb.Connector,
		sqlserver.Connector,
		files.Connector,
		s3.Connector,
		sftp.Connector,
		rest.Connector,
		httpfile.Connector,
		nats.Connector,
	}
}
