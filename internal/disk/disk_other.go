//go:build !windows

package disk

import (
	"os"
	"path/filepath"
)

// SyncFolder makes the names in an open folder durable.
func SyncFolder(folder *os.File) error { return folder.Sync() }

// Open opens a file for reading. It can be deleted or replaced while it is open.
func Open(path string) (*os.File, error) { return os.Open(path) }

// Replace renames a file within root, even over one that Open has opened.
func Replace(root, from, to string) error {
	return os.Rename(filepath.Join(root, from), filepath.Join(root, to))
}
