package tree

import (
	"crypto/rand"
	"fmt"
	"hash/crc32"
	"io/fs"
	"path"
	"strings"
	"time"
)

const draftStart, draftEnd = ".sluice-", ".tmp"

func draftPrefix(name string) string {
	return fmt.Sprintf("%s%08x-", draftStart, crc32.ChecksumIEEE([]byte(path.Base(name))))
}

// Draft returns a new hidden name beside a file's, to write it under. No two writers share one.
func Draft(name string) string {
	return path.Join(path.Dir(name), draftPrefix(name)+rand.Text()[:10]+draftEnd)
}

// Abandoned reports whether an entry beside a file is an earlier draft of it, or one of any file that
// has not grown for an hour. A writer that was still at work on it fails, and tries again.
func Abandoned(entry fs.DirEntry, name string) bool {
	if !strings.HasPrefix(entry.Name(), draftStart) || !strings.HasSuffix(entry.Name(), draftEnd) {
		return false
	}
	info, err := entry.Info()
	return err == nil && (strings.HasPrefix(entry.Name(), draftPrefix(name)) || time.Since(info.ModTime()) > time.Hour)
}
