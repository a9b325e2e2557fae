package s3

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"sluice/internal/outbound"
	"sluice/internal/store"
)

// Connection is the settings that reach a bucket.
type Connection struct {
	URL             string        `key:"url" required:"true" doc:"the bucket, as s3://bucket or s3://bucket/prefix"`
	Endpoint        string        `key:"endpoint" doc:"the server, as https://host:port, if it is not AWS"`
	Region          string        `key:"region" doc:"the bucket's region; without it, the server is asked"`
	AccessKeyID     string        `key:"access_key_id" doc:"the key's id; without one, requests are anonymous"`
	SecretAccessKey string        `key:"secret_access_key" secret:"true" doc:"the key's secret"`
	SessionToken    string        `key:"session_token" secret:"true" doc:"the token of a temporary key"`
	Timeout         time.Duration `key:"timeout" default:"1m" doc:"how long the server may send nothing"`
}

// Check is config.Checker's.
func (c *Connection) Check() error {
	switch {
	case (c.AccessKeyID == "") != (c.SecretAccessKey == ""):
		return errors.New(`give both "access_key_id" and "secret_access_key", or neither for a public bucket`)
	case c.SessionToken != "" && c.AccessKeyID == "":
		return errors.New(`"session_token" needs "access_key_id" and "secret_access_key"`)
	case c.Timeout == 0:
		return errors.New(`"timeout" must be more than 0`)
	}
	_, err := c.Bucket()
	return err
}

// Bucket is a client, and the part of a bucket that it is for.
type Bucket struct {
	*minio.Core
	Name string
	// Prefix is empty or ends in "/".
	Prefix  string
	timeout time.Duration
}

// Bucket makes no request.
func (c *Connection) Bucket() (*Bucket, error) {
	name, prefix, err := store.ParseS3URL(c.URL)
	if err != nil {
		return nil, err
	}
	host, secure, err := store.ParseS3Endpoint(c.Endpoint)
	if err != nil {
		return nil, err
	}
	core, err := minio.NewCore(host, &minio.Options{
		Creds:  credentials.NewStaticV4(c.AccessKeyID, c.SecretAccessKey, c.SessionToken),
		Secure: secure, Transport: outbound.Transport, Region: c.Region, MaxRetries: 3,
	})
	if err != nil {
		return nil, fmt.Errorf("endpoint %s: %w", host, err)
	}
	return &Bucket{core, name, prefix, c.Timeout}, nil
}

// Watch runs a call, and ends it if it goes for the timeout without reporting progress.
func (b *Bucket) Watch(ctx context.Context, call func(ctx context.Context, progress func()) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timer := time.AfterFunc(b.timeout, func() { cancel(fmt.Errorf("%s sent nothing for %v", b.EndpointURL().Host, b.timeout)) })
	defer timer.Stop()
	err := call(ctx, func() { timer.Reset(b.timeout) })
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if status(err) == http.StatusForbidden || status(err) == http.StatusUnauthorized {
		return fmt.Errorf("%w (check access_key_id, secret_access_key and the bucket's policy)", err)
	}
	return err
}

func status(err error) int {
	response, _ := errors.AsType[minio.ErrorResponse](err)
	return response.StatusCode
}
