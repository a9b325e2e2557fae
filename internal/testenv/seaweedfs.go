package testenv

import (
	"context"
	"crypto/rand"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// S3 says how to reach an empty bucket.
type S3 struct {
	Endpoint  string // http://host:port
	Bucket    string
	AccessKey string
	SecretKey string
}

// SeaweedFS is StartSeaweedFS for as long as a test lasts.
func SeaweedFS(t testing.TB) S3 {
	t.Helper()
	Program(t, "weed")
	s3, stop, err := StartSeaweedFS(context.Background(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	return s3
}

// StartSeaweedFS starts a server in dir, and returns once its bucket takes writes.
// That is some 16 idle seconds, so share a server or run in parallel.
func StartSeaweedFS(ctx context.Context, dir string) (_ S3, stop func(), _ error) {
	ports, err := findPorts(8)
	if err != nil {
		return S3{}, nil, err
	}
	host := net.JoinHostPort(loopback, ports[0])
	s3 := S3{Endpoint: "http://" + host, Bucket: "sluice", AccessKey: "sluice", SecretKey: rand.Text()}

	cmd := exec.Command("weed", "server", "-dir=.", "-ip="+loopback, "-ip.bind="+loopback,
		"-s3", "-s3.port="+ports[0], "-s3.port.grpc="+ports[1], "-s3.port.iceberg=0", "-s3.localSocket=s3.sock",
		"-master.port="+ports[2], "-master.port.grpc="+ports[3], "-master.telemetry=false", "-master.peers=none",
		"-filer.port="+ports[4], "-filer.port.grpc="+ports[5], "-filer.localSocket=filer.sock",
		"-volume.port="+ports[6], "-volume.port.grpc="+ports[7],
		"-master.volumeSizeLimitMB=256", "-volume.max=200", "-volume.minFreeSpace=101MiB",
	)
	cmd.Dir = dir
	// Nothing is inherited, so that the user's own settings and keys play no part.
	cmd.Env = []string{
		"HOME=" + dir, "TMPDIR=" + dir, "PATH=" + os.Getenv("PATH"),
		"AWS_ACCESS_KEY_ID=" + s3.AccessKey, "AWS_SECRET_ACCESS_KEY=" + s3.SecretKey,
		"WEED_MASTER_VOLUME_GROWTH_COPY_1=1",
	}
	client, err := s3.Client()
	if err != nil {
		return s3, nil, err
	}
	server, err := launch(cmd, dir)
	if err != nil {
		return s3, nil, err
	}
	stop = func() {
		server.stop()
		// Weed puts these in /tmp whatever it is told.
		for part, port := range map[string]string{"s3": ports[1], "master": ports[3], "filer": ports[5], "volume": ports[7]} {
			_ = os.Remove("/tmp/seaweedfs-" + part + "-grpc-" + port + ".sock")
		}
	}
	if err := server.await(ctx, func(ctx context.Context) error { return tryBucket(ctx, client, s3.Bucket) }); err != nil {
		stop()
		return s3, nil, err
	}
	return s3, stop, nil
}

// Client returns a client that does not retry.
func (s S3) Client() (*minio.Client, error) {
	return minio.New(strings.TrimPrefix(s.Endpoint, "http://"), &minio.Options{
		Creds: credentials.NewStaticV4(s.AccessKey, s.SecretKey, ""), Region: "us-east-1", MaxRetries: 1,
	})
}

// tryBucket also writes, twice. The first write makes a volume, and once it has
// one, version 4.18 holds all writes until it is 15 seconds old.
func tryBucket(ctx context.Context, client *minio.Client, bucket string) error {
	err := client.MakeBucket(ctx, bucket, minio.MakeBucketOptions{})
	if code := minio.ToErrorResponse(err).Code; err != nil && code != minio.BucketAlreadyOwnedByYou && code != minio.BucketAlreadyExists {
		return err
	}
	for range 2 {
		if _, err := client.PutObject(ctx, bucket, "ready", strings.NewReader("?"), 1, minio.PutObjectOptions{}); err != nil {
			return err
		}
	}
	return client.RemoveObject(ctx, bucket, "ready", minio.RemoveObjectOptions{})
}
