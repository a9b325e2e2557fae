package main

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"sluice/connectors/builtin"
)

// completionTime is the longest that a shell waits for the server.
const completionTime = time.Second

// serverNames lists the objects of one kind. A failure gives none, since a message would land in the line being typed.
func serverNames(cmd *cobra.Command, kind string) (names []string) {
	if kind == "type" {
		for _, c := range builtin.All() {
			names = append(names, c.Type)
		}
		return names
	}
	if readVariables(cmd.Flags()) != nil {
		return nil
	}
	api, err := connect(cmd.Flags())
	if err != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTime)
	defer cancel()
	if kind == "token" {
		list, _ := api.Tokens(ctx)
		for _, token := range list.Tokens {
			names = append(names, token.Name)
		}
		return names
	}
	// The definitions have the names without any table being opened.
	var defined map[string]map[string]json.RawMessage
	if data, err := api.Definitions(ctx); err != nil || json.Unmarshal(data, &defined) != nil {
		return nil
	}
	if kind == "table" {
		return append(slices.Sorted(maps.Keys(defined["datasets"])), slices.Sorted(maps.Keys(defined["views"]))...)
	}
	return slices.Sorted(maps.Keys(defined[kind+"s"]))
}
