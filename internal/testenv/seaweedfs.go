package testenv

import (
	"context"
	"crypto/rand"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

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

// SeaweedFS starts a SeaweedFS server, and returns once its bucket takes writes.
// That is some 16 idle seconds, so share a server or run in parallel.
func SeaweedFS(t testing.TB) S3 {
	t.Helper()
	weed, dir, ports := Program(t, "weed"), t.TempDir(), freePorts(t, 8)
	host := net.JoinHostPort(loopback, ports[0])
	s3 := S3{Endpoint: "http://" + host, Bucket: "sluice", AccessKey: "sluice", SecretKey: rand.Text()}

	cmd := exec.Command(weed, "server", "-dir=.", "-ip="+loopback, "-ip.bind="+loopback,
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
	t.Cleanup(func() { // weed puts these in /tmp whatever it is told
		for part, port := range map[string]string{"s3": ports[1], "master": ports[3], "filer": ports[5], "volume": ports[7]} {
			_ = os.Remove("/tmp/seaweedfs-" + part + "-grpc-" + port + ".sock")
		}
	})
	server := start(t, cmd)

	client, err := minio.New(host, &minio.Options{
		Creds:      credentials.NewStaticV4(s3.AccessKey, s3.SecretKey, ""),
		Region:     "us-east-1",
		MaxRetries: 1,
	})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	for {
		err := tryBucket(ctx, client, s3.Bucket)
		if err == nil {
			return s3
		}
		select {
		case <-time.After(25 * time.Millisecond):
		case <-server.exited:
			t.Fatalf("weed exited:\n%s", server.logTail())
		case <-ctx.Done():
			t.Fatalf("weed did not become ready: %v\n%s", err, server.logTail())
		}
	}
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
