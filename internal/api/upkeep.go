package api

import (
	"encoding/base64"
	"encoding/json"
	"net/http"

	"sluice/internal/service"
	"sluice/internal/wire"
)

func runRetention(w http.ResponseWriter, r *http.Request, d *service.Dataset) error {
	dryRun, err := flag(r, "dry_run")
	if err != nil {
		return err
	}
	run, err := d.RunRetention(r.Context(), dryRun)
	if err != nil {
		return err
	}
	return answer(w, http.StatusOK, run)
}

func automations(w http.ResponseWriter, r *http.Request, d *service.Dataset) error {
	list, err := d.Automations(r.Context())
	if err != nil {
		return err
	}
	return answer(w, http.StatusOK, list)
}

func pause(paused bool) datasetHandler {
	return func(w http.ResponseWriter, r *http.Request, d *service.Dataset) error {
		if err := d.Pause(r.Context(), r.PathValue("kind"), paused); err != nil {
			return err
		}
		return automations(w, r, d)
	}
}

// optionalTable returns nil for an empty name.
func (a *API) optionalTable(r *http.Request, name string) (*service.Table, error) {
	if name == "" {
		return nil, nil
	}
	return a.service.Table(r.Context(), name)
}

func (a *API) history(w http.ResponseWriter, r *http.Request) error {
	const usualPage = 100
	t, err := a.optionalTable(r, r.PathValue("table"))
	if err != nil {
		return err
	}
	limit, err := number(r, "limit", usualPage, 1, largestPage)
	if err != nil {
		return err
	}
	var after service.Place
	if text := r.URL.Query().Get("cursor"); text != "" {
		if data, err := base64.RawURLEncoding.DecodeString(text); err != nil || json.Unmarshal(data, &after) != nil {
			return errBadCursor
		}
	}
	events, next, err := a.service.History(r.Context(), t, after, int(limit))
	if err != nil {
		return err
	}
	page := wire.History{Events: events}
	if next != nil {
		data, _ := json.Marshal(next)
		page.Next = new(base64.RawURLEncoding.EncodeToString(data))
	}
	return answer(w, http.StatusOK, page)
}

func (a *API) check(w http.ResponseWriter, r *http.Request) error {
	t, err := a.optionalTable(r, r.URL.Query().Get("table"))
	if err != nil {
		return err
	}
	ctx, done := a.untilClosing(r)
	defer done()
	found, err := a.service.Check(ctx, t)
	if err != nil {
		return err
	}
	return answer(w, http.StatusOK, found)
}

func (a *API) deleteTable(w http.ResponseWriter, r *http.Request) error {
	t, err := a.service.Table(r.Context(), r.PathValue("table"))
	if err != nil {
		return err
	}
	applied, err := a.service.Delete(r.Context(), t)
	if err != nil {
		return err
	}
	return answer(w, http.StatusOK, applied)
}
