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

// Retype returns a dataset's files with the layout's names and types, one for each. A file that
// has them already is returned as it is. A value that does not fit gives a *MisfitError.
func (t *Table) Retype(ctx context.Context, files []*File, layout Layout) ([]*File, error) {
	out := make([]*File, len(files))
	jobs, jobCtx := errgroup.WithContext(ctx)
	jobs.SetLimit(runtime.GOMAXPROCS(0))
	for i, f := range files {
		jobs.Go(func() (err error) {
			defer worker.Recover(&err)
			if err = jobCtx.Err(); err == nil {
				out[i], err = t.retype(jobCtx, f, layout)
			}
			return err
		})
	}
	if err := jobs.Wait(); err != nil {
		given := setOf(files)
		t.Discard(ctx, slices.DeleteFunc(out, func(f *File) bool { return f == nil || given[f] }))
		return nil, err
	}
	return out, nil
}

func (t *Table) retype(ctx context.Context, f *File, layout Layout) (*File, error) {
	r, err := t.open(ctx, f, Selection{Layout: layout})
	if err != nil {
		return nil, err
	}
	defer r.close()
	same := true
	for c, at := range r.positions {
		same = same && (at < 0 || r.Schema[at].Name == r.stored[c].Name && r.Schema[at].Type == r.stored[c].Type)
	}
	if same {
		return f, nil
	}
	groups := make([]parquet.Group, r.Groups())
	for i := range groups {
		if groups[i], err = r.copyGroup(i); err != nil {
			return nil, err
		}
	}
	retyped := &File{Rows: f.Rows, IDs: slices.Clone(f.IDs)}
	return retyped, t.put(ctx, retyped, layout, groups)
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
