// Sluice lands webhooks and files as Parquet tables and keeps views of them current.
// This command is both the server and its client.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// After the first signal, a second one ends the process at once.
	context.AfterFunc(ctx, stop)
	if err := newRootCommand().ExecuteContext(ctx); err != nil {
		if ctx.Err() != nil && (errors.Is(err, context.Canceled) || errors.Is(err, context.Cause(ctx))) {
			err = errors.New("interrupted")
		}
		fmt.Fprint(os.Stderr, formatError(err))
		os.Exit(1)
	}
}

func formatError(err error) string {
	var out strings.Builder
	for line := range strings.SplitSeq(strings.TrimSpace(err.Error()), "\n") {
		out.WriteString("sluice: " + escape(line) + "\n")
	}
	return out.String()
}
