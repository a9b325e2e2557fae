package client

import (
	"context"
	"net/http"
	"net/url"

	"sluice/internal/wire"
)

// Deliveries lists the subscriptions or the exports; kind is the singular.
func (c *Client) Deliveries(ctx context.Context, kind string) (wire.Deliveries, error) {
	return answer[wire.Deliveries](c, c.request(ctx, http.MethodGet, nil, kind+"s"))
}

// Delivery describes a subscription or an export.
func (c *Client) Delivery(ctx context.Context, kind, name string) (wire.Delivery, error) {
	return answer[wire.Delivery](c, c.request(ctx, http.MethodGet, nil, kind+"s", name))
}

// ChangeDelivery has one run, pause, resume or replay. from may be nil.
func (c *Client) ChangeDelivery(ctx context.Context, kind, name, action string, from *int) (wire.Delivery, error) {
	query := url.Values{}
	setNumber(query, "from", from)
	return answer[wire.Delivery](c, c.request(ctx, http.MethodPost, query, kind+"s", name, action))
}

// DeleteDelivery removes a subscription or an export.
func (c *Client) DeleteDelivery(ctx context.Context, kind, name string) (wire.Applied, error) {
	return answer[wire.Applied](c, c.request(ctx, http.MethodDelete, nil, kind+"s", name))
}
