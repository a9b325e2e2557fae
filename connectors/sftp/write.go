package sftp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"

	"github.com/pkg/sftp"

	"sluice/config"
	"sluice/connectors/files/tree"
)

func (c *client) CheckExport(export config.Export) error {
	return c.CheckSource(config.Source{Path: export.Path})
}

func (c *client) Write(ctx context.Context, name string, content *io.SectionReader) error {
	if err := c.open(ctx); err != nil {
		return err
	}
	name = c.session.Path(name)
	if err := c.session.Watch(ctx, func() error { return write(c.session.Client, name, content) }); err != nil {
		return fmt.Errorf("write %s: %w", name, err)
	}
	return nil
}

func write(server *sftp.Client, name string, content *io.SectionReader) error {
	if err := server.MkdirAll(path.Dir(name)); err != nil {
		return fmt.Errorf("make its folder: %w", err)
	}
	old, _ := server.Stat(name)
	if old != nil && old.IsDir() {
		return errors.New("a folder has that name")
	}
	beside, _ := server.ReadDir(path.Dir(name)) // a drop box may not be listed
	for _, info := range beside {
		if tree.Abandoned(fs.FileInfoToDirEntry(info), name) {
			_ = server.Remove(path.Join(path.Dir(name), info.Name()))
		}
	}
	draft := tree.Draft(name)
	file, err := server.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return err
	}
	if old != nil && old.Mode().Perm() != 0 {
		_ = file.Chmod(old.Mode().Perm()) // not every server has modes
	}
	_, err = file.ReadFromWithConcurrency(content, 0)
	if _, syncs := server.HasExtension("fsync@openssh.com"); syncs && err == nil {
		err = file.Sync()
	}
	if err = cmp.Or(err, file.Close()); err == nil {
		err = rename(server, draft, name)
	}
	if err != nil {
		_ = server.Remove(draft)
	}
	return err
}

// rename replaces a file. The protocol's own rename does not, so on a server that has no other, there
// is no file of that name for a moment.
func rename(server *sftp.Client, draft, name string) error {
	if _, atomic := server.HasExtension("posix-rename@openssh.com"); atomic {
		err := server.PosixRename(draft, name)
		if status, ok := errors.AsType[*sftp.StatusError](err); !ok || status.FxCode() != sftp.ErrSSHFxOpUnsupported {
			return err
		}
	}
	aside := tree.Draft(name)
	if err := server.Rename(draft, name); err == nil || server.Rename(name, aside) != nil {
		return err
	}
	if err := server.Rename(draft, name); err != nil {
		_ = server.Rename(aside, name)
		return err
	}
	_ = server.Remove(aside) // else the next write does
	return nil
}
