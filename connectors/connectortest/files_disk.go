package connectortest

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// OnDisk makes a folder that anyone may read, and returns a Folder that has yet to be given its connections.
func OnDisk(t testing.TB, dir string) Folder {
	check := func(err error) {
		if err != nil {
			t.Error(err)
		}
	}
	check(os.MkdirAll(dir, 0o755))
	return Folder{
		Put: func(name string, content []byte, modified time.Time) {
			// By renaming, or a listing could find a growing file empty.
			name, draft := filepath.Join(dir, name), filepath.Join(dir, ".draft")
			check(errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(draft, content, 0o644), os.Chtimes(draft, modified, modified), os.Rename(draft, name)))
		},
		Remove: func(name string) { check(os.Remove(filepath.Join(dir, name))) },
	}
}
