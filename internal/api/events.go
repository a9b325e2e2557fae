package api

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"sluice/internal/deliver"
	"sluice/internal/service"
)

// keepAlive is how often a quiet stream says something, so that proxies leave it open.
const keepAlive = 15 * time.Second

// events streams one table's events, or every table's, from the log.
func (a *API) events(w http.ResponseWriter, r *http.Request) error {
	tables, sent := a.service.Tables, map[string]int64{}
	for _, t := range tables() {
		sent[t.ID] = t.Head().Version
	}
	if name := r.PathValue("table"); name != "" {
		t, err := a.service.Table(r.Context(), name)
		if err != nil {
			return err
		}
		if sent[t.ID], err = resumeFrom(r, t); err != nil {
			return err
		}
		tables = func() []*service.Table { return []*service.Table{t} }
	}
	ctx, done := a.untilClosing(r)
	defer done()
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-store")
	connection := http.NewResponseController(w)
	for quiet := time.Tick(keepAlive); ; {
		commit := a.service.Commits()
		for _, t := range tables() {
			head := t.Head().Version
			if err := writeEvents(ctx, w, t, sent[t.ID], head); err != nil {
				return brokenAnswer{err}
			}
			sent[t.ID] = head
		}
		_ = connection.Flush() // a failure ends the request's context
		select {
		case <-commit:
		case <-quiet:
			_, _ = io.WriteString(w, ":\n\n")
		case <-ctx.Done():
			return nil
		}
	}
}

func resumeFrom(r *http.Request, t *service.Table) (int64, error) {
	id, head := r.Header.Get("Last-Event-ID"), t.Head().Version
	if id == "" {
		return head, nil
	}
	version, err := strconv.ParseInt(strings.TrimPrefix(id, t.Name+":"), 10, 64)
	if err != nil || version < 0 || version > head {
		return 0, problem(http.StatusBadRequest, "Last-Event-ID must be %s:VERSION, with a version up to %d", t.Name, head)
	}
	version, release, err := t.Feed(r.Context(), version)
	release()
	return version, tooOld(err, t.Name)
}

func writeEvents(ctx context.Context, w io.Writer, t *service.Table, after, through int64) error {
	after, err := t.Since(ctx, after)
	if err != nil {
		return err
	}
	for e, err := range t.Walk(ctx, after, through) {
		if err != nil {
			return err
		}
		if event, changed := deliver.Updated(t.Name, e); changed {
			data, _ := json.Marshal(event)
			if _, err := fmt.Fprintf(w, "id: %s\nevent: %s\ndata: %s\n\n", event.ID, event.Type, data); err != nil {
				return err
			}
		}
	}
	return nil
}
