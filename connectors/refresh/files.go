package refresh

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"sluice/config"
	"sluice/connectors"
	"sluice/ingest"
	"sluice/internal/dataset"
	"sluice/internal/table"
)

// pullFiles lands the files that are new or changed, in the order of their names, each as a batch.
// It stops at the first that fails, so that none is skipped.
func (p *pull) pullFiles(ctx context.Context, reader connectors.FileReader) (batches []*table.Batch, _ error) {
	files, err := listFiles(ctx, reader, p.source)
	if err != nil {
		return nil, err
	}
	for _, f := range files {
		b, err := p.pullFile(ctx, reader, f, p.definition.UpdateMethod() == config.UpdateReplace)
		if err != nil {
			return batches, fmt.Errorf("%s: %w", f.Name, err)
		}
		if b != nil {
			batches = append(batches, b)
		}
	}
	return batches, nil
}

// listFiles leaves out those of a pattern's files that are empty, hidden, or named as still being written.
func listFiles(ctx context.Context, reader connectors.FileReader, source config.Source) ([]connectors.File, error) {
	files, err := reader.Files(ctx, source)
	slices.SortFunc(files, func(a, b connectors.File) int { return strings.Compare(a.Name, b.Name) })
	return slices.DeleteFunc(files, func(f connectors.File) bool {
		ending := path.Ext(f.Name)
		return source.IsPattern() && (f.Size == 0 || strings.HasPrefix(path.Base(f.Name), ".") || ending == ".part" || ending == ".tmp")
	}), err
}

func stamp(f connectors.File) string { return fmt.Sprint(f.Size, f.Modified.UnixNano(), f.Version) }

func (p *pull) pullFile(ctx context.Context, reader connectors.FileReader, f connectors.File, replace bool) (*table.Batch, error) {
	read := p.dataset.Head().Read[f.Name]
	if p.checked[f.Name] == stamp(f)+read && !p.full {
		return nil, nil
	}
	p.file.Store(&f.Name)
	content, fingerprint, err := download(ctx, reader, f, p.spool)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	// A file can be written again within the clock's tick, so only an older one is taken on trust.
	if time.Since(f.Modified) > 2*time.Second {
		p.checked[f.Name] = stamp(f) + fingerprint
	}
	if fingerprint == read && !p.full {
		return nil, nil
	}
	staged, err := p.dataset.Stage(ctx, ingest.File{Name: f.Name, Content: content}, replace)
	if err != nil {
		return nil, err
	}
	staged.Source, staged.Fingerprint, staged.Sole, staged.Again = dataset.FromFile, fingerprint, !p.source.IsPattern(), p.full
	p.rows.Add(table.CountRows(staged.Files))
	return p.dataset.Deliver(ctx, staged, replace)
}

type downloaded struct{ *os.File }

func (d downloaded) Close() error { return errors.Join(d.File.Close(), os.Remove(d.Name())) }

// download copies a file to local disk, and returns it with a hash of its content.
func download(ctx context.Context, reader connectors.FileReader, f connectors.File, folder string) (_ downloaded, fingerprint string, _ error) {
	remote, err := reader.Open(ctx, f)
	if err != nil {
		return downloaded{}, "", err
	}
	defer remote.Close()
	file, err := os.CreateTemp(folder, "pull-")
	if err != nil {
		return downloaded{}, "", err
	}
	hash := xxh3.New()
	if _, err := io.Copy(io.MultiWriter(file, hash), remote); err != nil {
		return downloaded{}, "", errors.Join(err, downloaded{file}.Close())
	}
	return downloaded{file}, fmt.Sprintf("%x", hash.Sum128().Bytes()), nil
}
