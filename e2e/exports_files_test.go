package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"

	"sluice/connectors/s3"
	"sluice/internal/testenv"
	"sluice/internal/wire"
)

// destination is a connection that takes files.
type destination struct {
	connection string
	// read returns "" for a file that is not there.
	read func(name string) string
	// wrong is the connection with wrongSecret, and refusal a part of what the server then says.
	wrong, refusal string
}

const wrongSecret = "n0t-the-s3cret"

func readerOf(dir string) func(string) string {
	return func(name string) string {
		data, _ := os.ReadFile(filepath.Join(dir, name))
		return string(data)
	}
}

func TestExportToAFolder(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	testFileExports(t, destination{connection: "{type: files, path: out}", read: readerOf(dir + "/out")}, "--files", dir)
}

func TestExportToSFTP(t *testing.T) {
	t.Parallel()
	host := testenv.OpenSSH(t)
	connection := func(login string) string {
		return fmt.Sprintf("{type: sftp, url: 'sftp://%s@%s/~/out', host_key: %q, %s}", host.User, host.Address, host.HostKeys["ed25519"], login)
	}
	testFileExports(t, destination{
		connection(fmt.Sprintf("private_key: %q", host.PrivateKey)), readerOf(host.Home + "/out"), connection("password: " + wrongSecret), "refused the login",
	})
}

func TestExportToS3(t *testing.T) {
	t.Parallel()
	host := testenv.SeaweedFS(t)
	bucket, err := (&s3.Connection{URL: "s3://" + host.Bucket, Endpoint: host.Endpoint, AccessKeyID: host.AccessKey, SecretAccessKey: host.SecretKey}).Bucket()
	check(t, err)
	connection := func(secret string) string {
		return fmt.Sprintf("{type: s3, url: 's3://%s/out', endpoint: '%s', access_key_id: %s, secret_access_key: %s}", host.Bucket, host.Endpoint, host.AccessKey, secret)
	}
	testFileExports(t, destination{connection(host.SecretKey), func(name string) string {
		body, _, _, err := bucket.GetObject(t.Context(), host.Bucket, "out/"+name, minio.GetObjectOptions{})
		if err != nil {
			return ""
		}
		defer body.Close()
		data, err := io.ReadAll(body)
		check(t, err)
		return string(data)
	}, connection(wrongSecret), "signature"})
}

func testFileExports(t *testing.T, to destination, args ...string) {
	s := serve(t, "datasets: {d: {}, big: {update: replace}}\nconnections: {c: "+to.connection+"}", args...)
	formats := []string{"csv", "ndjson", "parquet", "xlsx"}
	for _, format := range formats {
		s.apply(fmt.Sprintf("exports: {%s: {table: d, connection: c, path: new/folder/d.%[1]s}}", format))
	}
	for _, rows := range []string{"id,note\n1,\"a,b\"\n2,\n", "id,day\n3.5,2026-03-04\n"} {
		s.upload("d", "a.csv", rows)
		for _, format := range formats {
			want := readFile(t, s.export("d", format))
			eventually(t, func() string {
				got := to.read("new/folder/d." + format)
				return unless(got == want, "the %s file is %.200q, want %.200q; %s", format, got, want, s.exportStatus(format).Error)
			})
		}
	}

	// More than one part of an S3 upload.
	s.apply("exports: {big: {table: big, connection: c, path: big.csv}}")
	var before string
	for _, letter := range []string{"a", "b"} {
		next := "text\n" + strings.Repeat(strings.Repeat(letter, 999)+"\n", 18000)
		s.upload("big", "a.csv", next)
		for got, deadline := before, time.Now().Add(patience); got != next; time.Sleep(2 * time.Millisecond) {
			if got = to.read("big.csv"); got != before && got != next || time.Now().After(deadline) {
				t.Fatalf("a reader saw %d bytes of %d; %s", len(got), len(next), s.exportStatus("big").Error)
			}
		}
		before = next
	}

	if to.wrong != "" {
		s.apply("connections: {c: " + to.wrong + "}")
		s.wantExportToFail("csv", to.refusal)
		s.wantNoWrongSecret()
	}
}

func (s server) wantNoWrongSecret() {
	s.t.Helper()
	if shown := string(s.get("/v1/exports").Body) + string(s.get("/v1/history").Body) + s.Output(); strings.Contains(shown, wrongSecret) {
		s.t.Errorf("the secret is shown in %s", shown)
	}
}

func TestMirrorWithAWrongPassword(t *testing.T) {
	t.Parallel()
	s := serve(t, fmt.Sprintf("connections: {pg: {type: postgres, url: %q, password: %s}}\n", testenv.Postgres(t).URL, wrongSecret)+mirrorOfD)
	s.upload("d", "a.csv", "id\n1\n")
	s.wantExportToFail("x", "password authentication failed")
	s.wantNoWrongSecret()
}

func TestExportControls(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	read := readerOf(dir)
	s := serve(t, "datasets: {d: {}}\nconnections: {c: {type: files}}\nexports: {x: {table: d, connection: c, path: d.csv}}", "--files", dir)
	await := func(want string) {
		t.Helper()
		eventually(t, func() string { return unless(read("d.csv") == want, "the file is %q", read("d.csv")) })
	}
	s.exportCall("x", "pause")
	s.upload("d", "a.csv", "id\n1\n")
	equal(t, "status", s.exportStatus("x").Status, "paused")
	equal(t, "while paused", read("d.csv"), "")
	s.run("exports", "run", "x")
	equal(t, "after a run", read("d.csv"), "id\n1\n")
	s.upload("d", "b.csv", "id\n2\n")
	s.exportCall("x", "resume")
	await("id\n1\n2\n")
	check(t, os.Remove(dir+"/d.csv"))
	s.exportCall("x", "replay")
	await("id\n1\n2\n")
	s.patchColumns("d", `{"add":[{"name":"blank"}]}`)
	await("id,blank\n1,\n2,\n")
	s.apply("connections: {c: {type: files, path: moved}}")
	eventually(t, func() string {
		return unless(read("moved/d.csv") == read("d.csv"), "no file where the connection now leads")
	})
	s.apply("connections: {c: {type: files}}")

	zone, err := time.LoadLocation("Pacific/Kiritimati")
	check(t, err)
	s.apply(`exports: {timed: {table: d, connection: c, path: "<yyyy>/<mm>-<dd>T<hh>.csv", schedule: "@every 1s", timezone: Pacific/Kiritimati}}`)
	eventually(t, func() string {
		return unless(read(time.Now().In(zone).Format("2006/01-02T15.csv")) == read("d.csv"), "no dated file")
	})
	s.run("automations", "pause", "d", "export timed")
	listed := decode[wire.Automations](t, string(s.get("/v1/datasets/d/automations").Body)).Automations
	if len(listed) != 1 || listed[0].Kind != "export timed" || !listed[0].Paused || listed[0].LastRun == nil {
		t.Errorf("the automations are %s", encode(t, listed))
	}
}

func TestExportStaysInItsFolder(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for _, folder := range []string{"out", "beside"} {
		check(t, os.Mkdir(filepath.Join(dir, folder), 0o700))
	}
	check(t, os.Symlink("../beside", dir+"/out/link"))
	s := serve(t, "datasets: {d: {}}\nconnections: {all: {type: files}, c: {type: files, path: out}}", "--files", dir, "--data", dir+"/data")
	s.upload("d", "a.csv", "id\n1\n")
	s.wantApplyRefused("exports: {x: {table: d, connection: all, path: data/new/d.csv}}", "own data folder")
	s.apply("exports: {x: {table: d, connection: c, path: link/d.csv}}")
	s.wantExportToFail("x", "escapes")
	equal(t, "a file beside the folder", exists(dir+"/beside/d.csv"), false)
}

func TestBadExportsAreRefused(t *testing.T) {
	t.Parallel()
	address := testenv.ClosedPort(t)
	s := serve(t, fmt.Sprintf(`
datasets: {d: {}}
connections:
  pg: {type: postgres, url: "postgres://u@%s/db"}
  red: {type: redshift, url: "postgres://u@%[1]s/db"}
  bucket: {type: s3, url: "s3://bucket/out", endpoint: "http://%[1]s"}
  host: {type: sftp, url: "sftp://u:pw@%[1]s/out", host_key: "SHA256:%s"}
  local: {type: files}`, address, strings.Repeat("A", 43)))
	for settings, why := range map[string]string{
		"red, into: t":                          "takes no exports",
		"pg, path: a.csv":                       `give "into"`,
		"pg, into: a.b.c":                       "schema.table",
		"pg, into: _sluice_mirrors":             "reserved",
		"pg, into: " + strings.Repeat("t", 64):  "63 bytes",
		"bucket, into: t":                       `give "path"`,
		"bucket, path: ../a.csv":                "may leave",
		"host, path: /a.csv":                    "may leave",
		"bucket, path: a.txt":                   `give a "format"`,
		"bucket, path: a/., format: csv":        "must name one file",
		"bucket, path: <yy>.csv":                "unknown placeholder",
		"local, path: a.csv":                    "--files",
		"pg, into: t, schedule: '@every often'": "schedule",
		"nonesuch, into: t":                     "unknown connection",
	} {
		s.wantApplyRefused("exports: {x: {table: d, connection: "+settings+"}}", why)
	}
	s.wantApplyRefused("exports: {x: {table: d, connection: bucket, path: a.csv}, y: {table: d, connection: bucket, path: ./a.csv}}", "over each other")
	equal(t, "status of the export", s.do(http.MethodGet, "/v1/exports/x", "").Status, http.StatusNotFound)
}
