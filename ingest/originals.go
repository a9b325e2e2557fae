package ingest

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"

	"golang.org/x/sync/errgroup"

	"sluice/internal/dataset"
	"sluice/internal/table"
	"sluice/internal/worker"
)

// maxOriginal is the largest file that is kept as it came once it has landed. A held one always is.
const maxOriginal = 64 << 20

// keeper stores a file as it came, in parts, while it is being written to.
type keeper struct {
	ctx            context.Context
	dataset        *Dataset
	left, partSize int64
	part           *[]byte
	names          []*string
	storing        *errgroup.Group
}

// newKeeper expects so many bytes. finish must be called.
func (d *Dataset) newKeeper(ctx context.Context, size int64) *keeper {
	k := &keeper{dataset: d, left: size, partSize: min(max(size/16, 4<<20), 16<<20)}
	k.storing, k.ctx = errgroup.WithContext(ctx)
	k.storing.SetLimit(4)
	return k
}

// Write leaves a failure for finish to report.
func (k *keeper) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		if k.part == nil {
			k.part = buffers.Get().(*[]byte)
			*k.part = slices.Grow((*k.part)[:0], int(min(k.partSize, max(k.left, 0))))
		}
		part, n := k.part, min(len(rest), int(k.partSize)-len(*k.part))
		*part, rest, k.left = append(*part, rest[:n]...), rest[n:], k.left-int64(n)
		if int64(len(*part)) == k.partSize || k.left <= 0 {
			name := new(string)
			k.part, k.names = nil, append(k.names, name)
			k.storing.Go(func() (err error) {
				defer buffers.Put(part)
				defer worker.Recover(&err)
				*name, err = k.dataset.PutObject(k.ctx, table.OriginalsFolder, *part)
				return err
			})
		}
	}
	return len(data), nil
}

// finish returns the objects that hold the file, or all that may have been stored of it.
func (k *keeper) finish() (names []string, err error) {
	if err = k.storing.Wait(); err == nil && k.left > 0 {
		err = fmt.Errorf("keep the original: %w", io.ErrUnexpectedEOF)
	}
	for _, name := range k.names {
		names = append(names, *name)
	}
	return names, err
}

// keep stores bytes as they came, and returns the objects that hold them.
func (d *Dataset) keep(ctx context.Context, content *io.SectionReader) ([]string, error) {
	k := d.newKeeper(ctx, content.Size())
	_, unread := io.CopyBuffer(k, content, make([]byte, min(content.Size()+1, 256<<10)))
	names, err := k.finish()
	if unread != nil {
		err = fmt.Errorf("keep the original: %w", unread)
	}
	return names, err
}

// Original returns a batch's file or held request, as it came.
func (d *Dataset) Original(ctx context.Context, b *table.Batch) (io.Reader, error) {
	if len(b.Original) == 0 {
		return nil, dataset.Refuse("batch %d has no original: only files of up to %d MB and held requests are kept; load the file again", b.ID, maxOriginal>>20)
	}
	return &original{ctx: ctx, dataset: d, names: b.Original}, nil
}

type original struct {
	ctx     context.Context
	dataset *Dataset
	names   []string
	part    bytes.Reader
}

func (o *original) Read(p []byte) (int, error) {
	if o.part.Len() == 0 && len(o.names) > 0 {
		data, err := o.dataset.GetObject(o.ctx, o.names[0])
		if err != nil {
			return 0, fmt.Errorf("read the original: %w", err)
		}
		o.part.Reset(data)
		o.names = o.names[1:]
	}
	return o.part.Read(p)
}
