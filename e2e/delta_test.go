package e2e

import (
	"fmt"
	"strings"
	"testing"

	"sluice/internal/testenv"
	"sluice/internal/testserver"
)

const lake = `
datasets:
  d: {webhook: {batch_window: 1ms}}
  declared: {columns: [{name: id, type: number}, {name: at, type: timestamp}]}
  latest: {update: merge, primary_key: [id]}
  many: {}
  broad: {}
views:
  v: {from: d, steps: [{filter: id > 1}, {sort: [id desc]}]}
`

// unhurried is hasty, with time for a reader on a loaded machine.
var unhurried = []string{"--keep-changes", "1s", "--grace", "4s"}

func TestDeltaReadersFollowEveryChangeInAFolder(t *testing.T) {
	t.Parallel()
	startDeltaReader(t, nil).followEveryChange(serve(t, lake, unhurried...))
}

func TestDeltaReadersFollowEveryChangeInABucket(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "python-readers")
	s3 := testenv.SeaweedFS(t)
	s := start(t, testserver.Options{
		Args: append([]string{"--store", "s3://" + s3.Bucket + "/lake", "--s3-endpoint", s3.Endpoint}, unhurried...),
		Env:  []string{"AWS_ACCESS_KEY_ID=" + s3.AccessKey, "AWS_SECRET_ACCESS_KEY=" + s3.SecretKey},
	})
	s.apply(lake)
	startDeltaReader(t, map[string]string{
		"aws_endpoint_url": s3.Endpoint, "aws_region": "us-east-1", "aws_allow_http": "true",
		"aws_access_key_id": s3.AccessKey, "aws_secret_access_key": s3.SecretKey,
	}).followEveryChange(s)
}

func (r deltaReader) followEveryChange(s server) {
	r.wantSame(s, "apply", true, "declared")
	s.post("d", `[
		{"id":1,"Unit Price":3,"user":{"größe 名":"é"},"day":"2026-03-04","at":"2026-03-04T05:06:07.123456Z","ok":true,"tags":[1,"a"],"later":null,"word":null,"code":7},
		{"id":2,"Unit Price":-4,"user":{"größe 名":""},"day":"1969-12-31","at":"1969-12-31T23:59:59.999001Z","ok":false,"tags":null,"later":null,"code":8}]`)
	r.wantSame(s, "the first rows", true, "d", "v")
	s.post("d", `{"id":9007199254740993,"day":null,"wide":12345678901234567890.123456789,"tiny":1e-300,"narrow":1234567890123456.71,"new":"n"}`)
	r.wantSame(s, "new columns", true, "d", "v")
	s.post("d", `{"id":3,"later":5,"word":"w","new":null}`)
	r.wantSame(s, "types for columns that had none", false, "d", "v")
	s.post("d", `{"id":4,"Unit Price":0.125,"day":"2026-03-05T00:00:00.000001Z","wide":-0.000000001}`)
	r.wantSame(s, "widening", false, "d", "v")
	s.post("d", "["+strings.Repeat(`{"id":5,"code":"x\"y"},{"id":6,"code":"😀"},`, 8)+`{"id":7}]`)
	r.wantSame(s, "a number became text", false, "d", "v")
	s.patchColumns("d", `{"rename":{"code":"a,b;{c}=(d)","ok":"OK"},"remove":["tiny"]}`)
	r.wantSame(s, "a rename", true, "d")
	for _, action := range []string{"suspend", "unsuspend", "delete"} {
		s.change("d", action, 1)
		r.wantSame(s, action, false, "d", "v")
	}

	s.upload("latest", "a.csv", "id,n\n1,10\n2,20\n")
	r.wantSame(s, "an upload", false, "latest")
	s.upload("latest", "b.csv", "id,n\n2,21\n3,30\n")
	r.wantSame(s, "a merge", true, "latest")
	s.change("latest", "delete", 1, 2)
	r.wantSame(s, "its last rows went", true, "latest")

	var heading, values []string
	for i := range 36 {
		heading, values = append(heading, fmt.Sprint("c", i)), append(values, []string{"true", "7", "x"}[i%3])
	}
	s.upload("broad", "a.csv", strings.Join(heading, ",")+"\n"+strings.Join(values, ",")+"\n")
	s.wait()
	s.patchColumns("broad", `{"order":["c35","c34"]}`)
	r.wantSame(s, "columns moved into the first 32", true, "broad")

	s.uploadEach("many", 1, 5)
	s.wait()
	equal(s.t, "files opened for the last two ids", len(r.ask("files", s.table("many").Location, map[string]any{"from": 4})), 2)
	s.uploadEach("many", 6, crowd)
	s.awaitCompaction("many")
	r.wantSame(s, "compaction", true, "many")

	for round := range 2 {
		s.post("d", fmt.Sprintf(`{"id":%d}`, 100+round))
		s.upload("many", "late.csv", "id\n100\n")
		s.Kill()
		check(s.t, s.Restart())
		r.wantSame(s, "kill -9", false, "d", "v", "many")
	}
	s.awaitClearedDeltaLog(r, "d", "v", "many")
	r.wantSame(s, "erasing", true, "d", "v", "many")
}

// awaitClearedDeltaLog waits until the tables can be read only from a checkpoint.
func (s server) awaitClearedDeltaLog(r deltaReader, names ...string) {
	s.t.Helper()
	for _, name := range names {
		eventually(s.t, func() string {
			found := r.ask("first", s.table(name).Location, map[string]any{})
			return unless(len(found) == 0, "%s still has %v", name, found)
		})
	}
}
