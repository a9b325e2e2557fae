package main

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"sluice/config"
	"sluice/internal/wire"
)

var batchActions = []string{"suspend", "unsuspend", "delete"}

func newBatchesCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use:   "batches [suspend|unsuspend|delete] DATASET [ID...]",
		Short: "List a dataset's batches, or suspend, unsuspend or delete some",
		Long: "List a dataset's batches, oldest first, or change some of them.\n" +
			"A suspended batch's rows leave the dataset and its views until it is unsuspended. Deleting cannot be undone.",
		Example: "  sluice batches orders\n  sluice batches suspend orders 3 4",
		Args:    argumentCount(1, math.MaxInt),
	}, func(ctx context.Context, r remote, args []string) error {
		if len(args) == 1 {
			batches, err := r.api.Batches(ctx, args[0])
			if err != nil {
				return err
			}
			return r.printBatches(batches, "no batches")
		}
		change, err := parseBatchChange(args)
		if err != nil {
			return err
		}
		return r.changeBatches(ctx, change)
	})
}

type batchChange struct {
	action  string
	dataset string
	ids     []int64
}

// parseBatchChange takes the action before or after the dataset.
func parseBatchChange(args []string) (batchChange, error) {
	change := batchChange{action: args[0], dataset: args[1]}
	if !slices.Contains(batchActions, change.action) && config.Nearest(change.dataset, batchActions) != "" {
		change.action, change.dataset = change.dataset, change.action
	}
	if !slices.Contains(batchActions, change.action) {
		return batchChange{}, fmt.Errorf("unknown action %q%s", change.action, config.Hint(change.action, batchActions))
	}
	for _, arg := range args[2:] {
		id, err := strconv.ParseInt(arg, 10, 64)
		if err != nil {
			return batchChange{}, fmt.Errorf("%q is not a batch id; `sluice batches DATASET` lists them", arg)
		}
		change.ids = append(change.ids, id)
	}
	if len(change.ids) == 0 {
		return batchChange{}, fmt.Errorf("name the batches: `sluice batches %s DATASET ID...`", change.action)
	}
	return change, nil
}

func (r remote) changeBatches(ctx context.Context, change batchChange) error {
	changed, err := r.api.ChangeBatches(ctx, change.dataset, change.action, change.ids)
	if err != nil {
		return err
	}
	if r.json {
		err = r.printBatches(changed, "")
	} else {
		err = r.print(formatBatchChange(change, changed))
	}
	if err != nil {
		return err
	}
	_, err = r.settle(ctx)
	return err
}

// printBatches prints none, for people, if there are no batches.
func (r remote) printBatches(batches []wire.Batch, none string) error {
	switch {
	case r.json:
		return r.printJSON(wire.Batches{Batches: append([]wire.Batch{}, batches...)})
	case len(batches) == 0:
		return r.print(none + "\n")
	}
	err := r.print(formatBatches(batches))
	r.warnOfBatches(batches...)
	return err
}

func (r remote) warnOfBatches(batches ...wire.Batch) {
	for _, batch := range batches {
		for _, warning := range batch.Warnings {
			r.note("warning: batch %d: %s", batch.ID, warning)
		}
	}
}

func formatBatches(batches []wire.Batch) string {
	g := grid{right: []int{0, 3}}
	g.add("ID", "NAME", "DATE", "ROWS", "SOURCE", "STATE")
	for _, b := range batches {
		g.add(strconv.FormatInt(b.ID, 10), cell(b.Name), b.Date.UTC().Format(time.RFC3339),
			thousands(b.RowCount), cell(b.Source), cell(b.State))
	}
	return g.String()
}

func formatBatchChange(change batchChange, changed []wire.Batch) string {
	if len(changed) == 0 {
		return "no changes\n"
	}
	var out strings.Builder
	for _, b := range changed {
		line := fmt.Sprintf("%sed batch %d of %s (%s, %s)",
			strings.TrimSuffix(change.action, "e"), b.ID, change.dataset, b.Name, counted(b.RowCount, "row"))
		out.WriteString(escape(line) + "\n")
	}
	return out.String()
}
