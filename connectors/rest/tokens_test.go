package rest

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"sluice/connectors"
	"sluice/internal/store"
)

// issuer rotates refresh tokens, and fails the test if one is used twice.
type issuer struct {
	url string
	// inBody refuses a client's secret in the header.
	inBody bool

	mu                sync.Mutex
	issued, refusals  int
	life              float64
	access, refresh   string
	expires           time.Time
	throttle, forbids bool
	onUse             func()
}

func newIssuer(t *testing.T) *issuer {
	s := &issuer{refresh: "refresh-0", life: 3600}
	s.url = serve(t, func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if r.URL.Path != "/token" {
			s.api(w, r)
			return
		}
		id, secret, _ := r.BasicAuth()
		if secret = strings.ReplaceAll(secret, "%2B", "+"); s.inBody {
			id, secret = r.PostFormValue("client_id"), r.PostFormValue("client_secret")
		}
		switch grant := r.PostFormValue("grant_type"); {
		case id != "app" || secret != "top+secret":
			http.Error(w, `{"error":"invalid_client"}`, http.StatusUnauthorized)
		case grant == "client_credentials" && r.PostFormValue("scope") == "a b", grant == "refresh_token" && r.PostFormValue("refresh_token") == s.refresh:
			s.issued++
			s.access, s.refresh = fmt.Sprint("access-", s.issued), fmt.Sprint("refresh-", s.issued)
			s.expires = time.Now().Add(time.Duration(s.life * float64(time.Second)))
			fmt.Fprintf(w, `{"access_token":%q,"refresh_token":%q,"token_type":"bearer","expires_in":%v}`, s.access, s.refresh, s.life)
		default:
			if strings.HasPrefix(r.PostFormValue("refresh_token"), "refresh-") {
				t.Errorf("%s was used again", r.PostFormValue("refresh_token"))
			}
			http.Error(w, `{"error":"invalid_grant"}`, http.StatusBadRequest)
		}
	})
	return s
}

func (s *issuer) api(w http.ResponseWriter, r *http.Request) {
	if s.onUse != nil {
		s.onUse()
	}
	switch page := r.URL.Query().Get("page"); {
	case s.forbids || r.Header.Get("Authorization") != "Bearer "+s.access || time.Now().After(s.expires):
		s.refusals++
		http.Error(w, r.Header.Get("Authorization")+" is no good", http.StatusUnauthorized)
	case s.throttle && page == "2":
		s.throttle, s.life = false, 3600
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(http.StatusTooManyRequests)
	case page == "3":
		fmt.Fprint(w, "[]")
	default:
		fmt.Fprintf(w, `[{"n":%s}]`, page)
	}
}

func (s *issuer) with(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (s *issuer) revoke() { s.with(func() { s.access = "revoked" }) }

func (s *issuer) read(p *process, grant string) string {
	return p.read(fmt.Sprintf("url: %s, oauth2: {token_url: %[1]s/token, client_id: app, client_secret: top+secret, %s}", s.url, grant), "paging: page", nil)
}

func (s *issuer) wantCounts(t *testing.T, issued, refusals int) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.issued != issued || s.refusals != refusals {
		t.Errorf("%d tokens and %d refusals, want %d and %d", s.issued, s.refusals, issued, refusals)
	}
}

const rotating = "refresh_token: refresh-0"

func TestClientCredentials(t *testing.T) {
	for _, inBody := range []bool{false, true} {
		s, p := newIssuer(t), newProcess()
		s.with(func() { s.inBody = inBody })
		want(t, s.read(p, "scopes: [a, b]"), a+b)
		want(t, s.read(p, "scopes: [a, b]"), a+b)
		s.wantCounts(t, 1, 0)
		want(t, s.read(p, "refresh_token: unknown"), "error: …400…invalid_grant…new refresh_token")
	}
}

func TestTokenExpiresDuringRetryAfter(t *testing.T) {
	s := newIssuer(t)
	s.with(func() { s.life, s.throttle = 0.9, true })
	want(t, s.read(newProcess(), rotating), a+b)
	s.wantCounts(t, 2, 0)
}

func TestUnauthorizedRefreshesOnce(t *testing.T) {
	s, p := newIssuer(t), newProcess()
	want(t, s.read(p, rotating), a+b)
	s.revoke()
	want(t, s.read(p, rotating), a+b)
	s.wantCounts(t, 2, 1)
	s.with(func() { s.forbids = true })
	want(t, s.read(p, rotating), "error: …401 Unauthorized: Bearer *** is no good…")
	s.wantCounts(t, 3, 3)
}

func TestRotatedTokensAreKeptEncrypted(t *testing.T) {
	s, objects := newIssuer(t), newProcess().Store
	for range 3 {
		s.revoke()
		want(t, s.read(&process{objects}, rotating), a+b)
	}
	keys, _ := objects.List(t.Context(), "connections/c/")
	if len(keys) != 1 {
		t.Fatalf("the store has %v", keys)
	}
	if data, _ := objects.Get(t.Context(), keys[0]); strings.Contains(string(data), "refresh") || strings.Contains(string(data), "access") {
		t.Errorf("the store has %q", data)
	}
	s.with(func() { s.refresh = "granted-anew" })
	want(t, s.read(&process{objects}, "refresh_token: granted-anew"), a+b)
	s.wantCounts(t, 4, 2)
}

func TestRivalsRefreshOnce(t *testing.T) {
	s, objects := newIssuer(t), newProcess().Store
	processes := []*process{{objects}, {objects}, {objects}}
	for round := 1; round <= 10; round++ {
		s.revoke()
		var group sync.WaitGroup
		for i := range 6 {
			group.Go(func() { want(t, s.read(processes[i%3], rotating), a+b) })
		}
		group.Wait()
		if s.with(func() {}); s.issued != round {
			t.Fatalf("%d tokens after %d rounds", s.issued, round)
		}
	}
}

type failingPut struct {
	store.Store
	down atomic.Bool
}

func (f *failingPut) Put(ctx context.Context, key string, data []byte) error {
	if f.down.Load() {
		return store.ErrUnavailable
	}
	return f.Store.Put(ctx, key, data)
}

func TestTokenOutlastsAnOutageOfTheStore(t *testing.T) {
	s, objects := newIssuer(t), &failingPut{Store: newProcess().Store}
	objects.down.Store(true)
	s.with(func() {
		s.onUse = func() {
			if objects.down.Load() {
				t.Error("a token was used before it was saved")
			}
		}
	})
	p := &process{objects}
	want(t, s.read(p, rotating), "error: …save the new refresh token…")
	want(t, s.read(p, rotating), "error: …save the new refresh token…")
	objects.down.Store(false)
	want(t, s.read(&process{objects}, rotating), a+b)
	s.wantCounts(t, 1, 0)
}

func TestClaimOfADeadProcessRunsOut(t *testing.T) {
	s, p := newIssuer(t), newProcess()
	v, err := newVault(connectors.Env{Store: p, Folder: "connections/c/"}, OAuth2{ClientID: "app", ClientSecret: "top+secret", RefreshToken: "refresh-0"})
	if err != nil {
		t.Fatal(err)
	}
	until := time.Now().Add(200 * time.Millisecond)
	_ = p.Put(t.Context(), v.key(1), v.seal(entry{Owner: "dead", Until: until}))
	if want(t, s.read(p, rotating), a+b); time.Now().Before(until) {
		t.Error("the claim was not waited for")
	}
}
