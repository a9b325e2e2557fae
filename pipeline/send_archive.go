package pipeline

import (
	"slices"

	"sluice/internal/column"
	"sluice/internal/table"
)

// archiveKeys is a set of an archive's keys. They are held as text, since the dataset's columns
// may have other types than the step's.
type archiveKeys struct {
	column.Index
	names column.Schema
}

func (s *sender) newKeys(columns column.Schema) *archiveKeys {
	k := &archiveKeys{}
	for _, name := range sentKeys(s.send) {
		f := column.Field{Name: name.Value, Type: textType}
		if at := columns.Find(name.Value); at >= 0 {
			f.Name, f.Was = columns[at].Name, columns[at].Was
		}
		k.names = append(k.names, f)
	}
	return k
}

// read adds the keys in some files of the step's table or of its dataset.
func (k *archiveKeys) read(s *sender, t *table.Table, files []*table.File) error {
	sel := table.Selection{Columns: k.names, NoKey: true}
	if t != s.own {
		sel.Columns = s.received(k.names)
	}
	return t.Scan(s.ctx, files, sel, func(f column.Frame) error {
		k.Add(f.Columns, f.Len)
		return nil
	})
}

// where returns a function that keeps the rows whose keys are in the set, or those whose are not.
func (k *archiveKeys) where(columns column.Schema, in bool) func(column.Frame) column.Frame {
	return func(f column.Frame) column.Frame {
		keys := make([]*column.Vector, len(k.names))
		for i, name := range k.names {
			keys[i], _ = column.Convert(f.Columns[columns.Find(name.Name)], textType)
		}
		numbers := k.Find(keys, f.Len)
		return f.Where(func(row int) bool { return numbers[row] >= 0 == in })
	}
}

// archive returns a function that leaves out the rows whose keys are frozen. With freeze, those
// include the keys that the version changed, whose rows from before it are returned as files.
func (s *sender) archive(at *table.State, batches []*table.Batch, freeze bool) (files []*table.File, live func(column.Frame) column.Frame, err error) {
	frozen, head := s.newKeys(at.Columns), s.target.Head()
	archived := table.Only(head.AllFiles(), table.IDsOf(batches))
	if err := frozen.read(s, s.target.Table, archived); err != nil || !freeze {
		return nil, frozen.where(at.Columns, false), err
	}
	e, err := s.own.Entry(s.ctx, at.Version)
	if err != nil {
		return nil, nil, err
	}
	before, err := s.own.At(s.ctx, at.Version-1)
	if err != nil {
		return nil, nil, err
	}
	changed := s.newKeys(at.Columns)
	if err := changed.read(s, s.own, slices.Concat(e.Change.Removed, e.Change.Added)); err != nil {
		return nil, nil, err
	}
	isChanged, isLive := changed.where(at.Columns, true), frozen.where(at.Columns, false)
	if files, err = s.copy(at.Layout, before.Files, func(f column.Frame) column.Frame { return isLive(isChanged(f)) }); err != nil {
		return nil, nil, err
	}
	return files, isLive, frozen.read(s, s.target.Table, files)
}
