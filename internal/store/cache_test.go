package store

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
)

func TestParquetIsWrittenThroughTheCache(t *testing.T) {
	fake := newFakeS3(t)
	s := fake.open(t)
	check(t, s.Put(t.Context(), "a.parquet", []byte("rows")))
	check(t, s.Put(t.Context(), "b.json", []byte("{}")))
	fake.inject(refuse(403, "AccessDenied"))
	wantObject(t, s, "a.parquet", "rows")
	_, err := s.Open(t.Context(), "b.json")
	wantError(t, err, ErrUnavailable)

	wantError(t, s.Put(t.Context(), "c.parquet", []byte("never stored")), ErrUnavailable)
	fake.inject(nil)
	_, err = s.Open(t.Context(), "c.parquet")
	wantError(t, err, ErrNotFound)
}

func TestCacheEvictsTheLeastRecentlyOpened(t *testing.T) {
	c := must(newCache(t.TempDir(), 2*diskBlock))(t)
	content := func(key string) string { return strings.Repeat(key, diskBlock) }
	var fetched []string
	open := func(key string) Object {
		return must(c.open(t.Context(), key, func(_ context.Context, file *os.File) error {
			fetched = append(fetched, key)
			_, err := file.WriteString(content(key))
			return err
		}))(t)
	}
	held := open("b")
	for _, key := range []string{"a", "b", "a", "c", "a", "b", "huge", "a", "b", "huge"} {
		if got := readAll(t, open(key)); got != content(key) {
			t.Fatalf("%s holds %.20q", key, got)
		}
	}
	if want := []string{"b", "a", "c", "b", "huge", "huge"}; !slices.Equal(fetched, want) {
		t.Errorf("fetched %v, want %v", fetched, want)
	}
	if readAll(t, held) != content("b") {
		t.Error("eviction broke an open object")
	}
	wantFiles(t, c.dir, 2)

	check(t, os.RemoveAll(c.dir))
	if readAll(t, open("a")) != content("a") {
		t.Error("a cleared folder broke the cache")
	}
}

func TestCacheSharesOneDownload(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := must(newCache(t.TempDir(), 1<<20))(t)
		fetches, release := 0, make(chan struct{})
		slow := func(ctx context.Context, file *os.File) error {
			fetches++
			<-release
			_, _ = file.WriteString("rows")
			return ctx.Err()
		}
		// The caller that starts the download gives up; the others must not notice.
		first, cancel := context.WithCancel(t.Context())
		objects, errs := make([]Object, 5), make([]error, 5)
		var wg sync.WaitGroup
		for i, ctx := range []context.Context{first, t.Context(), t.Context(), t.Context(), t.Context()} {
			wg.Go(func() { objects[i], errs[i] = c.open(ctx, "a", slow) })
			synctest.Wait()
		}
		cancel()
		synctest.Wait()
		close(release)
		wg.Wait()

		wantError(t, errs[0], context.Canceled)
		for i := 1; i < len(errs); i++ {
			if got := readAll(t, must(objects[i], errs[i])(t)); got != "rows" || fetches != 1 {
				t.Errorf("caller %d read %q after %d fetches", i, got, fetches)
			}
		}
	})
}

func TestCacheStopsADownloadThatNobodyWants(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := must(newCache(t.TempDir(), 1<<20))(t)
		ctx, cancel := context.WithCancel(t.Context())
		_, err := c.open(ctx, "a", func(ctx context.Context, _ *os.File) error {
			cancel()
			<-ctx.Done()
			return ctx.Err()
		})
		wantError(t, err, context.Canceled)
		synctest.Wait()
		wantFiles(t, c.dir, 0)
	})
}

func TestCacheStartsEmptyAndSparesOtherFiles(t *testing.T) {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "notes.txt"), nil, 0o600))
	must(newCache(dir, 1<<20))(t).add("a", []byte("rows"))
	wantFiles(t, dir, 2)
	must(newCache(dir, 1<<20))(t)
	wantFiles(t, dir, 1)
	must(os.Stat(filepath.Join(dir, "notes.txt")))(t)
}

func wantFiles(t *testing.T, dir string, want int) {
	t.Helper()
	if got := must(os.ReadDir(dir))(t); len(got) != want {
		t.Errorf("the cache holds %v, want %d files", got, want)
	}
}
