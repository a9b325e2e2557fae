// Package files pulls a dataset's source from a local folder.
package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"sluice/config"
	"sluice/ingest"
	"sluice/internal/dataset"
	"sluice/internal/table"
)

// ErrNoFolder says that the server may read no local files.
var ErrNoFolder = errors.New("the server reads no local files; start it with --files DIR")

// Source reads each of a dataset's files once, and again when its content changes.
type Source struct {
	// Folder is the only one that may be read. Links that lead out of it are refused.
	Folder string
	// Private is a folder that may not be read even if it lies within Folder.
	Private string
	Dataset *ingest.Dataset

	mu sync.Mutex
	// checked spares reading a file whose size and time are as they were.
	checked map[string]checked
}

type checked struct {
	stamp
	fingerprint string
}

type stamp struct{ size, modified int64 }

// Pull lands the files that are new or changed, in the order of their names, and returns their
// batches. It stops at the first that fails, so that none is skipped.
func (s *Source) Pull(ctx context.Context, connection config.Connection, source config.Source) ([]*table.Batch, error) {
	if s.Folder == "" {
		return nil, ErrNoFolder
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	root, err := os.OpenRoot(s.Folder)
	if err != nil {
		return nil, fmt.Errorf("open the folder of --files: %w", err)
	}
	defer func() { _ = root.Close() }()
	names := []string{path.Join(connection.Path, source.Path.Value)}
	if source.IsPattern() {
		if names, err = fs.Glob(root.FS(), path.Join(literal.Replace(connection.Path), source.Glob())); err != nil {
			return nil, err
		}
	}
	var batches []*table.Batch
	for _, name := range names {
		if source.IsPattern() && passedOver(root, name) {
			continue
		}
		b, err := s.pull(ctx, root, name, !source.IsPattern())
		if err != nil {
			return batches, fmt.Errorf("%s: %w", name, err)
		}
		if b != nil {
			batches = append(batches, b)
		}
	}
	return batches, nil
}

var literal = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`)

// passedOver reports whether a match is a folder, empty, hidden, or named as still being written.
func passedOver(root *os.Root, name string) bool {
	info, err := root.Stat(name)
	ending := path.Ext(name)
	return err == nil && (info.IsDir() || info.Size() == 0) || strings.HasPrefix(path.Base(name), ".") || ending == ".part" || ending == ".tmp"
}

func (s *Source) pull(ctx context.Context, root *os.Root, name string, sole bool) (*table.Batch, error) {
	before, err := s.stamp(root, name)
	read := s.Dataset.Head().Read[name]
	if err != nil || s.checked[name] == (checked{before, read}) {
		return nil, err
	}
	file, err := root.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	hash := xxh3.New()
	if _, err := io.Copy(hash, file); err != nil {
		return nil, err
	}
	fingerprint := fmt.Sprintf("%x", hash.Sum128().Bytes())
	// A file can be written again within the clock's tick, so only an older one is taken on trust.
	if time.Since(time.Unix(0, before.modified)) > 2*time.Second {
		if s.checked == nil {
			s.checked = map[string]checked{}
		}
		s.checked[name] = checked{before, fingerprint}
	}
	if fingerprint == read {
		return nil, nil
	}
	defer s.Dataset.HoldFrom(table.NoVersion)()
	staged, err := s.Dataset.Stage(ctx, ingest.File{Name: name, Content: file})
	if err != nil {
		return nil, err
	}
	if after, err := s.stamp(root, name); err != nil || after != before {
		s.Dataset.Discard(ctx, staged.Files)
		return nil, errors.New("the file changed while it was read; refresh again once it is whole")
	}
	staged.Source, staged.Fingerprint, staged.Sole = dataset.FromFile, fingerprint, sole
	return s.Dataset.Deliver(ctx, staged)
}

func (s *Source) stamp(root *os.Root, name string) (stamp, error) {
	info, err := root.Stat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return stamp{}, errors.New("there is no such file in the folder of --files")
	case err != nil:
		return stamp{}, err
	case !info.Mode().IsRegular():
		return stamp{}, errors.New("it is not a regular file")
	case within(filepath.Join(s.Folder, name), s.Private):
		return stamp{}, errors.New("it is in the server's own data folder")
	}
	return stamp{info.Size(), info.ModTime().UnixNano()}, nil
}

// within reports whether a file lies in a folder, once links are followed.
func within(file, folder string) bool {
	resolve := func(name string) string {
		name, _ = filepath.Abs(name)
		name, _ = filepath.EvalSymlinks(name)
		return name
	}
	relative, err := filepath.Rel(resolve(folder), resolve(file))
	return err == nil && filepath.IsLocal(relative)
}
