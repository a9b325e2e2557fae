package api

import (
	"context"
	"encoding/json"
	"math"
	"net/http"
	"sort"
	"strconv"

	"sluice/internal/dataset"
	"sluice/internal/service"
	"sluice/internal/table"
	"sluice/internal/wire"
)

type datasetHandler func(http.ResponseWriter, *http.Request, *service.Dataset) error

func (a *API) onDataset(h datasetHandler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		d, err := a.service.Dataset(r.Context(), r.PathValue("table"))
		if err != nil {
			return err
		}
		return h(w, r, d)
	}
}

func describeBatch(b *table.Batch) wire.Batch {
	out := wire.Batch{
		ID: b.ID, Name: b.Name, Date: b.Date, RowCount: b.IDs.Count(), Source: b.Source, State: b.State,
		Warnings: append([]string{}, b.Warnings...),
	}
	if b.Held != nil {
		out.Warnings = append(out.Warnings, "held: "+b.Held.Reason)
	}
	return out
}

func describeBatches(batches []*table.Batch) wire.Batches {
	out := wire.Batches{Batches: make([]wire.Batch, len(batches))}
	for i, b := range batches {
		out.Batches[i] = describeBatch(b)
	}
	return out
}

func listBatches(w http.ResponseWriter, r *http.Request, d *service.Dataset) error {
	limit, err := number(r, "limit", defaultPage, 1, largestPage)
	if err != nil {
		return err
	}
	after, err := number(r, "cursor", 0, 0, math.MaxInt64)
	if err != nil {
		return err
	}
	batches := d.Head().Batches
	batches = batches[sort.Search(len(batches), func(i int) bool { return batches[i].ID > after }):]
	page := describeBatches(batches[:min(len(batches), int(limit))])
	if len(page.Batches) < len(batches) {
		page.Next = new(strconv.FormatInt(batches[limit-1].ID, 10))
	}
	return answer(w, http.StatusOK, page)
}

func changeBatches(change func(*service.Dataset, context.Context, []int64) ([]*table.Batch, error)) datasetHandler {
	return func(w http.ResponseWriter, r *http.Request, d *service.Dataset) error {
		body, err := limitedBody(w, r, 16<<20)
		if err != nil {
			return err
		}
		var request struct {
			IDs []json.Number `json:"ids"` // takes "7" too
		}
		if err := json.NewDecoder(body).Decode(&request); err != nil || len(request.IDs) == 0 {
			return problem(http.StatusBadRequest, `the body must name at least one batch by its number, as in {"ids": [1, 2]}`)
		}
		ids := make([]int64, len(request.IDs))
		for i, id := range request.IDs {
			if ids[i], err = batchID(id.String()); err != nil {
				return err
			}
		}
		batches, err := change(d, r.Context(), ids)
		if err != nil {
			return err
		}
		return answer(w, http.StatusOK, describeBatches(batches))
	}
}

func batchID(text string) (int64, error) {
	id, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, problem(http.StatusNotFound, "the dataset has no batch %.40q", text)
	}
	return id, nil
}

func findBatch(r *http.Request, s *table.State) (*table.Batch, error) {
	id, err := batchID(r.PathValue("id"))
	if err == nil && s.Batch(id) == nil {
		err = dataset.NoBatchError(id)
	}
	return s.Batch(id), err
}

func batchRows(w http.ResponseWriter, r *http.Request, d *service.Dataset) error {
	return sendRows(w, r, d.Table, func(s *table.State) (table.Layout, []*table.File, error) {
		b, err := findBatch(r, s)
		if err != nil {
			return table.Layout{}, nil, err
		}
		return d.BatchFiles(r.Context(), s, b)
	})
}

// heldBody gives back a held webhook request as it came.
func heldBody(w http.ResponseWriter, r *http.Request, d *service.Dataset) error {
	b, err := findBatch(r, d.Head())
	if err != nil {
		return err
	}
	if b.Held == nil || b.Held.Body == "" {
		return problem(http.StatusNotFound, "batch %d is not a held webhook request", b.ID)
	}
	body, err := d.Store().Get(r.Context(), d.Key(b.Held.Body))
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(body)
	return nil
}
