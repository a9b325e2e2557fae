package rest

import (
	"cmp"
	"reflect"
	"sync"

	"golang.org/x/time/rate"

	"sluice/connectors"
	"sluice/internal/store"
)

// shared is what the clients of one connection have in common within a process. A client lasts for one pull only.
type shared struct {
	limiter *rate.Limiter

	mu     sync.Mutex
	tokens *tokens
}

type connectionID struct {
	store  store.Store
	folder string
}

var connections sync.Map // of *shared, by connectionID

func sharedBy(env connectors.Env, perSecond float64) *shared {
	limit := cmp.Or(rate.Limit(perSecond), rate.Inf)
	found, _ := connections.LoadOrStore(connectionID{env.Store, env.Folder}, &shared{limiter: rate.NewLimiter(limit, 1)})
	s := found.(*shared)
	if s.limiter.Limit() != limit {
		s.limiter.SetLimit(limit)
	}
	return s
}

func (s *shared) tokensOf(env connectors.Env, settings OAuth2) (_ *tokens, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tokens == nil || !reflect.DeepEqual(s.tokens.settings, settings) {
		s.tokens, err = newTokens(env, settings)
	}
	return s.tokens, err
}
