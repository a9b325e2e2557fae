package refresh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/zeebo/xxh3"

	"sluice/connectors"
)

// content is an open file of a source.
type content struct {
	listed connectors.File
	origin io.ReadCloser
	// local is the origin itself if that is on this machine, else a copy. It and hash are set by load.
	local  *os.File
	copied bool
	hash   string
}

func openFile(ctx context.Context, reader connectors.FileReader, f connectors.File) (*content, error) {
	origin, err := reader.Open(ctx, f)
	if errors.Is(err, fs.ErrNotExist) {
		err = connectors.ErrChanged
	}
	return &content{listed: f, origin: origin}, err
}

// fetch returns a file that is whole and on local disk.
func fetch(ctx context.Context, reader connectors.FileReader, f connectors.File, folder string) (*content, error) {
	c, err := openFile(ctx, reader, f)
	if err != nil {
		return nil, err
	}
	if err := c.load(ctx, folder); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// pieceBytes is large enough for a source to keep many requests under way within one read.
const pieceBytes = 4 << 20

func (c *content) load(ctx context.Context, folder string) (err error) {
	hash := xxh3.New()
	to := io.Writer(hash)
	if c.local, _ = c.origin.(*os.File); c.local == nil {
		if c.local, err = os.CreateTemp(folder, "pull-"); err != nil {
			return err
		}
		c.copied, to = true, io.MultiWriter(c.local, hash)
	}
	_, err = io.CopyBuffer(to, stoppable{ctx, c.origin}, make([]byte, min(max(c.listed.Size, 32<<10), pieceBytes)))
	c.hash = fmt.Sprintf("%x", hash.Sum128().Bytes())
	return c.explain(err)
}

type stoppable struct {
	ctx context.Context
	io.Reader
}

func (s stoppable) Read(p []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	return s.Reader.Read(p)
}

// explain follows a reading of the origin. If the file has changed, that is the cause of any error.
func (c *content) explain(err error) error {
	file, ok := c.origin.(interface{ Stat() (fs.FileInfo, error) })
	if !ok {
		return err
	}
	info, failed := file.Stat()
	if errors.Is(failed, fs.ErrNotExist) || failed == nil && (info.Size() != c.listed.Size || !info.ModTime().Equal(c.listed.Modified)) {
		return connectors.ErrChanged
	}
	return cmp.Or(err, failed)
}

// check follows a reading of local.
func (c *content) check() error {
	if c.copied {
		return nil
	}
	return c.explain(nil)
}

func (c *content) Close() {
	if _ = c.origin.Close(); c.copied {
		_ = c.local.Close()
		_ = os.Remove(c.local.Name())
	}
}
