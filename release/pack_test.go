package main

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"testing"
)

// The end-to-end tests unpack only a tar archive.
func TestZipHoldsTheFilesInOneFolder(t *testing.T) {
	files := []file{{"sluice.exe", 0o755, []byte("program")}, {"docs/api.md", 0o644, []byte("page")}}
	packed, err := packZip("top", files)
	if err != nil {
		t.Fatal(err)
	}
	archive, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range files {
		if got, err := fs.ReadFile(archive, "top/"+f.name); err != nil || !bytes.Equal(got, f.content) {
			t.Errorf("%s: %q, %v", f.name, got, err)
		}
	}
}
