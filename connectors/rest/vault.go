package rest

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"time"

	"sluice/connectors"
	"sluice/internal/store"
)

// claimTime is how long a process that has died holds up the others.
const claimTime = 2 * grantTime

// vault keeps a connection's newest grant in the store, encrypted.
//
// A server that sees a refresh token twice may revoke its successors too, so only one process at a
// time may spend one. Entries are numbered. A process creates the next as a claim, asks for a grant,
// and writes that over its claim. The newest grant is the highest entry that is no claim.
type vault struct {
	store  store.Store
	folder string
	cipher cipher.AEAD
	owner  string
}

// entry is a claim if it has an Owner.
type entry struct {
	grant
	Owner string    `json:"owner,omitempty"`
	Until time.Time `json:"until,omitzero"`
}

// newVault derives both the key and the folder from the credentials, so that other ones start afresh.
func newVault(env connectors.Env, o OAuth2) (*vault, error) {
	secret := fmt.Appendf(nil, "%q %q %q", o.ClientID, o.ClientSecret, o.RefreshToken)
	derived, err := hkdf.Key(sha256.New, secret, []byte(env.Folder), "sluice oauth2 tokens 1", 40)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(derived[:32])
	if err != nil {
		return nil, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return &vault{env.Store, fmt.Sprintf("%soauth2-%x/", env.Folder, derived[32:]), aead, rand.Text()}, err
}

func (v *vault) key(number int) string { return fmt.Sprintf("%s%012d", v.folder, number) }

func (v *vault) seal(e entry) []byte {
	plain, _ := json.Marshal(e)
	return v.cipher.Seal(nil, nil, plain, nil)
}

// claim returns the newest grant, and unless that is usable, the number of a claim to replace it.
func (v *vault) claim(ctx context.Context, usable func(grant) bool) (_ grant, number int, _ error) {
	for {
		newest, highest, busy, err := v.read(ctx)
		// A claim counts once a reading after it finds nothing newer: its number may have been used and tidied away.
		if number != 0 {
			if err == nil && highest == number && !busy && !usable(newest) {
				return newest, number, nil
			}
			v.release(ctx, number)
			number = 0
		} else if err == nil && !busy && !usable(newest) {
			claim := v.seal(entry{Owner: v.owner, Until: time.Now().Add(claimTime)})
			if err = insist(ctx, func() error { return v.store.Create(ctx, v.key(highest+1), claim) }); err == nil {
				number = highest + 1
				continue
			}
		}
		if err == nil && usable(newest) {
			return newest, 0, nil
		}
		if err == nil || errors.Is(err, store.ErrExists) || errors.Is(err, store.ErrNotFound) {
			err = sleep(ctx, 50*time.Millisecond)
		}
		if err != nil {
			return grant{}, 0, err
		}
	}
}

// read also reports whether another process has a claim that stands.
func (v *vault) read(ctx context.Context) (newest grant, highest int, busy bool, _ error) {
	err := insist(ctx, func() error {
		keys, err := v.store.List(ctx, v.folder)
		if err != nil || len(keys) == 0 {
			return err
		}
		highest, _ = strconv.Atoi(path.Base(keys[len(keys)-1]))
		for _, key := range slices.Backward(keys) {
			sealed, err := v.store.Get(ctx, key)
			if err != nil {
				return err
			}
			var e entry
			if plain, err := v.cipher.Open(nil, nil, sealed, nil); err != nil || json.Unmarshal(plain, &e) != nil {
				return fmt.Errorf("%s is damaged; apply a new refresh_token", key)
			}
			if e.Owner == "" {
				newest = e.grant
				break
			}
			busy = busy || e.Owner != v.owner && time.Now().Before(e.Until)
		}
		return nil
	})
	return newest, highest, busy, err
}

// release may fail: the claim then runs out by itself.
func (v *vault) release(ctx context.Context, number int) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	_ = v.store.Delete(ctx, v.key(number))
}

// fulfil writes a grant over its claim, and removes what came before.
func (v *vault) fulfil(ctx context.Context, number int, g grant) error {
	ctx, cancel := context.WithTimeout(ctx, grantTime)
	defer cancel()
	if err := insist(ctx, func() error { return v.store.Put(ctx, v.key(number), v.seal(entry{grant: g})) }); err != nil {
		return err
	}
	keys, _ := v.store.List(ctx, v.folder)
	for _, key := range keys {
		if key < v.key(number) {
			_ = v.store.Delete(ctx, key)
		}
	}
	return nil
}

// insist rides out a short failure of the store.
func insist(ctx context.Context, do func() error) error {
	for failures := 1; ; failures++ {
		if err := do(); !errors.Is(err, store.ErrUnavailable) || failures == mostFailures || sleep(ctx, backoff(failures-1)) != nil {
			return err
		}
	}
}
