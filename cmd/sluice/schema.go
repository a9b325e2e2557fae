package main

import (
	"github.com/spf13/cobra"

	"sluice/connectors"
	"sluice/connectors/builtin"
	"sluice/internal/schema"
)

func newSchemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "schema",
		Short:   "Print the JSON Schema of definitions, for editors",
		Example: "  sluice schema > definitions.schema.json",
		Args:    argumentCount(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			described := connectors.Registry{Connectors: builtin.All()}.Describe()
			return remote{stdout: cmd.OutOrStdout()}.printJSON(schema.Definitions(described))
		},
	}
}
