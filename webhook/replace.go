package webhook

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"sluice/ingest"
	"sluice/internal/column"
	"sluice/internal/dataset"
)

var trackingName = regexp.MustCompile(`(?i)^(utm_.*|.*clid|[gw]braid|igshid|mc_[ce]id|mkt_tok|_ga|_gl|_hsenc|_hsmi)$`)

// onlyTracks reports whether a query has nothing but what mailers and social sites add to links.
func onlyTracks(query ingest.Form) bool {
	return !slices.ContainsFunc(query, func(f ingest.FormField) bool { return !trackingName.MatchString(f.Name) })
}

// mayReplace refuses a query that does not look like a row of the dataset. Anything that sees a URL may GET it.
func (h *Hook) mayReplace(ctx context.Context, s *settings, query ingest.Form) error {
	named, all := h.columnsNamed(s, query)
	if all == 0 || 2*named <= all {
		// Requests that have yet to land may bring the columns.
		if err := h.dataset.Sync(ctx); err != nil {
			return fmt.Errorf("wait for earlier requests: %w", err)
		}
		named, all = h.columnsNamed(s, query)
	}
	if all > 0 && 2*named <= all {
		return dataset.Refuse("this request would replace all rows, so as a GET it must name more than half of the dataset's columns; or send it as a POST")
	}
	return nil
}

// columnsNamed counts the columns that a sender fills, and those of them that a query names.
func (h *Hook) columnsNamed(s *settings, query ingest.Form) (named, all int) {
	given := map[string]bool{}
	for _, f := range query {
		given[column.Fold(f.Name)] = true
	}
	layout := h.dataset.Head().Layout
	for _, field := range layout.Columns {
		names := field.AllNames()
		if slices.Contains(layout.Info, names[0]) || slices.ContainsFunc(s.Headers, func(header string) bool { return column.Fold(header) == names[0] }) {
			continue
		}
		if all++; slices.ContainsFunc(names, func(name string) bool { return given[name] }) {
			named++
		}
	}
	return named, all
}
