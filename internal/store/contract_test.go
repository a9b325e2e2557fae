package store

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"

	"sluice/internal/testenv"
)

// An opener gives a process's view of the store that has that name.
type opener func(t *testing.T, name string) Store

func TestFolderContract(t *testing.T) {
	root := t.TempDir()
	contract(t, func(t *testing.T, name string) Store {
		return must(OpenFolder(t.Context(), root+"/"+name))(t)
	})
}

func TestFakeS3Contract(t *testing.T) {
	contract(t, s3Opener(newFakeS3(t).url, "bucket"))
}

func TestSeaweedFSContract(t *testing.T) {
	server := testenv.SeaweedFS(t)
	setKeys(t, server.AccessKey, server.SecretKey)
	contract(t, s3Opener(server.Endpoint, server.Bucket))

	t.Run("MissingBucket", func(t *testing.T) {
		wantContent(t, s3Opener(server.Endpoint, "another")(t, "p"), "format", "{\"version\":1}\n")
	})
	t.Run("WrongKeys", func(t *testing.T) {
		setKeys(t, server.AccessKey, "wrong")
		_, err := OpenS3(t.Context(), S3Options{URL: "s3://" + server.Bucket, Endpoint: server.Endpoint, CacheDir: t.TempDir()})
		wantError(t, err, ErrUnavailable)
		wantMessage(t, err, "check AWS_ACCESS_KEY_ID")
	})
}

func s3Opener(endpoint, bucket string) opener {
	return func(t *testing.T, name string) Store {
		opts := S3Options{URL: "s3://" + bucket + "/" + name, Endpoint: endpoint, CacheDir: t.TempDir()}
		return must(OpenS3(t.Context(), opts))(t)
	}
}

// contract gives each case two views of a new store, as two processes would have.
func contract(t *testing.T, open opener) {
	for name, test := range map[string]func(t *testing.T, s, other Store){
		"Put":        testPut,
		"Create":     testCreate,
		"CreateRace": testCreateRace,
		"Open":       testOpen,
		"List":       testList,
		"LongList":   testLongList,
		"Delete":     testDelete,
		"BadKeys":    testBadKeys,
		"Cancelled":  testCancelled,
	} {
		t.Run(name, func(t *testing.T) { test(t, open(t, name), open(t, name)) })
	}
}

func testPut(t *testing.T, s, other Store) {
	const key = "a/b c/é+%=.parquet"
	_, err := other.Get(t.Context(), key)
	wantError(t, err, ErrNotFound)
	for _, text := range []string{"first", "2nd", ""} {
		data := []byte(text)
		check(t, s.Put(t.Context(), key, data))
		clear(data)
		wantContent(t, other, key, text)
		wantObject(t, s, key, text)
	}
	wantKeys(t, other, "a/", key)
	if got := s.Location(key); !strings.HasSuffix(got, "/Put/"+key) || got[0] != '/' && !strings.HasPrefix(got, "s3://") {
		t.Errorf("location is %s", got)
	}
}

func testCreate(t *testing.T, s, other Store) {
	check(t, s.Create(t.Context(), "log/1", []byte("mine")))
	wantError(t, other.Create(t.Context(), "log/1", []byte("yours")), ErrExists)
	wantError(t, s.Create(t.Context(), "log/1", []byte("mine")), ErrExists)
	wantContent(t, other, "log/1", "mine")

	// Above 16 MiB, minio-go's own PutObject would go multipart and drop the condition.
	wantError(t, other.Create(t.Context(), "log/1", make([]byte, 17<<20)), ErrExists)
	wantContent(t, other, "log/1", "mine")

	check(t, s.Delete(t.Context(), "log/1"))
	check(t, other.Create(t.Context(), "log/1", []byte("yours")))
	wantContent(t, s, "log/1", "yours")
}

// The races run all at once, since SeaweedFS keeps each loser waiting for seconds.
func testCreateRace(t *testing.T, s, other Store) {
	key := func(race int) string { return fmt.Sprintf("log/%d/entry", race) }
	var results [50][4]error
	var wg sync.WaitGroup
	for race := range results {
		for rival := range results[race] {
			wg.Go(func() {
				results[race][rival] = []Store{s, other}[rival%2].Create(t.Context(), key(race), fmt.Append(nil, rival))
			})
		}
	}
	wg.Wait()
	for race, errs := range results {
		winner := slices.Index(errs[:], nil)
		for rival, err := range errs {
			if rival != winner {
				wantError(t, err, ErrExists)
			}
		}
		wantContent(t, s, key(race), fmt.Sprint(winner))
	}
}

func testOpen(t *testing.T, s, other Store) {
	_, err := other.Open(t.Context(), "t/1.parquet")
	wantError(t, err, ErrNotFound)
	data := make([]byte, 5<<20)
	_, _ = rand.Read(data)
	check(t, s.Put(t.Context(), "t/1.parquet", data))

	object := must(other.Open(t.Context(), "t/1.parquet"))(t)
	defer object.Close()
	check(t, other.Delete(t.Context(), "t/1.parquet"))
	var wg sync.WaitGroup
	for i := range 8 {
		wg.Go(func() {
			got, at := make([]byte, 5000), i*600_001
			if _, err := object.ReadAt(got, int64(at)); err != nil || !bytes.Equal(got, data[at:at+len(got)]) {
				t.Errorf("wrong bytes at %d: %v", at, err)
			}
		})
	}
	wg.Wait()
	n, err := object.ReadAt(make([]byte, 10), object.Size()-3)
	if n != 3 || err != io.EOF { //nolint:errorlint // readers compare io.EOF itself
		t.Errorf("the last 3 bytes gave %d, %v", n, err)
	}
	_, err = other.Open(t.Context(), "t/1.parquet")
	wantError(t, err, ErrNotFound)
}

func testList(t *testing.T, s, other Store) {
	for _, key := range []string{"t/b", "t/a/z/1", "t/a.b", "t/a0", "t2/a", "t.x"} {
		check(t, s.Put(t.Context(), key, []byte(key)))
	}
	wantKeys(t, other, "t/", "t/a.b", "t/a/z/1", "t/a0", "t/b")
	wantKeys(t, other, "t/a/", "t/a/z/1")
	wantKeys(t, other, "none/")
	wantKeys(t, other, "t/b/")
	wantKeys(t, other, "", "format", "t.x", "t/a.b", "t/a/z/1", "t/a0", "t/b", "t2/a")
	_, err := other.Get(t.Context(), "t/a")
	wantError(t, err, ErrNotFound)
	_, err = other.Open(t.Context(), "t/a")
	wantError(t, err, ErrNotFound)
}

func testLongList(t *testing.T, s, other Store) {
	keys := make([]string, 1010) // S3 gives 1,000 a page
	for i := range keys {
		keys[i] = fmt.Sprintf("log/%04d", i)
		check(t, s.Put(t.Context(), keys[i], []byte{1}))
	}
	wantKeys(t, other, "log/", keys...)
}

func testDelete(t *testing.T, s, other Store) {
	check(t, s.Put(t.Context(), "t/a", []byte("a")))
	check(t, s.Put(t.Context(), "t/b", []byte("b")))
	for _, key := range []string{"t/a", "t/a", "never/was"} {
		check(t, other.Delete(t.Context(), key))
	}
	_, err := s.Get(t.Context(), "t/a")
	wantError(t, err, ErrNotFound)
	wantKeys(t, s, "t/", "t/b")
}

func testBadKeys(t *testing.T, s, _ Store) {
	for _, key := range []string{"/a", "a//b", "../a", "a/../b", ".", ".tmp/a", `a\b`} {
		for _, err := range everyCall(t.Context(), s, key) {
			wantError(t, err, errBadKey)
		}
	}
	_, err := s.List(t.Context(), "a")
	wantError(t, err, errBadPrefix)
	wantKeys(t, s, "", "format")
}

func testCancelled(t *testing.T, s, _ Store) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, err := range everyCall(ctx, s, "a") {
		wantError(t, err, context.Canceled)
	}
	wantKeys(t, s, "", "format")
}

func everyCall(ctx context.Context, s Store, key string) []error {
	_, getErr := s.Get(ctx, key)
	_, openErr := s.Open(ctx, key)
	_, listErr := s.List(ctx, key+"/")
	return []error{getErr, openErr, listErr, s.Delete(ctx, key), s.Create(ctx, key, []byte("c")), s.Put(ctx, key, []byte("p"))}
}

// wantError also checks that err is of no other kind, since callers branch on the kind.
func wantError(t *testing.T, err, want error) {
	t.Helper()
	for _, kind := range []error{want, ErrNotFound, ErrExists, ErrUnavailable, context.Canceled, context.DeadlineExceeded} {
		if errors.Is(err, kind) != errors.Is(want, kind) {
			t.Fatalf("got error %v, want only %v", err, want)
		}
	}
}
