// Package files reads a local folder.
package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"sluice/config"
	"sluice/connectors"
	"sluice/internal/wire"
)

// Connector is the one that a source without a connection uses.
var Connector = connectors.Connector{
	Type: connectors.LocalType, Summary: "Files in the server's --files folder", TestedAgainst: "a local folder",
	New: func(env connectors.Env) connectors.Client { return &client{env: env} },
}

var errNoFolder = errors.New("the server reads no local files; start it with --files DIR")

type connection struct {
	Path string `key:"path" doc:"a folder inside the server's --files"`
}

func (c *connection) Check() error { return config.CheckInside(c.Path) }

type source struct {
	Settle time.Duration `key:"settle" default:"0s" doc:"how long a file must stay unchanged before it is read"`
}

// client follows no link that leads out of the folder.
type client struct {
	connection connection
	source     source
	env        connectors.Env
	root       *os.Root
}

func (c *client) Settings() (_, _ any)  { return &c.connection, &c.source }
func (c *client) Settle() time.Duration { return c.source.Settle }

func (c *client) CheckSource(source config.Source) error {
	switch {
	case source.Path.Value == "":
		return errors.New(`"path" is missing: the file or files to read`)
	case c.env.Files == "":
		return cmp.Or(config.CheckInside(source.Path.Value), errNoFolder)
	}
	return config.CheckInside(source.Path.Value)
}

func (c *client) Close() {
	if c.root != nil {
		_ = c.root.Close()
	}
}

func (c *client) Test(context.Context) (err error) {
	if c.env.Files == "" {
		return errNoFolder
	}
	if c.root == nil {
		if c.root, err = os.OpenRoot(c.env.Files); err != nil {
			return fmt.Errorf("open the folder of --files: %w", err)
		}
	}
	_, err = c.root.Stat(path.Clean(c.connection.Path))
	return err
}

func (c *client) List(ctx context.Context) (found []wire.Pullable, _ error) {
	if err := c.Test(ctx); err != nil {
		return nil, err
	}
	top := path.Clean(c.connection.Path)
	err := fs.WalkDir(c.root.FS(), top, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case len(found) == connectors.MostListed:
			return fs.SkipAll
		case entry.IsDir() && name != top && (strings.HasPrefix(entry.Name(), ".") || c.private(name)):
			return fs.SkipDir
		case entry.Type().IsRegular() && !strings.HasPrefix(entry.Name(), "."):
			name = strings.TrimPrefix(name, top+"/")
			found = append(found, wire.Pullable{Name: name, Source: map[string]string{"path": literal.Replace(name)}})
		}
		return ctx.Err()
	})
	return found, err
}

var literal = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`)

func (c *client) Files(ctx context.Context, source config.Source) (found []connectors.File, err error) {
	if err := c.Test(ctx); err != nil && !errors.Is(err, fs.ErrNotExist) || c.root == nil {
		return nil, err
	}
	names := []string{path.Join(c.connection.Path, source.Path.Value)}
	if source.IsPattern() {
		if names, err = fs.Glob(c.root.FS(), path.Join(literal.Replace(c.connection.Path), source.Glob())); err != nil {
			return nil, err
		}
	}
	for _, name := range names {
		info, err := c.root.Stat(name)
		switch {
		case source.IsPattern() && (errors.Is(err, fs.ErrNotExist) || err == nil && info.IsDir()):
			continue
		case errors.Is(err, fs.ErrNotExist):
			err = errors.New("there is no such file in the folder of --files")
		case err == nil && !info.Mode().IsRegular():
			err = errors.New("it is not a regular file")
		case err == nil && c.private(name):
			err = errors.New("it is in the server's own data folder")
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		found = append(found, connectors.File{Name: name, Size: info.Size(), Modified: info.ModTime()})
	}
	return found, nil
}

func (c *client) Open(_ context.Context, f connectors.File) (io.ReadCloser, error) {
	return c.root.Open(f.Name)
}

// private reports whether a name lies in the server's own folder, once links are followed.
func (c *client) private(name string) bool {
	resolve := func(name string) string {
		name, _ = filepath.Abs(name)
		name, _ = filepath.EvalSymlinks(name)
		return name
	}
	relative, err := filepath.Rel(resolve(c.env.Private), resolve(filepath.Join(c.env.Files, name)))
	return err == nil && filepath.IsLocal(relative)
}
