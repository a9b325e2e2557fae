package refresh

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"sluice/config"
	"sluice/connectors"
	"sluice/ingest"
	"sluice/internal/dataset"
	"sluice/internal/table"
)

// unfinished is the cursor of a pull under newest that failed after some of its files. The next one adds to those.
const unfinished = "unfinished"

// filePull is a pull in which each file is a batch.
type filePull struct {
	*pull
	reader connectors.FileReader
	method string
	// again lets a file land that has landed before, and replacing has the next take the place of all rows.
	again, replacing bool
	// notes has the fingerprints that no batch carries.
	notes   map[string]string
	batches []*table.Batch
}

// pullFiles lands the files that are new or changed, in the order of their names. It stops at the
// first that fails or is not whole, so that none is skipped.
func (p *pull) pullFiles(ctx context.Context, reader connectors.FileReader) ([]*table.Batch, error) {
	listed, err := listFiles(ctx, reader, p.source)
	if err != nil {
		return nil, err
	}
	method, head := p.definition.UpdateMethod(), p.dataset.Head()
	if p.source.KeyColumn.Value != "" && method != config.UpdateReplace {
		return p.pullKeyedFiles(ctx, reader, listed)
	}
	f := &filePull{pull: p, reader: reader, method: method, again: p.full, notes: map[string]string{}}
	switch method {
	case config.UpdateReplace:
		// The rows of a file that was one of many may have been replaced since.
		f.replacing, f.again = true, p.full || !p.source.IsPattern() && len(absent(head.Read, listed)) > 0
	case config.UpdateNewest:
		f.replacing = p.full || dataset.WatermarkOf(head).Cursor != unfinished
	}
	files := listed
	if !f.again {
		files = changed(head.Read, listed)
	}
	if files, err = settled(ctx, reader, p.source, files); err != nil {
		return nil, err
	}
	for _, file := range files {
		if err := f.land(ctx, file); errors.Is(err, connectors.ErrChanged) {
			break
		} else if err != nil {
			return f.batches, errors.Join(fmt.Errorf("%s: %w", file.Name, err), f.interrupt(ctx))
		}
	}
	err = f.finish(ctx, listed)
	return f.batches, err
}

func (p *filePull) land(ctx context.Context, f connectors.File) error {
	p.file.Store(&f.Name)
	content, err := fetch(ctx, p.reader, f, p.spool)
	if err != nil {
		return err
	}
	defer content.Close()
	name, now := label(f), fingerprint{content.hash, stamp(f)}
	if p.source.KeyColumn.Value != "" {
		if err := wantParquet(content.local); err != nil {
			return err
		}
	}
	if was := parseFingerprint(p.dataset.Head().Read[name]); was.hash == now.hash && !p.again {
		if was != now {
			p.notes[name] = now.String()
		}
		return nil
	}
	staged, err := p.dataset.Stage(ctx, ingest.File{Name: name, Content: content.local}, p.replacing)
	if moved := content.check(); moved != nil {
		if err == nil {
			p.dataset.Discard(ctx, staged.Files)
		}
		return moved
	} else if err != nil {
		return err
	}
	staged.Source, staged.Fingerprint, staged.Sole, staged.Again = dataset.FromFile, now.String(), !p.source.IsPattern(), p.again
	p.rows.Add(table.CountRows(staged.Files))
	b, err := p.dataset.Deliver(ctx, staged, p.replacing)
	if b != nil {
		p.batches = append(p.batches, b)
	}
	// With no batch, another process has landed the file.
	if err == nil && p.method == config.UpdateNewest && (b == nil || b.State != table.Pending) {
		p.replacing = false
	}
	return err
}

// interrupt keeps what a failed pull has learnt.
func (p *filePull) interrupt(ctx context.Context) error {
	mark := dataset.WatermarkOf(p.dataset.Head())
	if p.method == config.UpdateNewest && !p.replacing {
		mark.Cursor = unfinished
	}
	if ctx.Err() != nil {
		return nil //nolint:nilerr // the caller has that error
	}
	return p.note(ctx, mark, false)
}

func (p *filePull) finish(ctx context.Context, listed []connectors.File) error {
	head := p.dataset.Head()
	mark := dataset.WatermarkOf(head)
	if mark.Cursor = ""; p.full {
		mark = table.Watermark{Serial: mark.Serial}
		maps.Copy(p.notes, absent(head.Read, listed))
	}
	// Files are forgotten before their batches go: the other way, a crash would leave one read, with no rows.
	if err := p.note(ctx, mark, p.method == config.UpdateNewest && p.replacing && head.Rows > 0); err != nil || !p.full {
		return err
	}
	names := labels(listed)
	var stale []int64
	for _, b := range p.dataset.Head().Batches.Where(dataset.Pulled) {
		if b.State != table.Pending && (b.Source != dataset.FromFile || !names[b.Name]) {
			stale = append(stale, b.ID)
		}
	}
	if stale == nil {
		return nil
	}
	_, err := p.dataset.Delete(ctx, stale)
	return err
}

// note commits the notes and the watermark, if they say anything new, and may empty the dataset with them.
func (p *filePull) note(ctx context.Context, mark table.Watermark, empty bool) error {
	if len(p.notes) == 0 && !empty && mark == dataset.WatermarkOf(p.dataset.Head()) {
		return nil
	}
	mark.Serial++
	staged := &dataset.Staged{Name: p.source.Path.Value, Source: p.client.Type, Pull: &dataset.Pull{Watermark: mark, Read: p.notes}}
	b, err := p.dataset.Deliver(ctx, staged, empty)
	if b != nil {
		p.batches = append(p.batches, b)
	}
	return err
}
