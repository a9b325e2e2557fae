package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"sluice/internal/table"
)

func (a *API) changes(w http.ResponseWriter, r *http.Request) error {
	t, err := a.service.Table(r.Context(), r.PathValue("table"))
	if err != nil {
		return err
	}
	head := t.Head().Version
	from, err := number(r, "from", -1, 0, head)
	if err != nil {
		return err
	}
	if from < 0 {
		return problem(http.StatusBadRequest, "from must give the version that you have, or 0 for none")
	}
	to, err := number(r, "to", head, from, head)
	if err != nil {
		return err
	}
	from, release, err := t.Feed(r.Context(), from)
	defer release()
	if err != nil {
		return tooOld(err, t.Name)
	}
	w.Header().Set("Sluice-Version", strconv.FormatInt(to, 10))
	w.Header().Set("Content-Type", "application/x-ndjson")
	out := &rowWriter{w: patient(w)}
	return out.finish(nil, tooOld(writeChanges(r.Context(), out, t.Table, from, to), t.Name))
}

func tooOld(err error, name string) error {
	if errors.Is(err, table.ErrTooOld) {
		return problem(http.StatusGone, "the changes after that version are older than --keep-changes; read /v1/tables/%s/rows and go on from its Sluice-Version", name)
	}
	return err
}

// writeChanges prints each version's removed rows under the columns that they had, and then its added ones.
func writeChanges(ctx context.Context, out *rowWriter, t *table.Table, from, to int64) error {
	layout, err := t.LayoutAt(ctx, from)
	if err != nil {
		return err
	}
	for e, err := range t.Walk(ctx, from, to) {
		if err != nil {
			return err
		}
		write := func(op string, files []*table.File) error {
			out.format = rowFormat{row: jsonRow(layout.Columns), before: fmt.Sprintf(`{"version":%d,"op":%q,"row":`, e.Version, op), after: "}\n"}
			return t.Scan(ctx, files, table.Selection{Layout: layout, NoKey: true}, out.write)
		}
		if err := write("remove", e.Change.Removed); err != nil {
			return err
		}
		if e.Layout != nil {
			layout = *e.Layout
		}
		if err := write("add", e.Change.Added); err != nil {
			return err
		}
	}
	return nil
}
