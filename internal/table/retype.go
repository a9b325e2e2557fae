package table

import (
	"context"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"sluice/internal/column"
	"sluice/internal/parquet"
	"sluice/internal/worker"
)

// Source says where a column of a rewritten file comes from.
type Source struct {
	column.Field
	From int // the place among the file's columns, or -1 for nulls
	// Value, if set, gives the values instead. The ids are zero in a file that has none yet.
	Value func(ids []int64) *column.Vector
}

// Sources fills columns from those that a file has, by their names or former names.
func Sources(columns, has column.Schema) []Source {
	sources := make([]Source, len(columns))
	for c, f := range columns {
		sources[c] = Source{Field: f, From: -1}
	}
	for at, c := range has.Match(columns) {
		if c >= 0 {
			sources[c].From = at
		}
	}
	return sources
}

// Retype returns a dataset's files with the layout's names and types, as Rewrite does.
func (t *Table) Retype(ctx context.Context, files []*File, layout Layout) ([]*File, error) {
	return t.Rewrite(ctx, files, func(has column.Schema) []Source { return Sources(layout.Columns, has) })
}

// Rewrite returns a dataset's files with the columns that plan gives, one for each. A file that
// would only gain nulls is returned as it is. A value that does not fit gives a *MisfitError.
func (t *Table) Rewrite(ctx context.Context, files []*File, plan func(has column.Schema) []Source) ([]*File, error) {
	out := make([]*File, len(files))
	err := t.derive(ctx, files, out, func(ctx context.Context, i int, r *reader) (err error) {
		out[i], err = t.rewrite(ctx, r, plan(r.columns()))
		return err
	})
	if err != nil {
		return nil, err
	}
	return out, nil
}

// derive works on files on all cores. If that fails, it deletes the new files that were put in made.
func (t *Table) derive(ctx context.Context, files, made []*File, work func(context.Context, int, *reader) error) error {
	jobs, jobCtx := errgroup.WithContext(ctx)
	jobs.SetLimit(runtime.GOMAXPROCS(0))
	for i, f := range files {
		jobs.Go(func() (err error) {
			defer worker.Recover(&err)
			if err := jobCtx.Err(); err != nil {
				return err
			}
			r, err := t.open(jobCtx, f, Selection{})
			if err != nil {
				return err
			}
			defer r.close()
			return work(jobCtx, i, r)
		})
	}
	err := jobs.Wait()
	if err != nil {
		t.Discard(ctx, Missing(present(made), files))
	}
	return err
}

func present(files []*File) []*File {
	return slices.DeleteFunc(slices.Clone(files), func(f *File) bool { return f == nil })
}

func (t *Table) rewrite(ctx context.Context, r *reader, sources []Source) (_ *File, err error) {
	var layout Layout
	same, unused := true, len(r.columns())
	for _, s := range sources {
		layout.Columns, same = append(layout.Columns, s.Field), same && s.Value == nil
		if s.From >= 0 {
			same, unused = same && r.Schema[s.From].Name == s.Name && r.Schema[s.From].Type == s.Type, unused-1
		}
	}
	if same && unused == 0 {
		return r.file, nil
	}
	r.use(Selection{Layout: layout})
	for c, s := range sources {
		if r.positions[c] = s.From; s.Value != nil {
			r.positions[c] = -1
		}
	}
	groups := make([]parquet.Group, r.Groups())
	for i := range groups {
		if groups[i], err = r.copyGroup(i); err != nil {
			return nil, err
		}
		for c, s := range sources {
			if s.Value == nil {
				continue
			}
			ids := make([]int64, r.Rows(i))
			if r.file.IDs != nil {
				key, err := r.key(i)
				if err != nil {
					return nil, err
				}
				ids = key[0].Ints
			}
			groups[i].Chunks[c] = parquet.Encode(s.Value(ids))
		}
	}
	f := &File{Rows: r.file.Rows, IDs: r.file.IDs}
	return f, t.put(ctx, f, r.sel.Layout, groups)
}

// copyGroup returns a row group under the reader's layout, decoding only what changes type.
func (r *reader) copyGroup(group int) (g parquet.Group, err error) {
	g = parquet.Group{Rows: r.Rows(group), Chunks: make([]parquet.Chunk, len(r.stored))}
	for c, field := range r.stored {
		if g.Chunks[c], err = r.chunk(group, c); err != nil {
			return g, err
		}
		if !g.Chunks[c].Empty() && g.Chunks[c].Type != field.Type {
			var v *column.Vector
			if v, err = r.vector(group, c); err != nil {
				return g, err
			}
			g.Chunks[c] = parquet.Encode(v)
		}
	}
	return g, nil
}
