package catalog

import (
	"context"
	"errors"
	"maps"
	"time"

	"sluice/internal/store"
)

const hookKeyLength = 26

// ErrNoWebhook says that a table has no key to rotate.
var ErrNoWebhook = errors.New("it has no webhook")

// RotateHook gives a dataset's webhook a new key. The one before still works for keep, and any older one no longer.
func (c *Catalog) RotateHook(ctx context.Context, name string, keep time.Duration) (Identity, error) {
	for {
		if err := c.Refresh(ctx); err != nil {
			return Identity{}, err
		}
		before := c.Head()
		if before.Definitions.Datasets[name].Webhook == nil {
			return Identity{}, ErrNoWebhook
		}
		identity := before.Tables[name]
		if identity.OldHookKey, identity.OldHookUntil = "", (time.Time{}); keep > 0 {
			identity.OldHookKey, identity.OldHookUntil = identity.HookKey, time.Now().UTC().Add(keep)
		}
		identity.HookKey = randomText(hookKeyLength)
		after := *before
		after.Version, after.Tables = before.Version+1, maps.Clone(before.Tables)
		after.Tables[name] = identity
		if err := c.commit(ctx, before, &after); !errors.Is(err, store.ErrExists) {
			return identity, err
		}
	}
}
