package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
)

type s3 struct {
	client   *minio.Core
	bucket   string
	prefix   string
	cache    *cache
	patience time.Duration // how long a request may go without progress
}

func (s *s3) Location(key string) string {
	return "s3://" + s.bucket + "/" + s.prefix + key
}

func (s *s3) Put(ctx context.Context, key string, data []byte) error {
	if err := checkKey(ctx, key); err != nil {
		return describe("put", key, err)
	}
	err := s.retry(ctx, func(ctx context.Context, progress func()) error {
		return s.upload(ctx, key, data, minio.PutObjectOptions{}, progress)
	})
	s.cache.drop(key)
	if err == nil {
		s.writeThrough(key, data)
	}
	return describe("put", key, err)
}

func (s *s3) Create(ctx context.Context, key string, data []byte) error {
	if err := checkKey(ctx, key); err != nil {
		return describe("create", key, err)
	}
	// Once an attempt has had no clear answer it may land at any time, so from
	// then on "taken" can mean taken by us.
	unclear := false
	err := s.retry(ctx, func(ctx context.Context, progress func()) error {
		if !unclear {
			err := s.upload(ctx, key, data, ifAbsent(), progress)
			unclear = err != nil
			return err
		}
		err := s.readBack(ctx, key, data, progress)
		if errors.Is(err, ErrNotFound) {
			if err = s.upload(ctx, key, data, ifAbsent(), progress); errors.Is(err, ErrExists) {
				err = s.readBack(ctx, key, data, progress)
			}
		}
		if errors.Is(err, ErrNotFound) {
			return errors.New("the key was reported taken, then absent")
		}
		return err
	})
	if err == nil {
		s.writeThrough(key, data)
	}
	return describe("create", key, err)
}

// readBack returns nil if key holds data, and ErrExists if it holds something else.
func (s *s3) readBack(ctx context.Context, key string, data []byte, progress func()) error {
	var stored bytes.Buffer
	if err := s.download(ctx, key, &stored, progress); err != nil {
		return err
	}
	if !bytes.Equal(stored.Bytes(), data) {
		return ErrExists
	}
	return nil
}

// writeThrough spares the views downloading a file that this process just wrote.
func (s *s3) writeThrough(key string, data []byte) {
	if strings.HasSuffix(key, ".parquet") {
		s.cache.add(key, data)
	}
}

func (s *s3) Get(ctx context.Context, key string) ([]byte, error) {
	if err := checkKey(ctx, key); err != nil {
		return nil, describe("get", key, err)
	}
	var data bytes.Buffer
	err := s.retry(ctx, func(ctx context.Context, progress func()) error {
		data.Reset()
		return s.download(ctx, key, &data, progress)
	})
	if err != nil {
		return nil, describe("get", key, err)
	}
	return data.Bytes(), nil
}

func (s *s3) Open(ctx context.Context, key string) (Object, error) {
	if err := checkKey(ctx, key); err != nil {
		return nil, describe("open", key, err)
	}
	object, err := s.cache.open(ctx, key, func(ctx context.Context, file *os.File) error {
		return s.retry(ctx, func(ctx context.Context, progress func()) error {
			if err := file.Truncate(0); err != nil {
				return err
			}
			return s.download(ctx, key, io.NewOffsetWriter(file, 0), progress)
		})
	})
	return object, describe("open", key, err)
}

func (s *s3) List(ctx context.Context, prefix string) ([]string, error) {
	if err := checkPrefix(ctx, prefix); err != nil {
		return nil, describe("list", prefix, err)
	}
	var keys []string
	err := s.retry(ctx, func(ctx context.Context, progress func()) error {
		keys = nil
		opts := minio.ListObjectsOptions{Prefix: s.prefix + prefix, Recursive: true}
		for object := range s.client.ListObjectsIter(ctx, s.bucket, opts) {
			if object.Err != nil {
				return object.Err
			}
			progress()
			if !strings.HasSuffix(object.Key, "/") { // some tools leave folder markers
				keys = append(keys, strings.TrimPrefix(object.Key, s.prefix))
			}
		}
		return ctx.Err() // the iterator stops without a word when its context ends
	})
	if err != nil {
		return nil, describe("list", prefix, err)
	}
	slices.Sort(keys)
	return keys, nil
}

func (s *s3) Delete(ctx context.Context, key string) error {
	if err := checkKey(ctx, key); err != nil {
		return describe("delete", key, err)
	}
	err := s.retry(ctx, func(ctx context.Context, _ func()) error {
		err := s.client.RemoveObject(ctx, s.bucket, s.prefix+key, minio.RemoveObjectOptions{})
		if errorCode(err) == minio.NoSuchKey {
			return nil
		}
		return err
	})
	s.cache.drop(key)
	return describe("delete", key, err)
}

func (s *s3) Uncache(stale func(key string, used time.Time) bool) { s.cache.dropWhere(stale) }

func ifAbsent() minio.PutObjectOptions {
	var opts minio.PutObjectOptions
	opts.SetMatchETagExcept("*")
	return opts
}

// upload makes one request. It is never multipart, which would drop the condition.
func (s *s3) upload(ctx context.Context, key string, data []byte, opts minio.PutObjectOptions, progress func()) error {
	body := &loan{rest: data, progress: progress}
	defer body.end()
	sum := sha256.Sum256(data)
	opts.DisableContentSha256 = true // sign the whole body's sum, not each chunk's
	_, err := s.client.PutObject(ctx, s.bucket, s.prefix+key, body, int64(len(data)), "", hex.EncodeToString(sum[:]), opts)
	if errorCode(err) == minio.PreconditionFailed {
		return ErrExists
	}
	return err
}

// download makes one request.
func (s *s3) download(ctx context.Context, key string, to io.Writer, progress func()) error {
	body, info, _, err := s.client.GetObject(ctx, s.bucket, s.prefix+key, minio.GetObjectOptions{})
	if errorCode(err) == minio.NoSuchKey {
		return ErrNotFound
	}
	if err != nil {
		return err
	}
	defer body.Close()
	if info.Size == 0 && info.ETag == "" { // how SeaweedFS answers for a folder
		return ErrNotFound
	}
	if buffer, ok := to.(*bytes.Buffer); ok && info.Size > 0 {
		buffer.Grow(int(info.Size) + bytes.MinRead)
	}
	_, err = io.Copy(to, watchedReader{body, progress})
	return err
}
