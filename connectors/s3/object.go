package s3

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/minio/minio-go/v7"

	"sluice/connectors"
)

// object reads one version of an object. Each read is a request for a range, so no body is left open
// while the caller works, and net/http does not unpack one that was stored with a Content-Encoding.
type object struct {
	ctx    context.Context
	bucket *Bucket
	file   connectors.File
	offset int64
}

func (o *object) Close() error { return nil }

func (o *object) Read(p []byte) (int, error) {
	n, err := o.ReadAt(p, o.offset)
	o.offset += int64(n)
	return n, err
}

func (o *object) ReadAt(p []byte, offset int64) (n int, err error) {
	want := int(max(0, min(int64(len(p)), o.file.Size-offset)))
	for n < want {
		got, err := o.get(p[n:want], offset+int64(n))
		if n += got; err != nil && (got == 0 || !errors.Is(err, errCutShort)) {
			return n, err
		}
	}
	if n < len(p) {
		err = io.EOF
	}
	return n, err
}

var errCutShort = errors.New("the server's answer was cut short")

func (o *object) get(p []byte, offset int64) (n int, err error) {
	var options minio.GetObjectOptions
	if o.file.Version != "" {
		err = options.SetMatchETag(o.file.Version)
	}
	if err := errors.Join(err, options.SetRange(offset, offset+int64(len(p))-1)); err != nil {
		return 0, err
	}
	err = o.bucket.Watch(o.ctx, func(ctx context.Context, progress func()) error {
		body, info, header, err := o.bucket.GetObject(ctx, o.bucket.Name, o.bucket.Prefix+o.file.Name, options)
		if err != nil {
			return err
		}
		defer body.Close()
		if o.file.Version != "" && info.ETag != "" && !strings.EqualFold(info.ETag, o.file.Version) { // the server ignored If-Match
			return connectors.ErrChanged
		}
		if offset > 0 && header.Get("Content-Range") == "" {
			return errors.New("the server does not give ranges of a file")
		}
		for n < len(p) {
			progress()
			got, err := body.Read(p[n:])
			if n += got; err != nil {
				break
			}
		}
		if n < len(p) {
			return errCutShort
		}
		return nil
	})
	switch status(err) {
	case http.StatusPreconditionFailed, http.StatusNotFound, http.StatusRequestedRangeNotSatisfiable:
		err = connectors.ErrChanged
	}
	return n, err
}
