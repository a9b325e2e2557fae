package service

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"sluice/internal/catalog"
	"sluice/internal/table"
	"sluice/internal/wire"
)

// needs returns, for each table, who besides its readers still needs its old versions.
func (s *Service) needs(r *running) map[string]table.Needs {
	all := map[string]table.Needs{activityID: {From: func(context.Context) (int64, error) { return s.activity.announcer.Position(), nil }}}
	for id := range r.catalog.IDs() {
		t := r.byID[id] // nil for that of a send_to step
		needs := table.Needs{From: func(ctx context.Context) (int64, error) {
			version, _, err := s.engine.Needed(ctx, id)
			if t != nil {
				version = min(version, t.announcer.Position(), t.delta.Position())
			}
			return version, err
		}}
		if t != nil && t.Dataset != nil {
			needs.Drain = t.Dataset.Sync
		}
		all[id] = needs
	}
	return all
}

// purgeInbox drops the requests that a deleted dataset had yet to land.
func (s *Service) purgeInbox(ctx context.Context, id string) error {
	end, err := s.bus.End(ctx)
	if err != nil {
		return err
	}
	return s.bus.Purge(ctx, id, end)
}

// Delete takes a table out of the definitions. Its files go after the grace period.
func (s *Service) Delete(ctx context.Context, t *Table) (wire.Applied, error) {
	var change wire.Change
	err := t.Delete(ctx, func(version int64) (err error) {
		change, err = s.catalog.Delete(ctx, t.Name, t.ID, version)
		return err
	})
	if errors.Is(err, catalog.ErrGone) {
		err = NotFound(err.Error())
	}
	if err != nil {
		return wire.Applied{}, err
	}
	s.activity.note(ctx, t.Name, "delete_table", "deleted the "+change.Kind)
	return wire.Applied{Changes: []wire.Change{change}, Warnings: []string{}}, s.spread(ctx)
}

// Check reads through one table with those of its send_to steps, or through the whole store if t is nil.
func (s *Service) Check(ctx context.Context, t *Table) (wire.Check, error) {
	out := wire.Check{OK: true, Tables: []wire.TableCheck{}, Orphans: []string{}}
	var keys []string
	var err error
	if t == nil {
		keys, err = s.activity.table.Store().List(ctx, "")
	}
	if err = errors.Join(err, s.refresh(ctx)); err != nil {
		return out, err
	}
	c := s.catalog.Head()
	names := c.IDs()
	names[activityID] = "(activity log)"
	for _, id := range slices.SortedFunc(maps.Keys(names), func(a, b string) int { return strings.Compare(names[a], names[b]) }) {
		if owner, _, _ := strings.Cut(names[id], "/"); t != nil && owner != t.Name {
			continue
		}
		own, err := s.tables.Get(ctx, id)
		if err != nil {
			return out, err
		}
		found, err := s.checkTable(ctx, own)
		if err != nil {
			return out, err
		}
		if found.Name = names[id]; id != activityID || len(found.Faults) > 0 {
			out.Tables, out.OK = append(out.Tables, found), out.OK && len(found.Faults) == 0
		}
	}
	for _, r := range c.Removed {
		names[r.ID] = "removed"
	}
	for _, key := range keys {
		if rest, ok := strings.CutPrefix(key, "tables/"); ok {
			if id, _, _ := strings.Cut(rest, "/"); names[id] == "" {
				out.Orphans = append(out.Orphans, s.activity.table.Store().Location(key))
			}
		}
	}
	return out, nil
}

// checkTable does not take the body of a queued request, which only its message names, for an orphan.
func (s *Service) checkTable(ctx context.Context, own *table.Table) (wire.TableCheck, error) {
	isBody := func(object string) bool { return strings.Contains(filepath.ToSlash(object), table.InboxFolder) }
	found, err := own.Check(ctx)
	t := s.running.Load().byID[own.ID]
	if err != nil || t == nil || t.Dataset == nil || !slices.ContainsFunc(found.Orphans, isBody) {
		return found, err
	}
	var still []string
	if t.Dataset.Sync(ctx) == nil { // else the dataset's status says why they are still queued
		again, err := own.Check(ctx)
		if err != nil {
			return found, err
		}
		still = again.Orphans
	}
	found.Orphans = slices.DeleteFunc(found.Orphans, func(object string) bool { return isBody(object) && !slices.Contains(still, object) })
	return found, nil
}
