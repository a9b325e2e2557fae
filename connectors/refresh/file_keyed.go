package refresh

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"strconv"

	"sluice/config"
	"sluice/connectors"
	"sluice/ingest/parquetfile"
	"sluice/internal/column"
	"sluice/internal/dataset"
	"sluice/internal/table"
)

// pullKeyedFiles makes one batch of the new rows in the Parquet files that are new or changed.
func (p *pull) pullKeyedFiles(ctx context.Context, reader connectors.FileReader, listed []connectors.File) ([]*table.Batch, error) {
	head := p.dataset.Head()
	p.full = p.full || p.copiesOneFile(head, listed)
	c := plot(head, p.definition, p.full)
	files, all := listed, c.full || c.old.Key != "" && c.since.Key != c.key
	if !all {
		files = changed(head.Read, listed)
	}
	files, err := settled(ctx, reader, p.source, files)
	for err == nil {
		if all && len(files) < len(listed) {
			return nil, fmt.Errorf("%s is still being written, and this pull needs every file; refresh again once it is whole", listed[len(files)].Name)
		}
		if len(files) == 0 && !c.full && (!c.replace || head.Rows == 0) {
			return nil, nil
		}
		read := map[string]string{}
		if c.full {
			maps.Copy(read, absent(head.Read, listed))
		}
		for _, f := range files {
			if now := (fingerprint{stamp: stamp(f)}).String(); now != head.Read[label(f)] {
				read[label(f)] = now
			}
		}
		rows := &parquetRows{pull: p, reader: reader, files: files}
		batches, err := p.pullRows(ctx, rows, read)
		if !errors.Is(err, connectors.ErrChanged) {
			return batches, err
		}
		files = files[:rows.current]
	}
	return nil, err
}

// copiesOneFile reports whether all that was pulled is the source's only file, read before it had a
// key column. Reading it again in its place loses nothing, and gives the watermark.
func (p *pull) copiesOneFile(head *table.State, listed []connectors.File) bool {
	if p.source.IsPattern() || len(listed) != 1 || dataset.WatermarkOf(head).Key != "" {
		return false
	}
	pulled := head.Batches.Where(dataset.Pulled)
	return len(pulled) == 1 && pulled[0].Source == dataset.FromFile && pulled[0].Name == label(listed[0])
}

// parquetRows is files as one source of rows.
type parquetRows struct {
	*pull
	reader  connectors.FileReader
	files   []connectors.File
	current int
}

func (r *parquetRows) Read(ctx context.Context, request connectors.Request) error {
	for i, f := range r.files {
		r.current = i
		r.file.Store(&f.Name)
		if err := r.readFile(ctx, f, request); err != nil {
			return fmt.Errorf("%s: %w", f.Name, err)
		}
	}
	return nil
}

func (r *parquetRows) readFile(ctx context.Context, f connectors.File, request connectors.Request) error {
	c, err := openFile(ctx, r.reader, f)
	if err != nil {
		return err
	}
	defer c.Close()
	file, direct := c.origin.(io.ReaderAt)
	size := f.Size
	if !direct {
		if err := c.load(ctx, r.spool); err != nil {
			return err
		}
		if size, err = c.local.Seek(0, io.SeekEnd); err != nil {
			return err
		}
		file = c.local
	}
	if err = wantParquet(file); err == nil {
		err = parquetfile.ReadSome(file, size, skipBelow(request), func(names []string, frame column.Frame) error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return request.Emit(connectors.Rows{Names: names, Frame: frame, Identity: identityIn(r.source)})
		})
	}
	return c.explain(err)
}

// identityIn has a pattern's rows told apart by all their values, if they have no id. Its unchanged files
// are not read, so a new row would otherwise pass for an update of one of theirs with the same key.
func identityIn(source config.Source) []string {
	if !source.IsPattern() {
		return nil
	}
	return []string{"id"}
}

func wantParquet(file io.ReaderAt) error {
	var magic [4]byte
	if n, err := file.ReadAt(magic[:], 0); n < len(magic) && !errors.Is(err, io.EOF) {
		return err
	}
	if string(magic[:3]) != "PAR" || magic[3] != '1' && magic[3] != 'E' {
		return errors.New("it is not a Parquet file, and only those take a key_column; leave that out, and each new or changed file is read whole")
	}
	return nil
}

// skipBelow compares as the sieve does, so it skips only what that would drop. Text is never skipped:
// its statistics go by bytes, and keys by length first.
func skipBelow(request connectors.Request) *parquetfile.Skip {
	from := request.From
	if from == nil || from.Kind == column.Text {
		return nil
	}
	at := float64(from.Time.Unix())
	if from.Kind == column.Integer {
		at, _ = strconv.ParseFloat(from.Text, 64)
	}
	return &parquetfile.Skip{
		Column: func(names []string) int { return find(names, request.Key) },
		Below: func(highest *column.Vector) bool {
			return highest.Type.IsNumber() == (from.Kind == column.Integer) && places(highest)[0] < at
		},
	}
}
