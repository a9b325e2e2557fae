package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"
)

const defaultCacheBytes = 2 << 30

// S3Options says where an S3 store is. Keys and region come from the AWS_*
// variables and nowhere else; without keys, requests are anonymous.
type S3Options struct {
	URL        string // s3://bucket/prefix
	Endpoint   string // http(s)://host:port; empty means AWS
	CacheDir   string // local copies of opened objects; one process's own
	CacheBytes int64  // bound on those copies; 2 GiB if zero
}

// OpenS3 opens the store under a bucket's prefix, creating the bucket if need
// be. It refuses a server that does not honour put-if-absent.
func OpenS3(ctx context.Context, opts S3Options) (Store, error) {
	s, err := newS3(opts)
	if err != nil {
		return nil, fmt.Errorf("open store: %w", err)
	}
	if err := s.prepare(ctx); err != nil {
		return nil, fmt.Errorf("open store %s: %w", s.Location(""), err)
	}
	return s, nil
}

func newS3(opts S3Options) (*s3, error) {
	bucket, prefix, err := ParseS3URL(opts.URL)
	if err != nil {
		return nil, err
	}
	host, secure, err := ParseS3Endpoint(opts.Endpoint)
	if err != nil {
		return nil, err
	}
	transport, err := minio.DefaultTransport(secure)
	if err != nil {
		return nil, err
	}
	transport.MaxIdleConnsPerHost = 64
	client, err := minio.NewCore(host, &minio.Options{
		Creds:      credentials.NewEnvAWS(),
		Secure:     secure,
		Transport:  transport,
		Region:     region(),
		MaxRetries: 1, // Create must know of every attempt, so the retries are ours
	})
	if err != nil {
		return nil, fmt.Errorf("s3 endpoint %s: %w", host, err)
	}
	cache, err := newCache(opts.CacheDir, cmp.Or(opts.CacheBytes, defaultCacheBytes))
	if err != nil {
		return nil, err
	}
	return &s3{client: client, bucket: bucket, prefix: prefix, cache: cache, patience: defaultPatience}, nil
}

func region() string {
	return cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"))
}

// ParseS3URL returns a prefix that is empty or ends in "/". Like ParseS3Endpoint,
// it does not repeat a bad value, which may hold a secret.
func ParseS3URL(raw string) (bucket, prefix string, err error) {
	rest, ok := strings.CutPrefix(raw, "s3://")
	bucket, prefix, _ = strings.Cut(strings.TrimRight(rest, "/"), "/")
	if !ok || strings.Contains(bucket, ":") || s3utils.CheckValidBucketName(bucket) != nil ||
		prefix == "." || prefix != "" && !fs.ValidPath(prefix) {
		return "", "", errors.New("invalid s3 url: write it as s3://bucket/prefix")
	}
	if prefix != "" {
		prefix += "/"
	}
	return bucket, prefix, nil
}

// ParseS3Endpoint takes an empty one for AWS.
func ParseS3Endpoint(raw string) (host string, secure bool, err error) {
	if raw == "" {
		return "s3.amazonaws.com", true, nil
	}
	u, err := url.Parse(raw)
	if err != nil || u.Host == "" || strings.TrimSuffix(raw, "/") != u.Scheme+"://"+u.Host ||
		u.Scheme != "http" && u.Scheme != "https" {
		return "", false, errors.New("invalid s3 endpoint: write it as http://host:port or https://host:port")
	}
	return u.Host, u.Scheme == "https", nil
}

func (s *s3) prepare(ctx context.Context) error {
	marker, err := checkFormat(ctx, s)
	if errorCode(err) == minio.NoSuchBucket {
		if err := s.makeBucket(ctx); err != nil {
			return fmt.Errorf("bucket %s is missing and could not be made (create it, or allow s3:CreateBucket): %w", s.bucket, err)
		}
		marker, err = checkFormat(ctx, s)
	}
	if err != nil {
		return err
	}
	return s.probe(ctx, marker)
}

func (s *s3) makeBucket(ctx context.Context) error {
	err := s.retry(ctx, func(ctx context.Context, _ func()) error {
		return s.client.MakeBucket(ctx, s.bucket, minio.MakeBucketOptions{Region: region()})
	})
	if code := errorCode(err); code == minio.BucketAlreadyOwnedByYou || code == minio.BucketAlreadyExists {
		return nil // another process was first
	}
	return err
}

// probe creates the format marker a second time. A server that wrongly allows
// it only rewrites the same bytes.
func (s *s3) probe(ctx context.Context, marker []byte) error {
	err := s.retry(ctx, func(ctx context.Context, progress func()) error {
		return s.upload(ctx, formatKey, marker, ifAbsent(), progress)
	})
	switch {
	case errors.Is(err, ErrExists):
		return nil
	case err == nil || errorCode(err) == minio.NotImplemented:
		return errors.New("the server does not honour put-if-absent (If-None-Match: *), so commits could overwrite each other: " +
			"use one that does, such as AWS S3 or SeaweedFS 4.18")
	default:
		return fmt.Errorf("probe put-if-absent: %w", err)
	}
}
