package service

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"sluice/config"
	"sluice/internal/access"
	"sluice/internal/catalog"
	"sluice/internal/dataset"
	"sluice/internal/table"
	"sluice/internal/wire"
)

var (
	tokenName    = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.@-]{0,63}$`)
	tablePattern = regexp.MustCompile(`^[A-Za-z0-9_*-]{1,64}$`)
)

// Pass is a token that is in force.
type Pass struct {
	access.Grant
	// Valid ends when the token expires or is revoked.
	Valid context.Context
	end   context.CancelFunc
}

// configurePasses returns them by the hashes of their tokens.
func (s *Service) configurePasses(old map[string]*Pass, c *catalog.Snapshot) map[string]*Pass {
	passes := map[string]*Pass{access.Hash(s.Token): {Grant: access.Root, Valid: context.Background()}}
	for _, token := range c.Tokens {
		p := old[token.Hash]
		if p == nil && token.Expires.IsZero() {
			p = &Pass{Grant: token.Grant}
			p.Valid, p.end = context.WithCancel(context.Background())
		} else if p == nil {
			p = &Pass{Grant: token.Grant}
			p.Valid, p.end = context.WithDeadline(context.Background(), token.Expires)
		}
		passes[token.Hash] = p
	}
	for hash, p := range old {
		if passes[hash] == nil {
			p.end()
		}
	}
	return passes
}

// Admit returns nil for a token that is unknown, revoked or expired.
func (s *Service) Admit(ctx context.Context, token string) *Pass {
	hash := access.Hash(token)
	if s.running.Load().passes[hash] == nil {
		s.lookForNews(ctx)
	}
	if p := s.running.Load().passes[hash]; p != nil && p.Valid.Err() == nil {
		return p
	}
	return nil
}

func describeToken(t catalog.Token) wire.Token {
	out := wire.Token{Name: t.Name, Role: string(t.Role), Tables: append([]string{}, t.Tables...), Created: t.Created}
	if !t.Expires.IsZero() {
		out.Expires = &t.Expires
	}
	return out
}

// Tokens lists them by name, without their secrets.
func (s *Service) Tokens(ctx context.Context) (wire.Tokens, error) {
	err := s.refresh(ctx)
	list, all := wire.Tokens{Tokens: []wire.Token{}}, s.catalog.Head().Tokens
	for _, name := range slices.Sorted(maps.Keys(all)) {
		list.Tokens = append(list.Tokens, describeToken(all[name]))
	}
	return list, err
}

// CreateToken returns the only copy of its secret.
func (s *Service) CreateToken(ctx context.Context, wanted wire.NewToken) (wire.Token, error) {
	token, err := newToken(wanted)
	if err != nil {
		return wire.Token{}, err
	}
	secret := access.NewToken()
	token.Hash = access.Hash(secret)
	err = s.catalog.EditTokens(ctx, func(all map[string]catalog.Token) error {
		if _, taken := all[token.Name]; taken {
			return dataset.Conflict(fmt.Sprintf("there is a token %s already; revoke it, or choose another name", token.Name))
		}
		all[token.Name] = token
		return nil
	})
	if err != nil {
		return wire.Token{}, err
	}
	s.activity.note(ctx, "", "create_token", fmt.Sprintf("created the %s token %s", token.Role, token.Name))
	out := describeToken(token)
	out.Token = secret
	return out, s.spread(ctx)
}

func newToken(wanted wire.NewToken) (token catalog.Token, _ error) {
	token.Grant = access.Grant{Name: wanted.Name, Role: access.Role(wanted.Role), Tables: wanted.Tables}
	token.Created = time.Now().UTC().Truncate(time.Second)
	bad := slices.IndexFunc(wanted.Tables, func(pattern string) bool { return !tablePattern.MatchString(pattern) })
	switch {
	case !tokenName.MatchString(token.Name):
		return token, dataset.Refuse("a token's name is up to 64 letters, digits and _ . @ -, not %.70q", token.Name)
	case slices.Contains([]string{access.Root.Name, table.ByWebhook, table.BySchedule, table.BySluice}, strings.ToLower(token.Name)):
		return token, dataset.Refuse("the history already uses the name %s; choose another", token.Name)
	case !slices.Contains(access.Roles, token.Role):
		return token, dataset.Refuse("the role must be viewer, editor or admin, not %.40q", wanted.Role)
	case bad >= 0:
		return token, dataset.Refuse("%.70q is neither a table's name nor a pattern such as sales_*", wanted.Tables[bad])
	case wanted.Tables != nil && len(wanted.Tables) == 0:
		return token, dataset.Refuse("the list of tables is empty; leave it out for a token that reaches all")
	case token.Role == access.Admin && token.Limited():
		return token, dataset.Refuse("an admin can make tokens, and so cannot be limited to tables; use the role editor")
	case wanted.ExpiresIn != "":
		age, err := config.ParseAge(wanted.ExpiresIn)
		if err != nil {
			return token, dataset.Refuse("the time until it expires: %v", err)
		}
		token.Expires = age.After(time.Now().UTC()).Truncate(time.Millisecond)
	}
	return token, nil
}

// RevokeToken also ends the calls that are being made with it.
func (s *Service) RevokeToken(ctx context.Context, name string) (out wire.Token, _ error) {
	err := s.catalog.EditTokens(ctx, func(all map[string]catalog.Token) error {
		token, found := all[name]
		if name == access.Root.Name {
			return dataset.Refuse("%s is the server's own token; to replace it, start the server with another SLUICE_TOKEN", name)
		} else if !found {
			// The name is not repeated, since it may be the secret, given by mistake.
			return NotFound("there is no token with that name" + config.Hint("", slices.Sorted(maps.Keys(all))))
		}
		out = describeToken(token)
		delete(all, name)
		return nil
	})
	if err != nil {
		return out, err
	}
	s.activity.note(ctx, "", "revoke_token", "revoked the token "+name)
	return out, s.spread(ctx)
}
