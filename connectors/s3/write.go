package s3

import (
	"context"
	"crypto/md5" //nolint:gosec // the protocol's checksum
	"encoding/base64"
	"fmt"
	"io"
	"path"
	"time"

	"github.com/minio/minio-go/v7"

	"sluice/config"
	"sluice/connectors/files/tree"
)

const (
	// partSize grows for a file that would need more parts than S3 takes.
	partSize  = 16 << 20
	mostParts = 10000
	// abortTime bounds the abort of an upload, which may hold up the server's stopping.
	abortTime = 3 * time.Second
)

var contentTypes = map[string]string{
	".csv": "text/csv; charset=utf-8", ".ndjson": "application/x-ndjson", ".jsonl": "application/x-ndjson",
	".parquet": "application/vnd.apache.parquet", ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}

func (c *client) CheckExport(export config.Export) error { return tree.CheckInside(export.Path.Value) }

// Write needs no temporary name: an object appears only once its last request has succeeded.
func (c *client) Write(ctx context.Context, name string, content *io.SectionReader) error {
	if err := c.open(); err != nil {
		return err
	}
	b := c.bucket
	key := b.Prefix + path.Clean(name)
	options := minio.PutObjectOptions{ContentType: contentTypes[path.Ext(key)], DisableContentSha256: true}
	err := b.Watch(ctx, func(ctx context.Context, progress func()) error {
		if content.Size() > partSize {
			return b.putParts(ctx, key, content, options, progress)
		}
		sum, err := checksum(content)
		if err == nil {
			_, err = b.PutObject(ctx, b.Name, key, watched{content, progress}, content.Size(), sum, "", options)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("write s3://%s/%s: %w", b.Name, key, err)
	}
	return nil
}

func (b *Bucket) putParts(ctx context.Context, key string, content *io.SectionReader, options minio.PutObjectOptions, progress func()) (err error) {
	// A killed process's parts are paid for until this. It may be refused: listing them is a right of its own.
	_ = b.RemoveIncompleteUpload(ctx, b.Name, key)
	id, err := b.NewMultipartUpload(ctx, b.Name, key, options)
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), abortTime)
			defer cancel()
			_ = b.AbortMultipartUpload(ctx, b.Name, key, id)
		}
	}()
	var parts []minio.CompletePart
	for at, size := int64(0), max(partSize, content.Size()/mostParts+1); at < content.Size(); at += size {
		part := io.NewSectionReader(content, at, min(size, content.Size()-at))
		sum, err := checksum(part)
		if err != nil {
			return err
		}
		stored, err := b.PutObjectPart(ctx, b.Name, key, id, len(parts)+1, watched{part, progress}, part.Size(),
			minio.PutObjectPartOptions{Md5Base64: sum, DisableContentSha256: true})
		if err != nil {
			return err
		}
		parts = append(parts, minio.CompletePart{PartNumber: len(parts) + 1, ETag: stored.ETag})
	}
	progress()
	_, err = b.CompleteMultipartUpload(ctx, b.Name, key, id, parts, minio.PutObjectOptions{})
	return err
}

func checksum(content *io.SectionReader) (string, error) {
	sum := md5.New() //nolint:gosec // the protocol's checksum
	_, err := io.Copy(sum, io.NewSectionReader(content, 0, content.Size()))
	return base64.StdEncoding.EncodeToString(sum.Sum(nil)), err
}

// watched reports each read as progress. It can seek, so that a request can be sent again.
type watched struct {
	io.ReadSeeker
	progress func()
}

func (w watched) Read(p []byte) (int, error) {
	w.progress()
	return w.ReadSeeker.Read(p)
}
