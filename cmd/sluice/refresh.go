package main

import (
	"context"

	"github.com/spf13/cobra"
)

func newRefreshCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use:   "refresh DATASET",
		Short: "Read a dataset's source now",
		Args:  argumentCount(1, 1),
	}, func(ctx context.Context, r remote, args []string) error {
		stop := showProgress(r.stderr, func() string { return "refreshing " + args[0] })
		batches, err := r.api.Refresh(ctx, args[0], false)
		stop()
		if err != nil {
			return err
		}
		if err := r.printBatches(batches, "nothing new"); err != nil {
			return err
		}
		_, err = r.settle(ctx)
		return err
	})
}
