package client

import (
	"context"
	"net/http"

	"sluice/internal/wire"
)

// Tokens lists them, without their secrets.
func (c *Client) Tokens(ctx context.Context) (wire.Tokens, error) {
	return answer[wire.Tokens](c, c.request(ctx, http.MethodGet, nil, "tokens"))
}

// CreateToken returns the only copy of its secret.
func (c *Client) CreateToken(ctx context.Context, wanted wire.NewToken) (wire.Token, error) {
	return exchange[wire.Token](c, c.request(ctx, http.MethodPost, nil, "tokens"), wanted)
}

// RevokeToken revokes the one with that name.
func (c *Client) RevokeToken(ctx context.Context, name string) (wire.Token, error) {
	return answer[wire.Token](c, c.request(ctx, http.MethodDelete, nil, "tokens", name))
}
