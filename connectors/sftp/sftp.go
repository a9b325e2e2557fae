// Package sftp reads and writes files on an SFTP server.
package sftp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/pkg/sftp"

	"sluice/config"
	"sluice/connectors"
	"sluice/connectors/files/tree"
	"sluice/internal/wire"
)

// Connector is the type sftp.
var Connector = connectors.Connector{
	Type: "sftp", Summary: "Files on an SFTP server",
	TestedAgainst: "OpenSSH 9.2 with key login; passwords and faults against a server made of Go's ssh and sftp packages",
	New:           func(connectors.Env) connectors.Client { return &client{} },
}

type source struct {
	Settle time.Duration `key:"settle" default:"1s" doc:"how long a file must stay unchanged before it is read"`
}

type client struct {
	connection Connection
	source     source
	session    *Session
}

func (c *client) Settings() (_, _ any)  { return &c.connection, &c.source }
func (c *client) Settle() time.Duration { return c.source.Settle }

func (c *client) CheckSource(source config.Source) error {
	whole, err := c.connection.resolved()
	if err != nil || whole.Folder == "" && source.Path.Value != "" {
		return err
	}
	return tree.CheckInside(source.Path.Value)
}

func (c *client) Close() {
	if c.session != nil {
		c.session.Close()
	}
}

func (c *client) open(ctx context.Context) (err error) {
	if c.session == nil {
		c.session, err = c.connection.Dial(ctx)
	}
	return err
}

func (c *client) Test(ctx context.Context) error {
	if err := c.open(ctx); err != nil {
		return err
	}
	info, err := c.Stat(ctx, ".")
	if err == nil && !info.IsDir() {
		err = errors.New("it is not a folder")
	}
	if err != nil {
		return fmt.Errorf("folder %s: %w", c.session.Path("."), err)
	}
	return nil
}

func (c *client) List(ctx context.Context) ([]wire.Pullable, error) {
	if err := c.open(ctx); err != nil {
		return nil, err
	}
	return tree.List(ctx, c)
}

func (c *client) Files(ctx context.Context, source config.Source) ([]connectors.File, error) {
	if err := c.open(ctx); err != nil {
		return nil, err
	}
	return tree.Files(ctx, c, source)
}

func (c *client) Stat(ctx context.Context, name string) (info fs.FileInfo, err error) {
	err = c.session.Watch(ctx, func() error {
		info, err = c.session.Client.Stat(c.session.Path(name))
		return err
	})
	return info, err
}

func (c *client) ReadDir(ctx context.Context, name string) (entries []fs.DirEntry, err error) {
	err = c.session.Watch(ctx, func() error {
		infos, err := c.session.Client.ReadDir(c.session.Path(name))
		for _, info := range infos {
			entries = append(entries, fs.FileInfoToDirEntry(info))
		}
		return err
	})
	return entries, err
}

func (c *client) Open(ctx context.Context, listed connectors.File) (io.ReadCloser, error) {
	if err := c.open(ctx); err != nil {
		return nil, err
	}
	f := &file{ctx: ctx, client: c, listed: listed}
	return f, c.session.Watch(ctx, func() (err error) {
		f.remote, err = c.session.Client.Open(c.session.Path(listed.Name))
		return err
	})
}

// file ends where it was listed to.
type file struct {
	ctx    context.Context
	client *client
	listed connectors.File
	remote *sftp.File
	offset int64
}

func (f *file) Close() error { return f.client.session.Watch(f.ctx, f.remote.Close) }

// Stat goes by name, since not every server answers for an open file.
func (f *file) Stat() (fs.FileInfo, error) { return f.client.Stat(f.ctx, f.listed.Name) }

func (f *file) Read(p []byte) (int, error) {
	n, err := f.ReadAt(p, f.offset)
	f.offset += int64(n)
	return n, err
}

// ReadAt has up to 64 requests under way. The library takes a short answer to one of them for the
// end of the file, though servers may give such answers anywhere.
func (f *file) ReadAt(p []byte, offset int64) (n int, err error) {
	want := int(max(0, min(int64(len(p)), f.listed.Size-offset)))
	err = f.client.session.Watch(f.ctx, func() error {
		for n < want {
			got, err := f.remote.ReadAt(p[n:want], offset+int64(n))
			if n += got; err != nil && !errors.Is(err, io.EOF) {
				return err
			} else if got == 0 {
				return fmt.Errorf("the server gave %d of its %d bytes", offset+int64(n), f.listed.Size)
			}
		}
		return nil
	})
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}
