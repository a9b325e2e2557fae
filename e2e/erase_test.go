package e2e

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"sluice/internal/testenv"
	"sluice/internal/testserver"
)

const marked = `
datasets:
  people:
    webhook: {batch_window: 1ms}
    cell_editing: true
    columns: [{name: id, type: number}, {name: note, type: text}]
  busy1: {webhook: {}}
  busy2: {webhook: {}}
  busy3: {webhook: {}}
views:
  groups: {from: people, steps: [{aggregate: {by: [note], columns: {n: count(*)}}}]}
  sorted: {from: groups, steps: [{sort: [note]}]}
`

func TestDeletedRowsLeaveTheFolder(t *testing.T) {
	t.Parallel()
	s := serve(t, marked, hasty...)
	s.eraseMarkers("/store/", func() objects { return readFolder(t, s.data) })
}

func TestDeletedRowsLeaveTheBucketAndItsCache(t *testing.T) {
	t.Parallel()
	s3 := testenv.SeaweedFS(t)
	bucket, err := minio.New(strings.TrimPrefix(s3.Endpoint, "http://"), &minio.Options{
		Creds: credentials.NewStaticV4(s3.AccessKey, s3.SecretKey, ""), Region: "us-east-1",
	})
	check(t, err)
	s := start(t, testserver.Options{
		Args: append([]string{"--store", "s3://" + s3.Bucket + "/erasing", "--s3-endpoint", s3.Endpoint}, hasty...),
		Env:  []string{"AWS_ACCESS_KEY_ID=" + s3.AccessKey, "AWS_SECRET_ACCESS_KEY=" + s3.SecretKey},
	})
	s.apply(marked)
	s.eraseMarkers("/cache/", func() objects {
		all := readFolder(t, s.data)
		for listed := range bucket.ListObjects(t.Context(), s3.Bucket, minio.ListObjectsOptions{Recursive: true}) {
			check(t, listed.Err)
			object, err := bucket.GetObject(t.Context(), s3.Bucket, listed.Key, minio.GetObjectOptions{})
			check(t, err)
			if all[listed.Key], err = io.ReadAll(object); minio.ToErrorResponse(err).Code != minio.NoSuchKey {
				check(t, err)
			}
			check(t, object.Close())
		}
		return all
	})
}

// eraseMarkers puts a marker in every kind of place, of which one must be in the given folder, and
// deletes their batches while other datasets keep the inbox from ever being empty.
func (s server) eraseMarkers(folder string, everything func() objects) {
	t := s.t
	const marker, survivor = "Kq7ZmarkerXw93Jv", "Pf4TsurvivorHd81"
	const promised, slack = 2 * time.Second, 4 * time.Second // the slack is for a loaded machine
	busy := map[string]func() map[int]int{}
	for _, name := range []string{"busy1", "busy2", "busy3"} {
		busy[name] = s.trickle(name, 2)
	}
	post := func(body string) int64 {
		s.post("people", body)
		s.wait()
		batches := s.batches("people")
		return batches[len(batches)-1].ID
	}
	// The markers sort first and last, so they are the bounds of the views' files.
	doomed := []int64{
		s.upload("people", "edited.csv", "id,note\n1,"+marker+"edited\n").ID,
		s.upload("people", "upload.csv", "id,note\n2,z"+marker+"uploaded\n").ID,
		post(`{"id":3,"note":"` + marker + `posted"}`),
		post(`{"id":"` + marker + `held"}`),
	}
	s.setCell("people/cells/1/note", `"changed"`)
	for id := range crowd {
		post(fmt.Sprintf(`{"id":%d,"note":"%s"}`, 10+id, survivor))
	}
	s.awaitCompaction("people")
	contains(t, s.states("people"), "3:active 4:pending 5:active")
	before := everything()
	for _, place := range []string{"edited", "uploaded", "posted", "held"} {
		if len(before.holding(marker+place)) == 0 {
			t.Fatalf("the search misses the marker that was %s", place)
		}
	}
	contains(t, strings.Join(before.holding(marker), "\n"), folder, "/people-", "/groups-", "/sorted-", "_sluice_originals/", ".parquet")

	// This one is still fresh in JetStream's files.
	doomed = append(doomed, post(`{"id":4,"note":"`+marker+`last"}`))
	s.change("people", "delete", doomed...)
	deleted, lastSeen := time.Now(), time.Duration(0)
	eventually(t, func() string {
		began := time.Since(deleted)
		found := everything().holding(marker)
		if len(found) > 0 {
			lastSeen = began
		}
		return unless(len(found) == 0, "the marker is in %q", found)
	})
	t.Logf("the marker was last seen %s after its deletion, and was gone after %s", lastSeen.Round(time.Millisecond), time.Since(deleted).Round(time.Millisecond))
	if lastSeen > promised+slack {
		t.Errorf("that is more than --keep-changes plus --grace")
	}

	for name, stop := range busy {
		answers := stop()
		equal(t, "statuses of "+name, slices.Collect(maps.Keys(answers)), []int{http.StatusAccepted})
		s.wait()
		equal(t, "rows of "+name, len(s.rows(name)), answers[http.StatusAccepted])
	}
	s.wantCSV("sorted", "note,n", fmt.Sprintf("%s,%d", survivor, crowd))
	s.verifyViews()
	s.wantSound()
}
