package catalog

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"sluice/config"
	"sluice/internal/store"
	"sluice/internal/wire"
)

// Removal is a table that the definitions no longer have, and whose files may still be in the store.
type Removal struct {
	ID   string    `json:"id"`
	Time time.Time `json:"time"`
}

// InUseError refuses to delete what others use.
type InUseError struct {
	Name  string
	Users []string
}

func (e *InUseError) Error() string {
	return fmt.Sprintf("%s is used by %s; edit or delete those first", e.Name, strings.Join(e.Users, ", "))
}

// ErrGone says that the table to delete is not there any more.
var ErrGone = errors.New("the table has been deleted already")

// users returns what reads a table or writes to it.
func (s *Snapshot) users(name string) (users []string) {
	for _, user := range slices.Sorted(maps.Keys(s.Definitions.Views)) {
		view := s.Definitions.Views[user]
		reads := slices.ContainsFunc(view.Inputs(), func(in config.Text) bool { return in.Value == name })
		if reads || slices.ContainsFunc(view.Steps, func(s config.Step) bool { return s.SendTo != nil && s.SendTo.Dataset.Value == name }) {
			users = append(users, "the view "+user)
		}
	}
	followed := s.Followed()
	for _, key := range slices.Sorted(maps.Keys(followed)) {
		if followed[key].Value == name {
			users = append(users, "the "+key)
		}
	}
	return users
}

// Delete takes a table, which ends at the given version, out of the definitions.
func (c *Catalog) Delete(ctx context.Context, name, id string, version int64) (change wire.Change, _ error) {
	err := c.amend(ctx, func(after *Snapshot) error {
		if after.Tables[name].ID != id {
			return ErrGone
		}
		if users := after.users(name); users != nil {
			return &InUseError{name, users}
		}
		change = wire.Change{Action: "delete", Kind: after.Kind(name), Name: name}
		delete(after.Definitions.Datasets, name)
		delete(after.Definitions.Views, name)
		delete(after.Tables, name)
		after.Retired[name] = version
		maps.DeleteFunc(after.Sends, func(step string, _ Send) bool { return strings.HasPrefix(step, name+"/") })
		return nil
	})
	return change, err
}

// DeleteConnection takes a connection out of the definitions.
func (c *Catalog) DeleteConnection(ctx context.Context, name string) (wire.Change, error) {
	return wire.Change{Action: "delete", Kind: KindConnection, Name: name}, c.amend(ctx, func(after *Snapshot) error {
		var users []string
		for _, user := range slices.Sorted(maps.Keys(after.Definitions.Datasets)) {
			if source := after.Definitions.Datasets[user].Source; source != nil && source.Connection.Value == name {
				users = append(users, "the dataset "+user)
			}
		}
		for _, user := range slices.Sorted(maps.Keys(after.Definitions.Exports)) {
			if after.Definitions.Exports[user].Connection.Value == name {
				users = append(users, "the export "+user)
			}
		}
		if delete(after.Definitions.Connections, name); users != nil {
			return &InUseError{name, users}
		}
		return nil
	})
}

// DeleteFollower takes a subscription or an export out of the definitions.
func (c *Catalog) DeleteFollower(ctx context.Context, kind, name string) (wire.Change, error) {
	return wire.Change{Action: "delete", Kind: kind, Name: name}, c.amend(ctx, func(after *Snapshot) error {
		if delete(after.Followers, FollowerKey(kind, name)); kind == KindExport {
			delete(after.Definitions.Exports, name)
		} else {
			delete(after.Definitions.Subscriptions, name)
		}
		return nil
	})
}

// amend commits a copy of the newest definitions, with a change that no document can make.
func (c *Catalog) amend(ctx context.Context, change func(*Snapshot) error) error {
	for {
		if err := c.Refresh(ctx); err != nil {
			return err
		}
		p, err := Propose(c.Head(), config.Definitions{})
		if err == nil {
			p.After.Sends = maps.Clone(p.Before.Sends)
			err = change(p.After)
		}
		if err == nil {
			err = c.commit(ctx, p.Before, p.After)
		}
		if !errors.Is(err, store.ErrExists) {
			return err
		}
	}
}

// IDs returns the names of all tables by their ids, those of send_to steps too.
func (s *Snapshot) IDs() map[string]string {
	names := map[string]string{}
	for name, identity := range s.Tables {
		names[identity.ID] = name
	}
	for name, send := range s.Sends {
		names[send.ID] = name
	}
	return names
}

// removals returns the tables that have yet to be erased once after is committed.
func (c *Catalog) removals(before, after *Snapshot) []Removal {
	removed, kept := c.unerased(before), after.IDs()
	for _, id := range slices.Sorted(maps.Keys(before.IDs())) {
		if kept[id] == "" {
			removed = append(removed, Removal{id, after.Time})
		}
	}
	return removed
}

// Unerased returns the removed tables that this process has not seen erased.
func (c *Catalog) Unerased() []Removal { return c.unerased(c.Head()) }

func (c *Catalog) unerased(s *Snapshot) []Removal {
	return slices.DeleteFunc(slices.Clone(s.Removed), func(r Removal) bool {
		_, erased := c.erased.Load(r.ID)
		return erased
	})
}

// Erased notes that nothing is left of a removed table.
func (c *Catalog) Erased(id string) { c.erased.Store(id, nil) }
