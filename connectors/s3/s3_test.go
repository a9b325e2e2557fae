package s3_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"

	"sluice/config"
	"sluice/connectors"
	"sluice/connectors/connectortest"
	"sluice/connectors/s3"
	"sluice/internal/testenv"
)

func TestSeaweedFS(t *testing.T) {
	server := testenv.SeaweedFS(t)
	bucket, err := (&s3.Connection{
		URL: "s3://" + server.Bucket, Endpoint: server.Endpoint, AccessKeyID: server.AccessKey, SecretAccessKey: server.SecretKey,
	}).Bucket()
	if err != nil {
		t.Fatal(err)
	}
	put := func(t *testing.T, key string, content []byte, encoding string) {
		options := minio.PutObjectOptions{ContentEncoding: encoding, DisableContentSha256: true}
		if _, err := bucket.Client.PutObject(t.Context(), bucket.Name, key, bytes.NewReader(content), int64(len(content)), options); err != nil {
			t.Error(err)
		}
	}
	connection := func(endpoint, url, secret string) string {
		return fmt.Sprintf("{type: s3, url: 's3://%s', endpoint: '%s', access_key_id: %s, secret_access_key: %s}", url, endpoint, server.AccessKey, secret)
	}
	direct := connection(server.Endpoint, bucket.Name, server.SecretKey)

	folders := 0
	connectortest.Files(t, connectortest.FileFixture{NewFolder: func(s *connectortest.Server) connectortest.Folder {
		folders++
		prefix, meter := fmt.Sprint("top", folders), connectortest.NewMeter(s.T, strings.TrimPrefix(server.Endpoint, "http://"))
		put(s.T, prefix+"-beside.csv", []byte("id\n99\n"), "")
		return connectortest.Folder{
			Connection: connection("http://"+meter.Address, bucket.Name+"/"+prefix, server.SecretKey),
			Failing: []string{
				connection(server.Endpoint, bucket.Name+"/"+prefix, connectortest.Secret),
				connection("http://127.0.0.1:1", bucket.Name, connectortest.Secret),
				connection(server.Endpoint, "nonesuch", server.SecretKey),
			},
			Put: func(name string, content []byte, _ time.Time) { put(s.T, prefix+"/"+name, content, "") },
			Remove: func(name string) {
				s.Must(bucket.RemoveObject(s.T.Context(), bucket.Name, prefix+"/"+name, minio.RemoveObjectOptions{}))
			},
			Sent: meter.Sent,
		}
	}})

	t.Run("the server's own keys are not used", func(t *testing.T) {
		t.Setenv("AWS_ACCESS_KEY_ID", server.AccessKey)
		t.Setenv("AWS_SECRET_ACCESS_KEY", server.SecretKey)
		s := connectortest.Start(t)
		s.Define("connections: {c: {type: s3, url: 's3://%s', endpoint: '%s'}}", bucket.Name, server.Endpoint)
		if err := s.TestConnection(t.Context(), "c"); err == nil || !strings.Contains(err.Error(), "access_key_id") {
			t.Errorf("the test gives %v", err)
		}
	})
	t.Run("a listing is narrowed and paged", func(t *testing.T) {
		for i := range 1010 {
			put(t, fmt.Sprintf("many/a%04d.csv", i), []byte("?"), "")
		}
		put(t, "many/b.csv", []byte("?"), "")
		meter := connectortest.NewMeter(t, strings.TrimPrefix(server.Endpoint, "http://"))
		if _, files := list(t, connection("http://"+meter.Address, bucket.Name, server.SecretKey), "many/b*"); len(files) != 1 || meter.Sent() > 10_000 {
			t.Errorf("%d files were found in %d bytes", len(files), meter.Sent())
		}
		if _, files := list(t, direct, "many/a*.csv"); len(files) != 1010 {
			t.Errorf("%d files were found", len(files))
		}
	})
	t.Run("a read is pinned to the listed version", func(t *testing.T) {
		put(t, "pinned.csv", []byte("id\n1\n"), "")
		reader, files := list(t, direct, "pinned.csv")
		put(t, "pinned.csv", []byte("id\n2\n"), "")
		if content, err := readAll(t, reader, files[0]); !errors.Is(err, connectors.ErrChanged) {
			t.Errorf("reading gives %q and %v", content, err)
		}
	})
	t.Run("a file stored with a content encoding", func(t *testing.T) {
		var packed bytes.Buffer
		packer, s := gzip.NewWriter(&packed), connectortest.Start(t)
		_, err := packer.Write([]byte("id\n" + strings.Repeat("1\n", 500)))
		s.Must(errors.Join(err, packer.Close()))
		put(t, "packed.csv.gz", packed.Bytes(), "gzip")
		for _, path := range []string{"packed.csv.gz", "packed.*"} {
			s.Define("connections: {c: %s}\ndatasets: {d: {source: {connection: c, path: '%s'}}}", direct, path)
			if _, err := s.Refresh(t.Context(), "d", true); err != nil || s.Describe("d").Rows != 500 {
				t.Errorf("%s gives %d rows and %v", path, s.Describe("d").Rows, err)
			}
		}
	})
}

func list(t *testing.T, connection, path string) (connectors.FileReader, []connectors.File) {
	t.Helper()
	client := connectortest.Connect(t, s3.Connector, connection).(connectors.FileReader)
	files, err := client.Files(t.Context(), config.Source{Path: config.Text{Value: path}})
	if err != nil {
		t.Fatal(err)
	}
	return client, files
}
