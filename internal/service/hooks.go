package service

import (
	"context"
	"errors"
	"fmt"
	"time"

	"sluice/config"
	"sluice/internal/catalog"
	"sluice/internal/wire"
	"sluice/webhook"
)

// hookKey is what the key in a URL leads to.
type hookKey struct {
	hook  *webhook.Hook
	until time.Time // zero unless the key has been rotated
}

func (r *running) addHook(d *Dataset, settings *config.Webhook, identity catalog.Identity) {
	d.hook.Define(settings)
	r.hooks[identity.HookKey] = hookKey{hook: d.hook}
	if identity.OldHookKey != "" {
		r.hooks[identity.OldHookKey] = hookKey{d.hook, identity.OldHookUntil}
	}
}

// Hook returns the webhook with that key, or nil.
func (s *Service) Hook(ctx context.Context, key string) *webhook.Hook {
	found, ok := s.running.Load().hooks[key]
	if !ok {
		s.lookForNews(ctx)
		found = s.running.Load().hooks[key]
	}
	if !found.until.IsZero() && time.Now().After(found.until) {
		return nil
	}
	return found.hook
}

func validateHooks(_ context.Context, p *catalog.Proposal) ([]string, error) {
	var problems config.Errors
	for _, change := range p.Changes {
		if d := p.After.Definitions.Datasets[change.Name]; change.Kind == catalog.KindDataset && d.Webhook != nil {
			if err := webhook.Check(d.Webhook); err != nil {
				problems = append(problems, config.Errorf(d.Line, "dataset %q: webhook: %v", change.Name, err))
			}
		}
	}
	if problems != nil {
		return nil, problems
	}
	return nil, nil
}

func describeHook(identity catalog.Identity, origin string) *wire.Webhook {
	out := &wire.Webhook{URL: origin + "/hooks/" + identity.HookKey}
	if time.Now().Before(identity.OldHookUntil) {
		out.OldURL, out.OldUntil = origin+"/hooks/"+identity.OldHookKey, identity.OldHookUntil
	}
	return out
}

// RotateHook gives the dataset's webhook a new URL at origin. The old one still works for keep.
func (d *Dataset) RotateHook(ctx context.Context, keep time.Duration, origin string) (*wire.Webhook, error) {
	identity, err := d.service.catalog.RotateHook(ctx, d.name, keep)
	if errors.Is(err, catalog.ErrNoWebhook) {
		return nil, NotFound(d.name + " has no webhook")
	} else if err != nil {
		return nil, err
	}
	note := "gave its webhook a new URL"
	if keep > 0 {
		note += fmt.Sprintf(", and kept the old one for %s", config.Duration(keep))
	}
	d.service.activity.note(ctx, d.name, "rotate", note)
	return describeHook(identity, origin), d.service.spread(ctx)
}
