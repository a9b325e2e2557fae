package catalog

import (
	"context"
	"time"

	"sluice/internal/access"
)

// Token is what is kept of one.
type Token struct {
	access.Grant
	Hash    string    `json:"hash"`
	Created time.Time `json:"created"`
	Expires time.Time `json:"expires,omitzero"`
}

// EditTokens commits a change to the tokens, which are by name.
func (c *Catalog) EditTokens(ctx context.Context, edit func(map[string]Token) error) error {
	return c.amend(ctx, func(after *Snapshot) error { return edit(after.Tokens) })
}
