package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"sluice/internal/client"
	"sluice/internal/wire"
)

func newTailCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use:   "tail [TABLE]",
		Short: "Print a line for each change to one table, or to all, until interrupted",
		Args:  argumentCount(0, 1),
	}, func(ctx context.Context, r remote, args []string) error {
		tail := client.Tail{
			OnEvent: r.printEvent,
			OnLoss:  func(err error) { r.note("warning: %v; reconnecting", err) },
		}
		if len(args) == 1 {
			tail.Table = args[0]
		}
		tail.OnConnect = func() { r.note("following %s", cmp.Or(tail.Table, "all tables")) }
		if err := r.api.Follow(ctx, tail); ctx.Err() == nil {
			return err
		}
		return nil
	})
}

func (r remote) printEvent(event client.Event) error {
	var compact bytes.Buffer
	if err := json.Compact(&compact, event.Data); err != nil {
		return fmt.Errorf("read an event: %w", err)
	}
	if r.json {
		return r.print(compact.String() + "\n")
	}
	var updated wire.Event[wire.Updated]
	if event.Type != "updated" || json.Unmarshal(event.Data, &updated) != nil {
		return r.print(escape(event.Type+" "+compact.String()) + "\n")
	}
	return r.print(formatEvent(updated))
}

func formatEvent(event wire.Event[wire.Updated]) string {
	d := event.Data
	return fmt.Sprintf("%s  %s  version %d  +%s -%s  %s\n", formatTime(event.Time),
		escape(d.Table), d.Version, thousands(d.Added), thousands(d.Removed), counted(d.Rows, "row"))
}
