package table

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"time"
)

const leaseFolder = "_sluice_leases/"

// A lease keeps erasing away from a version and all later ones, and from whatever is written after
// its start. Other processes learn only of long leases: the grace period covers the short ones.
type lease struct {
	version int64
	since   time.Time
}

func (l lease) with(other lease) lease {
	return lease{min(l.version, other.version), earlier(l.since, other.since)}
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

// Hold keeps the head, later versions and new files until release is called. Call it before Head.
func (t *Table) Hold() (release func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.lease(t.Head().Version)
}

// HoldFrom is Hold from an older version on, of which some may be gone already. With NoVersion, it
// keeps only new files.
func (t *Table) HoldFrom(version int64) (release func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.lease(version)
}

func (t *Table) lease(version int64) (release func()) {
	l := &lease{version, time.Now()}
	t.leases[l] = true
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		delete(t.leases, l)
	}
}

// Linger keeps a version that is being held for one more grace period, for a reader's next page.
func (t *Table) Linger(s *State) {
	t.pin(s)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cursors[s.Version] = time.Now()
}

// Whole is At for a version that is being held, and whose files must all be there.
func (t *Table) Whole(ctx context.Context, version int64) (*State, error) {
	if version < t.Head().Version {
		if _, err := t.storedProgress(ctx); err != nil { // another process may be the one that erases
			return nil, err
		}
	}
	t.mu.Lock()
	gone := version < t.whole
	t.mu.Unlock()
	if gone {
		return nil, ErrTooOld
	}
	return t.At(ctx, version)
}

// leased returns all of this process's leases as one. The caller holds mu.
func (t *Table) leased() lease {
	all := lease{NoVersion, time.Now()}
	for l := range t.leases {
		all = all.with(*l)
	}
	maps.DeleteFunc(t.cursors, func(_ int64, given time.Time) bool { return time.Since(given) > t.keep.Grace })
	for version, given := range t.cursors {
		all = all.with(lease{version, given})
	}
	return all
}

// publishLeases renews or withdraws the object that stands for this process's long leases. The one
// before stays for another round, or a listing could miss both.
func (t *Table) publishLeases(ctx context.Context) error {
	t.mu.Lock()
	l := t.leased()
	t.mu.Unlock()
	old := len(t.published)
	if time.Since(l.since) > t.keep.renewal() {
		expiry := time.Now().Add(4 * t.keep.renewal())
		name := fmt.Sprintf("%s%d-%d-%d-%s", leaseFolder, expiry.UnixMilli(), l.version, l.since.UnixMilli(), rand.Text()[:8])
		if err := t.store.Put(ctx, t.Key(name), []byte("\n")); err != nil {
			return err
		}
		t.published, old = append(t.published, name), max(0, old-1)
	}
	names := t.published[:old]
	t.published = t.published[old:]
	return t.deleteAll(ctx, names)
}

// allLeases returns the leases of every process as one, and clears away those that have run out.
func (t *Table) allLeases(ctx context.Context) (lease, error) {
	t.mu.Lock()
	all := t.leased()
	t.mu.Unlock()
	names, err := t.list(ctx, leaseFolder)
	if err != nil {
		return all, err
	}
	var expired []string
	for _, name := range names {
		var expiry, version, since int64
		if _, err := fmt.Sscanf(name[len(leaseFolder):], "%d-%d-%d-", &expiry, &version, &since); err != nil || time.Now().UnixMilli() > expiry {
			expired = append(expired, name)
		} else {
			all = all.with(lease{version, time.UnixMilli(since)})
		}
	}
	return all, t.deleteAll(ctx, expired)
}
