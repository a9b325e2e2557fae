package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"sluice/config"
	"sluice/internal/client"
)

const (
	defaultTableRows = 50
	nullCell         = "NULL"
)

var rowFormats = []string{"table", "json", "ndjson", "csv"}

func newRowsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "rows TABLE",
		Short:   "Print the rows of a dataset or a view",
		Example: "  sluice rows sales --limit 10\n  sluice rows sales --format csv > sales.csv",
		Args:    argumentCount(1, 1),
	}
	flags := cmd.Flags()
	limit := flags.Int("limit", 0, "the most rows to print, or 0 for all (default: 50 as a table, else all)")
	format := flags.String("format", "table", "table, json, ndjson or csv")
	return clientCommand(cmd, func(ctx context.Context, r remote, args []string) error {
		switch {
		case *limit < 0:
			return errors.New("--limit is negative; give a count, or 0 for all rows")
		case !slices.Contains(rowFormats, *format):
			return fmt.Errorf("unknown format %q%s", *format, config.Hint(*format, rowFormats))
		case r.json && flags.Changed("format") && *format != "json":
			return fmt.Errorf("--json and --format %s disagree; give one of them", *format)
		case r.json || *format == "json":
			return r.rowsAsJSON(ctx, args[0], *limit)
		case *format != "table":
			return r.api.CopyRows(ctx, r.stdout, args[0], *format, *limit)
		case !flags.Changed("limit"):
			*limit = defaultTableRows
		}
		return r.rowsAsTable(ctx, args[0], *limit)
	})
}

func (r remote) rowsAsTable(ctx context.Context, name string, limit int) error {
	rows, err := r.api.Rows(ctx, name, limit)
	if err != nil {
		return err
	}
	shown := int64(len(rows.Rows))
	if rows.Next == nil {
		return r.print(formatRows(rows) + "(" + counted(shown, "row") + ")\n")
	}
	table, err := r.api.Table(ctx, name)
	if err != nil {
		return err
	}
	return r.print(fmt.Sprintf("%s(%s of %s; --limit 0 prints all)\n", formatRows(rows), thousands(shown), counted(table.Rows, "row")))
}

func formatRows(rows client.Rows) string {
	if len(rows.Columns) == 0 {
		return ""
	}
	var g grid
	heading := make([]string, len(rows.Columns))
	for i, column := range rows.Columns {
		heading[i] = cell(column.Name)
		if column.Type == "number" {
			g.right = append(g.right, i)
		}
	}
	g.add(heading...)
	for _, row := range rows.Rows {
		cells := make([]string, len(rows.Columns))
		for i, column := range rows.Columns {
			cells[i] = formatValue(row[column.Name])
		}
		g.add(cells...)
	}
	return g.String()
}

// formatValue drops a string's quotes, unless it would then look like a null.
func formatValue(value json.RawMessage) string {
	if value == nil || string(value) == "null" {
		return nullCell
	}
	var text string
	if json.Unmarshal(value, &text) != nil || text == nullCell {
		text = string(value)
	}
	return cell(text)
}

// rowsAsJSON wraps the NDJSON stream, which is one version of the table and needs no memory for its rows.
func (r remote) rowsAsJSON(ctx context.Context, table string, limit int) error {
	object := rowsObject{out: bufio.NewWriterSize(r.stdout, 64<<10)}
	if err := r.api.CopyRows(ctx, &object, table, "ndjson", limit); err != nil {
		return err
	}
	return object.finish()
}

// rowsObject rewrites NDJSON as {"rows":[…]}. A bufio.Writer repeats its first error, so only last writes are checked.
type rowsObject struct {
	out     *bufio.Writer
	started bool
	inRow   bool
}

func (o *rowsObject) Write(p []byte) (int, error) {
	for line := range bytes.Lines(p) {
		part, ended := bytes.CutSuffix(line, []byte("\n"))
		if len(part) > 0 && !o.inRow {
			separator := ",\n"
			if !o.started {
				separator = "{\"rows\":[\n"
			}
			_, _ = o.out.WriteString(separator)
			o.started = true
		}
		o.inRow = !ended
		if _, err := o.out.Write(part); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

func (o *rowsObject) finish() error {
	end := "\n]}\n"
	if !o.started {
		end = "{\"rows\":[]}\n"
	}
	_, _ = io.WriteString(o.out, end)
	return o.out.Flush()
}
