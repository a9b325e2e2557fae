package store

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"testing"
)

func TestFolderLeavesNoTemporaryFiles(t *testing.T) {
	dir := t.TempDir()
	temp := filepath.Join(dir, tempFolder)
	s := must(OpenFolder(t.Context(), dir))(t)
	check(t, os.WriteFile(filepath.Join(temp, "left-by-a-crash"), []byte("half"), 0o600))
	wantKeys(t, s, "", "format")

	s = must(OpenFolder(t.Context(), dir))(t)
	check(t, s.Put(t.Context(), "a", nil))
	check(t, s.Create(t.Context(), "b", nil))
	wantError(t, s.Create(t.Context(), "b", nil), ErrExists)
	wantError(t, s.Put(t.Context(), "b/below-a-file", nil), ErrUnavailable)
	if left := must(os.ReadDir(temp))(t); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestFolderThatVanishesIsNotEmpty(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "store")
	s := must(OpenFolder(t.Context(), dir))(t)
	check(t, s.Put(t.Context(), "t/a", []byte("kept")))

	check(t, os.Rename(dir, dir+".away"))
	for _, err := range everyCall(t.Context(), s, "t/a") {
		wantError(t, err, ErrUnavailable)
	}
	check(t, os.Rename(dir+".away", dir))
	wantContent(t, s, "t/a", "kept")
}

func TestFolderRemakesARemovedSubfolder(t *testing.T) {
	s := must(OpenFolder(t.Context(), t.TempDir()))(t)
	check(t, s.Put(t.Context(), "t/log/1", nil))
	check(t, os.RemoveAll(s.Location("t")))
	check(t, s.Create(t.Context(), "t/log/2", nil))
	wantKeys(t, s, "t/", "t/log/2")
}

func TestFormat(t *testing.T) {
	dir, fake := t.TempDir(), newFakeS3(t)
	for name, open := range map[string]func() (Store, error){
		"folder": func() (Store, error) { return OpenFolder(t.Context(), dir) },
		"s3":     func() (Store, error) { return OpenS3(t.Context(), fake.options(t)) },
	} {
		t.Run(name, func(t *testing.T) {
			s := must(open())(t)
			wantContent(t, s, "format", "{\"version\":1}\n")
			for marker, want := range map[string]string{
				`{"version":2}`: "format version 2 and this build reads up to 1: upgrade sluice",
				`A4`:            "is not a sluice format marker",
			} {
				check(t, s.Put(t.Context(), "format", []byte(marker)))
				_, err := open()
				wantMessage(t, err, want)
				wantContent(t, s, "format", marker)
			}
		})
	}
}

func BenchmarkFolderCreate(b *testing.B) {
	s, data, n := must(OpenFolder(b.Context(), b.TempDir()))(b), make([]byte, 1000), 0
	for b.Loop() {
		n++
		check(b, s.Create(b.Context(), "t/log/"+strconv.Itoa(n), data))
	}
}

func BenchmarkFolderGetAbsent(b *testing.B) {
	s := must(OpenFolder(b.Context(), b.TempDir()))(b)
	for b.Loop() {
		if _, err := s.Get(b.Context(), "t/log/1"); !errors.Is(err, ErrNotFound) {
			b.Fatal(err)
		}
	}
}
