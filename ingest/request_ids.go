package ingest

import (
	"context"
	"fmt"
	"slices"

	"sluice/internal/dataset"
	"sluice/internal/table"
)

// firstDeliveries returns the requests whose ids are new, or that have none, and notes both kinds
// in the arrival. The ids count once it commits, which it does only from the position that it was
// read at: so the head has all earlier ids, or the work is redone.
func (d *Dataset) firstDeliveries(ctx context.Context, a *dataset.Arrival, requests []request) ([]request, error) {
	hasID := func(r request) bool { return r.ID != table.DeliveryID{} }
	if !slices.ContainsFunc(requests, hasID) {
		return requests, nil
	}
	if err := d.delivered.CatchUp(ctx, d.Table, d.Head()); err != nil {
		return nil, fmt.Errorf("read the delivery ids: %w", err)
	}
	inRun, first := make(map[table.DeliveryID]bool, len(requests)), requests[:0]
	for _, r := range requests {
		if hasID(r) {
			if inRun[r.ID] || d.delivered.Has(r.ID) {
				a.Duplicates = append(a.Duplicates, [2]uint64{r.seq, uint64(r.index)})
				continue
			}
			inRun[r.ID], a.Delivered = true, append(a.Delivered, r.ID[:]...)
		}
		first = append(first, r)
	}
	return first, nil
}
