package files

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"

	"sluice/config"
	"sluice/connectors/files/tree"
	"sluice/internal/disk"
)

func (c *client) CheckExport(export config.Export) error {
	if err := tree.CheckInside(export.Path.Value); err != nil {
		return err
	}
	return c.checkWritable(export.Path.Value)
}

// checkWritable looks at each folder above the file, since only what exists can be told to be private.
func (c *client) checkWritable(name string) error {
	if c.env.Files == "" {
		return errNoFolder
	}
	for above := path.Join(".", c.connection.Path, name); ; above = path.Dir(above) {
		if c.private(above) {
			return fmt.Errorf("%.60q: %w", name, errPrivate)
		} else if above == "." {
			return nil
		}
	}
}

func (c *client) Write(ctx context.Context, name string, content *io.SectionReader) error {
	if err := cmp.Or(c.checkWritable(name), c.open(), ctx.Err()); err != nil {
		return err
	}
	folder, err := descend(c.root, path.Clean(c.connection.Path))
	if err == nil {
		defer folder.Close()
		err = replace(folder, path.Clean(name), content)
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", name, err)
	}
	return nil
}

func descend(root *os.Root, folder string) (*os.Root, error) {
	if err := root.MkdirAll(folder, 0o777); err != nil {
		return nil, err
	}
	return root.OpenRoot(folder)
}

func replace(root *os.Root, name string, content io.Reader) error {
	folder, err := descend(root, path.Dir(name))
	if err != nil {
		return err
	}
	defer folder.Close()
	name = path.Base(name)
	entries, _ := fs.ReadDir(folder.FS(), ".")
	for _, entry := range entries {
		if tree.Abandoned(entry, name) {
			_ = folder.Remove(entry.Name())
		}
	}
	draft := tree.Draft(name)
	file, err := folder.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if old, err := folder.Stat(name); err == nil {
		_ = file.Chmod(old.Mode().Perm()) // not every file system has modes
	}
	_, err = io.Copy(file, content)
	if err = cmp.Or(err, file.Sync(), file.Close()); err == nil {
		err = folder.Rename(draft, name)
	}
	if err != nil {
		_ = folder.Remove(draft)
		return err
	}
	listing, err := folder.Open(".")
	if err != nil {
		return err
	}
	return cmp.Or(disk.SyncFolder(listing), listing.Close())
}
