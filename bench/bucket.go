package main

import (
	"context"
	"crypto/rand"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"

	"sluice/internal/testenv"
	"sluice/internal/testserver"
	"sluice/internal/worker"
)

// A bucket is SeaweedFS behind a proxy that makes it as distant as a cloud's.
type bucket struct {
	testenv.S3
	direct *minio.Client
	proxy  *httptest.Server
	stop   func()
}

func startBucket(ctx context.Context, scratch string, delay time.Duration) (*bucket, error) {
	dir, err := os.MkdirTemp(scratch, "s3-")
	if err != nil {
		return nil, err
	}
	s3, stop, err := testenv.StartSeaweedFS(ctx, dir)
	if err != nil {
		return nil, err
	}
	b := &bucket{S3: s3}
	if b.direct, err = s3.Client(); err != nil {
		stop()
		return nil, err
	}
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: b.direct.EndpointURL().Host})
	forward.Transport, forward.ErrorLog = &http.Transport{MaxIdleConnsPerHost: 256}, log.New(io.Discard, "", 0)
	b.proxy = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(delay)
		forward.ServeHTTP(w, r)
	}))
	b.stop = func() {
		b.proxy.Close()
		stop()
	}
	return b, nil
}

// point gives a server a new store in the bucket.
func (b *bucket) point(options *testserver.Options) {
	options.Args = slices.Concat(options.Args, []string{"--store", "s3://" + b.Bucket + "/" + rand.Text(), "--s3-endpoint", b.proxy.URL})
	options.Env = []string{"AWS_ACCESS_KEY_ID=" + b.AccessKey, "AWS_SECRET_ACCESS_KEY=" + b.SecretKey, "AWS_REGION=us-east-1"}
}

// fetch replaces the URLs of objects with the paths of copies in dir.
func (b *bucket) fetch(ctx context.Context, files []string, dir string) error {
	var missing []string
	for i, file := range files {
		key := strings.TrimPrefix(file, "s3://"+b.Bucket+"/")
		files[i] = filepath.Join(dir, key)
		if _, err := os.Stat(files[i]); err != nil {
			missing = append(missing, key)
		}
	}
	return worker.Together(missing, func(key string) error {
		return b.direct.FGetObject(ctx, b.Bucket, key, filepath.Join(dir, key), minio.GetObjectOptions{})
	})
}
