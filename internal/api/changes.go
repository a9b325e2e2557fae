package api

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"

	"sluice/internal/column"
	"sluice/internal/render"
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
	return streamed(w, render.ContentTypes["ndjson"], "", func(body io.Writer) error {
		out := &render.Printer{To: body}
		return out.Finish(nil, tooOld(writeChanges(r.Context(), out, t.Table, from, to), t.Name))
	})
}

func tooOld(err error, name string) error {
	if errors.Is(err, table.ErrTooOld) {
		return problem(http.StatusGone, "the changes after that version are older than --keep-changes; read /v1/tables/%s/rows and go on from its Sluice-Version", name)
	}
	return err
}

func writeChanges(ctx context.Context, out *render.Printer, t *table.Table, from, to int64) error {
	for e, err := range t.Walk(ctx, from, to) {
		if err == nil {
			err = render.Changes(ctx, t, e, func(format render.Text, f column.Frame) error {
				out.Format = format
				out.Format.After += "\n"
				return out.Write(f)
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
