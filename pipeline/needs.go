package pipeline

import (
	"context"
	"fmt"
	"slices"

	"sluice/config"
	"sluice/internal/table"
)

// hold keeps erasing away from all that some views read and write, until release is called.
func (e *Engine) hold(ctx context.Context, s *setup, views ...*view) (release func(), _ error) {
	var releases []func()
	release = func() {
		for _, release := range releases {
			release()
		}
	}
	for _, v := range views {
		own, err := e.tables.Get(ctx, v.id)
		if err != nil {
			release()
			return nil, err
		}
		releases = append(releases, own.Hold())
		names := v.inputs
		if v.send != nil {
			names = append([]string{v.send.Dataset.Value}, names...)
		}
		for _, name := range names {
			t, err := e.tables.Get(ctx, s.catalog.Tables[name].ID)
			if err != nil {
				release()
				return nil, err
			}
			from := t.Head().Version
			if head := own.Head(); v.made(head) && !v.paused() && v.stopped.Load() == nil && head.View.Inputs[t.ID] > 0 {
				from = head.View.Inputs[t.ID]
			}
			releases = append(releases, t.HoldFrom(from))
		}
	}
	return release, nil
}

// Needed returns the earliest version of a table that some view has yet to go on from, or
// table.NoVersion. A view that has stopped needs none, since it can be rebuilt, unless it has a
// send_to step that must see every version. Then reasons says so.
func (e *Engine) Needed(ctx context.Context, id string) (version int64, reasons []string, _ error) {
	s := e.setup.Load()
	version = table.NoVersion
	for _, v := range s.followers[id] {
		stopped := v.paused() || v.stopped.Load() != nil || v.unsent.Load() != ""
		if stopped && v.inline == nil {
			continue
		}
		needed, err := e.neededBy(ctx, s, v, id)
		if err != nil {
			return 0, nil, err
		}
		t, err := e.tables.Get(ctx, id)
		if err != nil {
			return 0, nil, err
		}
		if version = min(version, needed); stopped && needed < max(t.Head().Lost, t.Head().Deleted) {
			reasons = append(reasons, fmt.Sprintf("removed rows stay in the store until the view %s runs again: its %s must see every change",
				v.owner, stepLabel(v.sendAt, v.view.Steps[v.sendAt])))
		}
	}
	return version, reasons, nil
}

// StoppedArchive lets the archives below a dataset catch up, and returns a view whose archive could
// not, or "". What retention removed meanwhile would be missing from its totals for good.
func (e *Engine) StoppedArchive(ctx context.Context, id string) (name string, _ error) {
	archives := func(s *setup) []*view {
		return slices.DeleteFunc(slices.Clone(s.followers[id]), func(v *view) bool { return v.send == nil || v.send.Update != config.SendArchive })
	}
	err := e.sync(ctx, Turn{}, archives)
	if len(archives(e.setup.Load())) > 0 {
		e.peers.Gather(ctx)
	}
	for _, v := range archives(e.setup.Load()) {
		if v.stopped.Load() != nil {
			name = v.owner
		}
	}
	return name, err
}

func (e *Engine) neededBy(ctx context.Context, s *setup, v *view, id string) (int64, error) {
	own, err := e.tables.Get(ctx, v.id)
	if err != nil {
		return 0, err
	}
	at := own.Head()
	if v.inline != nil {
		target, err := e.tables.Get(ctx, s.catalog.Tables[v.send.Dataset.Value].ID)
		if err != nil {
			return 0, err
		}
		sent := target.Head().Sent[v.id]
		if sent == 0 || v.appends() && at.Caused > sent || !v.appends() && !at.SameSince(sent) {
			if at, err = own.At(ctx, max(sent, own.Floor())); err != nil {
				return 0, err
			}
		}
	}
	switch {
	case id == v.id:
		return at.Version, nil
	case v.inline == nil && !v.made(at):
		return table.NoVersion, nil
	}
	return v.consumed(at, id), nil
}
