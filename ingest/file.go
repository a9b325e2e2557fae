package ingest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"

	"sluice/config"
	"sluice/ingest/unpack"
	"sluice/ingest/xlsx"
	"sluice/internal/dataset"
	"sluice/internal/table"
	"sluice/internal/wire"
)

// File is a file to read. It may be rewound and read again. A workbook, a PDF, a Parquet file and
// a zip need it to be an io.ReaderAt too.
type File struct {
	Name    string
	Content io.ReadSeeker
	Sheet   string // outranks the dataset's setting
}

// StageFile reads a file into t's folder, under the default settings.
func StageFile(ctx context.Context, t *table.Table, name string, content io.ReadSeeker) (*dataset.Staged, error) {
	return stageFile(ctx, t, File{Name: name, Content: content}, newRules(t.Head().Layout, config.Dataset{}), "")
}

// stageFile may use folder for what it unpacks. With a *holdError, it also returns how the file was read.
func stageFile(ctx context.Context, t *table.Table, file File, r *rules, folder string) (staged *dataset.Staged, err error) {
	o := &opener{ctx: ctx, rules: r, file: file, folder: folder}
	defer o.close()
	read, err := o.open()
	if err == nil {
		staged, err = stage(ctx, t, r, func(p *pass) error {
			p.reading = new(o.reading)
			return read(p)
		})
	}
	if packed, ok := errors.AsType[*unpack.Error](err); ok {
		err = dataset.Refuse("%v", packed)
	}
	if staged != nil {
		staged.Name = file.Name
	}
	return staged, err
}

// opener finds out what a file is from its content.
type opener struct {
	ctx     context.Context
	rules   *rules
	file    File
	folder  string
	reading wire.Reading
	closers []func()
}

func (o *opener) close() {
	for _, do := range o.closers {
		do()
	}
}

// oldOffice starts an .xls workbook, and any that has a password.
const oldOffice = "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"

func (o *opener) open() (source, error) {
	head, err := o.head()
	if err != nil {
		return nil, err
	}
	kind := unpack.Kind(head)
	switch {
	case bytes.HasPrefix(head, []byte(oldOffice)):
		return nil, dataset.Refuse("the file is an old .xls workbook, or one with a password; open it and save it as .xlsx or CSV, without a password")
	case kind == "gzip", kind == "zstd":
		return o.unpack(kind, func(packed io.Reader) (io.ReadCloser, error) { return unpack.Stream(kind, packed) })
	case kind == "zip", bytes.HasPrefix(head, []byte("%PDF-")), bytes.HasPrefix(head, []byte("PAR1")) && bytes.ContainsAny(head[4:min(len(head), 8)], "\x00\x15\x19"):
	default:
		return o.text, nil
	}
	whole, size, err := o.whole()
	switch {
	case err != nil:
		return nil, err
	case head[0] == '%':
		return o.pdf(whole, size), nil
	case kind == "":
		return o.parquet(whole, size), nil
	case xlsx.Is(whole, size):
		return o.workbook(whole, size)
	}
	return o.unpack(kind, func(io.Reader) (content io.ReadCloser, err error) {
		o.file.Name, content, err = unpack.Zip(whole, size)
		return content, err
	})
}

func (o *opener) head() ([]byte, error) {
	if _, err := o.file.Content.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(o.file.Content, 16))
}

// whole returns the file for reading at random.
func (o *opener) whole() (io.ReaderAt, int64, error) {
	content := o.file.Content
	if _, ok := content.(io.ReaderAt); !ok {
		if _, err := content.Seek(0, io.SeekStart); err != nil {
			return nil, 0, err
		}
		kept := &spool{stream: content, folder: o.folder}
		content, o.closers = kept, append(o.closers, kept.close)
	}
	size, err := content.Seek(0, io.SeekEnd)
	return content.(io.ReaderAt), size, err
}

func (o *opener) unpack(kind string, open func(io.Reader) (io.ReadCloser, error)) (source, error) {
	if o.reading.Packed != "" {
		return nil, dataset.Refuse("the file is packed twice, as %s inside %s; unpack one layer", kind, o.reading.Packed)
	}
	inner := &unpacked{packed: o.file.Content, open: open}
	o.reading.Packed, o.file.Content, o.closers = kind, inner, append(o.closers, inner.close)
	for _, ending := range []string{".gz", ".gzip", ".zst", ".zstd"} {
		o.file.Name = strings.TrimSuffix(strings.ToLower(o.file.Name), ending)
	}
	return o.open()
}

// unpacked is rewound by unpacking again, so that only the packed bytes need to be kept.
type unpacked struct {
	io.ReadCloser
	packed io.ReadSeeker
	open   func(io.Reader) (io.ReadCloser, error)
}

// Seek goes back to the start, whatever its arguments.
func (u *unpacked) Seek(int64, int) (_ int64, err error) {
	u.close()
	if _, err = u.packed.Seek(0, io.SeekStart); err == nil {
		u.ReadCloser, err = u.open(u.packed)
	}
	return 0, err
}

func (u *unpacked) close() {
	if u.ReadCloser != nil {
		_ = u.Close()
		u.ReadCloser = nil
	}
}
