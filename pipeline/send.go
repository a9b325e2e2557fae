package pipeline

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"sluice/config"
	"sluice/internal/column"
	"sluice/internal/dataset"
	"sluice/internal/table"
)

// sender follows the log of a send_to step's own table, and writes to the step's dataset. The
// dataset's log keeps the position, so a crash on either side repeats nothing.
type sender struct {
	*view
	ctx      context.Context
	own      *table.Table
	target   *dataset.Dataset
	settings *config.Dataset // the target's
	tables   versions        // the step's inputs, at any version
	// asked is set after an edit and in a run that a person asked for. Those also mend a mirror.
	asked bool
	// from is the position that all decisions rest on. The dataset refuses them if it has moved.
	from int64
}

// deliver sends what is due. It returns only retryable errors.
func (v *view) deliver(ctx context.Context, own, target *table.Table, settings *config.Dataset, inputs versions, asked bool) error {
	if !dataset.Conforms(target.Head().Layout, *settings) && dataset.CheckConform(ctx, target, *settings) == nil {
		// The rows would come before the columns that were just declared for them.
		if head, err := target.Refresh(ctx); err != nil || !dataset.Conforms(head.Layout, *settings) {
			return cmp.Or(err, table.ErrConflict)
		}
	}
	s := sender{v, ctx, own, dataset.New(target), settings, inputs, asked, 0}
	err := s.catchUp()
	for errors.Is(err, dataset.ErrMoved) {
		err = s.catchUp()
	}
	if err == nil {
		v.unsent.Store("")
	} else if !retryable(ctx, err) {
		v.unsent.Store(stepLabel(v.sendAt, v.view.Steps[v.sendAt]) + ": " + v.send.Dataset.Value + " does not take the rows: " + err.Error())
		return nil
	}
	return err
}

func (s *sender) catchUp() error {
	head := s.own.Head()
	if s.from = s.target.Head().Sent[s.id]; s.from > head.Version {
		_, err := s.own.Refresh(s.ctx)
		return err
	}
	for e, err := range s.own.Walk(s.ctx, max(s.sent, s.from, s.own.Floor()), head.Version) {
		switch {
		case err != nil || e.View == nil:
		case e.View.Arrivals > 0 || s.from == 0 && s.appends(): // the first run gives the dataset its columns
			err = s.append(e)
		case e.View.Retention && !e.Change.Empty():
			err = s.mirror(e.Version, true)
		}
		if err != nil {
			return err
		}
		s.sent = e.Version
	}
	if s.appends() {
		return nil
	}
	if !head.SameSince(s.from) || s.asked && !s.intact(head) {
		return s.mirror(head.Version, false)
	}
	return nil
}

// intact reports whether the step's batches are as mirror leaves them. A person may have taken
// one out, or they may have been written in another mode.
func (s *sender) intact(at *table.State) bool {
	archive := s.send.Update == config.SendArchive
	batches := s.target.Head().Batches.Where(func(b *table.Batch) bool { return b.Sender == s.name && (!b.Frozen || !archive) })
	if len(batches) != 1 {
		return len(batches) == 0 && at.Rows == 0
	}
	return batches[0].State == table.Active && batches[0].Mirror && (archive || batches[0].IDs.Count() == at.Rows)
}

func (s *sender) delivery(at *table.State) dataset.Delivery {
	return dataset.Delivery{
		Sender: s.name, Name: s.owner, Table: s.id, After: s.from, Through: at.Version,
		Columns: s.received(at.Columns), Definition: s.settings,
	}
}

// received names columns as the dataset does, so that it keeps its own when one is renamed above it.
func (s *sender) received(columns column.Schema) column.Schema {
	columns, theirs := slices.Clone(columns), s.target.Head().Columns
	for i, at := range columns.Match(theirs) {
		if at >= 0 {
			columns[i] = column.Field{Name: theirs[at].Name, Type: columns[i].Type}
		}
	}
	return columns
}

// append sends a version's whole output for each of its arrivals, or the rows that it added.
func (s *sender) append(e *table.Entry) error {
	at, err := s.own.At(s.ctx, e.Version)
	if err != nil {
		return err
	}
	d := s.delivery(at)
	for i := range e.View.Arrivals {
		var files []*table.File
		switch {
		case s.send.Update == config.SendCombine:
			files, err = s.copy(at.Layout, at.Files, nil)
		case i == 0:
			files, err = s.copyAdded(e, at)
		}
		if err != nil {
			return err
		}
		d.Batches = append(d.Batches, files)
	}
	return s.commit(d)
}

// mirror makes the step's batch equal to a version, less the keys that an archive has frozen. With
// freeze, it first freezes the keys that the version changed, as they were just before it.
func (s *sender) mirror(version int64, freeze bool) error {
	at, err := s.own.At(s.ctx, version)
	if err != nil {
		return err
	}
	d := s.delivery(at)
	var mirrored, frozen []*table.Batch
	for b := range s.target.Head().Batches.All() {
		if b.Sender == s.name && b.Frozen && s.send.Update == config.SendArchive {
			frozen = append(frozen, b)
		} else if b.Sender == s.name {
			mirrored = append(mirrored, b)
		}
	}
	files, err := s.appended(d.After, at, mirrored)
	if err != nil {
		return err
	}
	if files != nil && !freeze {
		d.Extend = mirrored[0].ID
	} else {
		files = at.Files
		d.Drop = func(b *table.Batch) bool { return !b.Frozen || s.send.Update != config.SendArchive }
	}
	var keep func(column.Frame) column.Frame
	if s.send.Update == config.SendArchive {
		if d.Frozen, keep, err = s.archive(at, frozen, freeze); err != nil {
			return err
		}
	}
	if files, err = s.copy(at.Layout, files, keep); err != nil {
		return err
	}
	d.Batches = [][]*table.File{files}
	return s.commit(d)
}

// appended returns the files added since a version, if all that happened is that rows came at the
// end, so that the one mirrored batch only has to grow.
func (s *sender) appended(since int64, at *table.State, mirrored []*table.Batch) (files []*table.File, err error) {
	if len(mirrored) != 1 || mirrored[0].State != table.Active || !mirrored[0].Mirror || since == 0 || at.Lost > since || at.LaidOut > since {
		return nil, nil
	}
	var before *table.State
	if since, err = s.own.Since(s.ctx, since); err == nil {
		before, err = s.own.At(s.ctx, since)
	}
	if errors.Is(err, table.ErrTooOld) {
		return nil, nil
	} else if err != nil || !s.made(before) {
		return nil, err
	}
	for e, err := range s.own.Walk(s.ctx, since, at.Version) {
		if err != nil || e.Action == table.ActionRun && e.View.Run.Full {
			return nil, err
		}
		files = append(files, e.Change.Added...)
	}
	if !table.Follows(files, before.Files) {
		return nil, nil
	}
	return files, nil
}

// copy writes rows of the step's table, in order, as files of the dataset. keep may be nil.
func (s *sender) copy(layout table.Layout, files []*table.File, keep func(column.Frame) column.Frame) ([]*table.File, error) {
	rows := s.own.Merge(files, table.Selection{Layout: layout}, nil)
	defer rows.Close()
	return s.write(layout, func(write func(column.Frame) error) error {
		return rows.Each(s.ctx, func(f column.Frame) error {
			if keep != nil {
				f = keep(f)
			}
			return write(f)
		})
	})
}

func (s *sender) write(layout table.Layout, produce func(write func(column.Frame) error) error) ([]*table.File, error) {
	w := s.target.NewWriter(s.ctx, table.Layout{Columns: s.received(layout.Columns)})
	err := produce(func(f column.Frame) error { return w.Write(column.Frame{Len: f.Len, Columns: f.Columns}) })
	if err != nil {
		w.Discard()
		return nil, err
	}
	return w.Finish()
}

func (s *sender) commit(d dataset.Delivery) error {
	err := s.target.Send(s.ctx, d)
	if _, refused := errors.AsType[*dataset.Refusal](err); refused || errors.Is(err, dataset.ErrMoved) {
		s.target.Discard(s.ctx, slices.Concat(append(d.Batches, d.Frozen)...))
	} else if err == nil {
		s.from = d.Through
	}
	return err
}
