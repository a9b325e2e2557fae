// Package builtin lists the connectors that Sluice comes with.
package builtin

import (
	"sluice/connectors"
	"sluice/connectors/files"
)

// All returns them in the order in which they are documented.
func All() []connectors.Connector {
	return []connectors.Connector{
		files.Connector,
	}
}
