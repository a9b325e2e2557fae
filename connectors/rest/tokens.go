package rest

import (
	"context"
	"fmt"
	"time"

	"sluice/config"
	"sluice/connectors"
)

// tokens holds a connection's access token, and renews it for one caller at a time.
type tokens struct {
	settings OAuth2
	vault    *vault // nil without a refresh token: nothing need be kept

	turn    chan struct{} // guards the rest
	current grant
	inBody  bool
	// unsaved is the number of the claim in whose place current has yet to be written, or 0.
	unsaved int
}

func newTokens(env connectors.Env, settings OAuth2) (t *tokens, err error) {
	t = &tokens{settings: settings, turn: make(chan struct{}, 1), inBody: settings.ClientAuth == "body" || settings.ClientSecret == ""}
	if settings.RefreshToken != "" {
		if t.vault, err = newVault(env, settings); err != nil {
			return nil, err
		}
	}
	return t, nil
}

// access returns a token other than stale, unless the server gives out that one again.
func (t *tokens) access(ctx context.Context, secrets *config.Secrets, stale string) (_ string, err error) {
	select {
	case t.turn <- struct{}{}:
		defer func() { <-t.turn }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	usable := func(g grant) bool {
		return g.Access != "" && g.Access != stale && g.Asked == t.settings.asked() && (g.Renew.IsZero() || time.Now().Before(g.Renew))
	}
	t.current.note(secrets)
	switch err = t.save(ctx); {
	case err != nil || usable(t.current):
	case t.vault != nil:
		err = t.refresh(ctx, secrets, usable)
	default:
		ctx, cancel := context.WithTimeout(ctx, grantTime)
		defer cancel()
		t.current, err = t.ask(ctx, secrets, "")
	}
	return t.current.Access, err
}

// refresh takes the grant that another process has saved, or else spends the newest refresh token.
func (t *tokens) refresh(ctx context.Context, secrets *config.Secrets, usable func(grant) bool) error {
	newest, claim, err := t.vault.claim(ctx, usable)
	if err != nil {
		return fmt.Errorf("find the newest refresh token: %w", err)
	}
	if newest.note(secrets); claim == 0 {
		t.current = newest
		return nil
	}
	// From here the old token may be spent, so a pull that is cancelled must not drop the new one.
	ctx = context.WithoutCancel(ctx)
	asking, cancel := context.WithTimeout(ctx, grantTime)
	defer cancel()
	if newest.Refresh == "" {
		newest.Refresh = t.settings.RefreshToken
	}
	given, err := t.ask(asking, secrets, newest.Refresh)
	if err != nil {
		t.vault.release(ctx, claim)
		return err
	}
	t.current, t.unsaved = given, claim
	if err = t.save(ctx); err != nil {
		go t.keepSaving(ctx)
	}
	return err
}

func (t *tokens) save(ctx context.Context) error {
	if t.unsaved == 0 {
		return nil
	}
	if err := t.vault.fulfil(ctx, t.unsaved, t.current); err != nil {
		return fmt.Errorf("save the new refresh token: %w", err)
	}
	t.unsaved = 0
	return nil
}

// keepSaving does not wait for the next pull, as the only copy of the token is in memory.
func (t *tokens) keepSaving(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 24*time.Hour)
	defer cancel()
	for sleep(ctx, time.Second) == nil {
		t.turn <- struct{}{}
		err := t.save(ctx)
		if <-t.turn; err == nil {
			return
		}
	}
}
