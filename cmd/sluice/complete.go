package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"sluice/config"
	"sluice/internal/access"
)

const noFiles = cobra.ShellCompDirectiveNoFileComp

// addCompletions has a shell complete the arguments and flags of cmd and all below it.
func addCompletions(cmd *cobra.Command) {
	for _, below := range cmd.Commands() {
		addCompletions(below)
	}
	cmd.ValidArgsFunction = completeArgument
	if cmd.Name() == "batches" {
		cmd.ValidArgsFunction = completeBatches
	}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if complete := flagCompletion(cmd.Name(), flag); complete != nil {
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, complete) // it fails only for an unknown flag, or a second time
		}
	})
}

// completeArgument goes by the argument's word in the usage line.
func completeArgument(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	words, word := strings.Fields(cmd.Use)[1:], ""
	if len(args) < len(words) {
		word = words[len(args)]
	} else if strings.Contains(cmd.Use, "...") {
		word = words[len(words)-1]
	}
	var offers []string
	switch kind := strings.ToLower(strings.Trim(word, "[].")); kind {
	case "file":
		return nil, cobra.ShellCompDirectiveDefault
	case "dir":
		return nil, cobra.ShellCompDirectiveFilterDirs
	case "kind":
		offers = automationKinds
	case "name":
		if cmd.Name() != "create" {
			offers = serverNames(cmd, strings.TrimSuffix(cmd.Parent().Name(), "s"))
		}
	case "table", "dataset", "view", "connection", "type":
		offers = without(serverNames(cmd, kind), args)
	}
	return startingWith(typed, offers), noFiles
}

// completeBatches takes the action and the dataset in either order.
func completeBatches(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	var offers []string
	switch {
	case len(args) == 0:
		offers = slices.Concat(batchActions, serverNames(cmd, "dataset"))
	case len(args) == 1 && slices.Contains(batchActions, args[0]):
		offers = serverNames(cmd, "dataset")
	case len(args) == 1:
		offers = batchActions
	}
	return startingWith(typed, offers), noFiles
}

// flagCompletion returns nil to leave a flag to the shell, which offers files.
func flagCompletion(command string, flag *pflag.Flag) cobra.CompletionFunc {
	switch flag.Name {
	case "apply", "file", "output", "ca", "nats-creds", "nats-ca", "nats-cert", "nats-key", "tls-cert", "tls-key":
		return nil
	case "data", "files":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	}
	values := map[string][]string{
		"rows format":      rowFormats,
		"columns format":   {"snake_case", "camelCase", "Title Case"},
		"batches state":    batchStates,
		"create role":      {string(access.Viewer), string(access.Editor), string(access.Admin)},
		"serve roles":      config.Roles,
		"serve log-format": {"text", "json"},
		"serve log-level":  {"info", "warn", "error"},
	}[command+" "+flag.Name]
	return func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		offers := values
		if flag.Name == "tables" {
			offers = serverNames(cmd, "table")
		}
		if flag.Value.Type() == "stringSlice" {
			offers = continuing(typed, offers)
		}
		return startingWith(typed, offers), noFiles
	}
}

// continuing offers each value as the next of a list with commas.
func continuing(typed string, values []string) (offers []string) {
	before := typed[:strings.LastIndex(typed, ",")+1]
	for _, value := range without(values, strings.Split(before, ",")) {
		offers = append(offers, before+value)
	}
	return offers
}

func without(all, some []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(s string) bool { return slices.Contains(some, s) })
}

func startingWith(typed string, all []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(s string) bool { return !strings.HasPrefix(s, typed) })
}
