package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

const errInvalidFunction = syscall.Errno(1)

// SyncFolder makes the names in an open folder durable, where the file system and the user's
// rights allow. Windows flushes only a handle that may write, so it opens another.
func SyncFolder(folder *os.File) error {
	name, err := syscall.UTF16PtrFromString(folder.Name())
	if err != nil {
		return err
	}
	const shared = syscall.FILE_SHARE_READ | syscall.FILE_SHARE_WRITE | syscall.FILE_SHARE_DELETE
	handle, err := syscall.CreateFile(name, syscall.GENERIC_WRITE, shared, nil, syscall.OPEN_EXISTING, syscall.FILE_FLAG_BACKUP_SEMANTICS, 0)
	if err == nil {
		err = errors.Join(syscall.FlushFileBuffers(handle), syscall.CloseHandle(handle))
	}
	if err == nil || errors.Is(err, fs.ErrPermission) || errors.Is(err, errors.ErrUnsupported) || errors.Is(err, errInvalidFunction) {
		return nil
	}
	return &fs.PathError{Op: "sync", Path: folder.Name(), Err: err}
}

// Open opens a file for reading. It can be deleted or replaced while it is open: os.Root asks for
// FILE_SHARE_DELETE, and os.Open does not.
func Open(path string) (*os.File, error) {
	return os.OpenInRoot(filepath.Dir(path), filepath.Base(path))
}

// Replace renames a file within root, even over one that Open has opened: os.Root asks for POSIX
// semantics, and os.Rename does not.
func Replace(root, from, to string) error {
	within, err := os.OpenRoot(root)
	if err != nil {
		return err
	}
	defer within.Close()
	return within.Rename(from, to)
}
