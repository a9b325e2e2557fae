package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"
)

func newRepeatsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "repeats VIEW",
		Short:   "List the keys that repeat on the right of a join, as CSV",
		Example: "  sluice repeats sales --step 2 > repeats.csv",
		Args:    argumentCount(1, 1),
	}
	step := optionalNumber(cmd, "step", "the join's place among the steps, counted from 1")
	clientCommand(cmd, func(ctx context.Context, r remote, args []string) error {
		if r.json {
			return errors.New("repeats prints only CSV; leave out --json")
		}
		return r.api.CopyRepeatedKeys(ctx, r.stdout, args[0], step())
	})
	cmd.Flags().Lookup("json").Hidden = true
	return cmd
}
