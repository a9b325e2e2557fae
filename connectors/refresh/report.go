package refresh

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"sluice/config"
	"sluice/connectors"
	"sluice/ingest"
	"sluice/internal/column"
	"sluice/internal/table"
)

// restated reports whether the source gives each day whole, and the dataset can take back a row that has left one.
func restated(client connectors.Opened, d config.Dataset) bool {
	return client.Restates > 0 && d.Update == config.UpdateMerge && strings.EqualFold(d.Source.KeyColumn.Value, connectors.ReportDay) &&
		len(d.PrimaryKey) == 1 && strings.EqualFold(d.PrimaryKey[0].Value, connectors.ReportKey) &&
		strings.EqualFold(d.DeleteWhen.Value, connectors.ReportWithdrawn)
}

// plotFor is plot for any source. A report with other breakdowns has other rows, which a merge would add to the old ones.
func plotFor(client connectors.Opened, head *table.State, definition config.Dataset, full bool) course {
	switch c := plot(head, definition, full); {
	case client.Restates == 0 || definition.Update != config.UpdateMerge || full || c.old.Serial == 0 || c.old.Query == c.query:
		return c
	case !c.full && !restated(client, definition):
		c.warning = "its report was edited, so the next pull reads all of it and merges that; " +
			"if it is now broken down in another way, the old rows stay too, until `sluice refresh --full`"
		return c
	}
	c := plot(head, definition, true)
	c.warning = "its report was edited, so the next pull reads all of it, in place of the rows that it brought before"
	if day := earliest(client); day != "" {
		c.warning += "; any from before " + day + " can no longer be had, and are lost"
	}
	return c
}

// earliest returns the first day that a report still has, or "" if it keeps them all.
func earliest(client connectors.Opened) string {
	if report, ok := client.Client.(connectors.Forgetful); ok {
		return report.Earliest().Format(time.DateOnly)
	}
	return ""
}

// standing starts each row, so that the first withdrawal brings no new column.
var standing = []byte(`{"` + connectors.ReportWithdrawn + `":false,`)

// readReport reads some days again, and withdraws the dataset's rows of those days that did not come. A visit that
// moves from one campaign to another would otherwise count twice.
func (p *pull) readReport(ctx context.Context, reader connectors.RowReader, request connectors.Request) error {
	missing, err := p.rowsFrom(ctx, request.From)
	if err != nil {
		return err
	}
	emit := request.Emit
	request.Emit = func(rows connectors.Rows) error {
		marked := make([][]byte, len(rows.Documents))
		for i, document := range rows.Documents {
			delete(missing, string(ingest.TextOf(field(document, connectors.ReportKey))))
			marked[i] = slices.Concat(standing, document[1:])
		}
		rows.Documents = marked
		return emit(rows)
	}
	if err := reader.Read(ctx, request); err != nil {
		return err
	}
	first := earliest(p.client) // only now, since midnight may have passed
	if maps.DeleteFunc(missing, func(_, day string) bool { return day < first }); len(missing) == 0 {
		return nil
	}
	var withdrawals [][]byte
	nulls := p.requiredNulls()
	for _, key := range slices.Sorted(maps.Keys(missing)) {
		document := fmt.Appendf(nil, `{%s%q:%q,%q:true,%q:`, nulls, connectors.ReportDay, missing[key], connectors.ReportWithdrawn, connectors.ReportKey)
		withdrawals = append(withdrawals, append(column.AppendQuoted(document, []byte(key)), '}'))
	}
	request.Count("rows have left the report, and are withdrawn", len(withdrawals))
	return emit(connectors.Rows{Documents: withdrawals})
}

// requiredNulls returns a null member, with a comma after it, for each column that a withdrawal must have and has no value for.
func (p *pull) requiredNulls() (members []byte) {
	if !p.definition.RequireAllColumns {
		return nil
	}
	own := slices.Concat(p.dataset.Headings(connectors.ReportDay), p.dataset.Headings(connectors.ReportKey), p.dataset.Headings(connectors.ReportWithdrawn))
	for _, c := range p.definition.Columns {
		if find(own, c.Name) < 0 {
			members = append(column.AppendQuoted(members, []byte(c.Name)), ":null,"...)
		}
	}
	return members
}

// rowsFrom returns the days of the dataset's rows from a bound on, by their keys.
func (p *pull) rowsFrom(ctx context.Context, from *connectors.Bound) (map[string]string, error) {
	defer p.dataset.Hold()()
	head, days := p.dataset.Head(), map[string]string{}
	day, key := head.Columns.Find(connectors.ReportDay), head.Columns.Find(connectors.ReportKey)
	if from == nil || day < 0 || key < 0 || head.Rows == 0 {
		return days, nil
	}
	selection := table.Selection{Layout: head.Layout, Need: make([]bool, len(head.Columns)), NoKey: true}
	selection.Need[day], selection.Need[key] = true, true
	first := from.Time.Format(time.DateOnly)
	return days, p.dataset.Scan(ctx, head.Files, selection, func(f column.Frame) error {
		var text []byte
		for row := range f.Len {
			// A person may have made the column text, or a timestamp.
			if text = f.Columns[day].AppendText(text[:0], row); len(text) >= len(first) && string(text) >= first {
				days[string(f.Columns[key].AppendText(nil, row))] = string(text[:len(first)])
			}
		}
		return nil
	})
}
