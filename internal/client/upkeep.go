package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"sluice/internal/wire"
)

// RunRetention applies a dataset's policy now or, in a dry run, says what that would do.
func (c *Client) RunRetention(ctx context.Context, dataset string, dryRun bool) (wire.RetentionRun, error) {
	query := url.Values{}
	if dryRun {
		query.Set("dry_run", "true")
	}
	return answer[wire.RetentionRun](c, c.request(ctx, http.MethodPost, query, "datasets", dataset, "retention", "run"))
}

// Automations lists what runs on a schedule for a dataset.
func (c *Client) Automations(ctx context.Context, dataset string) ([]wire.Automation, error) {
	all, err := answer[wire.Automations](c, c.request(ctx, http.MethodGet, nil, "datasets", dataset, "automations"))
	return all.Automations, err
}

// ChangeAutomation applies an action (pause or resume) to one kind, and returns the dataset's automations.
func (c *Client) ChangeAutomation(ctx context.Context, dataset, kind, action string) ([]wire.Automation, error) {
	all, err := answer[wire.Automations](c, c.request(ctx, http.MethodPost, nil, "datasets", dataset, "automations", kind, action))
	return all.Automations, err
}

// History reads what happened to a table, or to all if it is empty, newest first. A limit of 0 reads everything.
func (c *Client) History(ctx context.Context, table string, limit int) (wire.History, error) {
	path := []string{"history"}
	if table != "" {
		path = []string{"tables", table, "history"}
	}
	all, query := wire.History{Events: []wire.Happening{}}, url.Values{}
	for {
		query.Set("limit", pageSize(listPage, limit, len(all.Events)))
		page, err := answer[wire.History](c, c.request(ctx, http.MethodGet, query, path...))
		if err != nil {
			return wire.History{}, err
		}
		all = wire.History{Events: append(all.Events, page.Events...), Next: page.Next}
		if page.Next == nil || limit > 0 && len(all.Events) >= limit {
			return all, nil
		}
		query.Set("cursor", *page.Next)
	}
}

// listPage is how many batches or events are asked for at once.
const listPage = 1000

// pageSize is how many things to ask for next, on the way to limit. A limit of 0 is none.
func pageSize(most, limit, have int) string {
	if limit > 0 {
		most = min(most, limit-have)
	}
	return strconv.Itoa(most)
}

// DeleteTable removes a table's definition and its rows.
func (c *Client) DeleteTable(ctx context.Context, name string) (wire.Applied, error) {
	return answer[wire.Applied](c, c.request(ctx, http.MethodDelete, nil, "tables", name))
}

// Check compares the store with the log of a table, or of all if it is empty.
func (c *Client) Check(ctx context.Context, table string) (wire.Check, error) {
	query := url.Values{}
	if table != "" {
		query.Set("table", table)
	}
	return answer[wire.Check](c, c.request(ctx, http.MethodPost, query, "check"))
}
