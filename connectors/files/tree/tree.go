// Package tree finds a source's files among folders, wherever those are.
package tree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"sluice/config"
	"sluice/connectors"
	"sluice/internal/wire"
)

// Folders is a tree whose top is ".".
type Folders interface {
	// ReadDir does not follow the links among a folder's entries, and Stat follows a link.
	ReadDir(ctx context.Context, name string) ([]fs.DirEntry, error)
	Stat(ctx context.Context, name string) (fs.FileInfo, error)
}

// Files is connectors.FileReader's. A folder that cannot be read is an error, and so is a missing one
// that comes before any wildcard: no files at all would empty some datasets.
func Files(ctx context.Context, folders Folders, source config.Source) ([]connectors.File, error) {
	if source.IsPattern() {
		pattern := source.Glob()
		folder, _ := path.Split(Prefix(pattern))
		return match(ctx, folders, path.Clean(folder), strings.Split(pattern, "/")[strings.Count(folder, "/"):])
	}
	name := path.Clean(source.Path.Value)
	info, err := folders.Stat(ctx, name)
	if err == nil && !info.Mode().IsRegular() {
		err = errors.New("it is not a regular file")
	}
	if err != nil {
		return nil, explain(name, "file", err)
	}
	return []connectors.File{fileOf(name, info)}, nil
}

func fileOf(name string, info fs.FileInfo) connectors.File {
	return connectors.File{Name: name, Size: info.Size(), Modified: info.ModTime()}
}

func explain(name, kind string, err error) error {
	if name == "." {
		name = "the connection's folder"
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: there is no such %s", name, kind)
	}
	return fmt.Errorf("%s: %w", name, err)
}

func match(ctx context.Context, folders Folders, folder string, pattern []string) (found []connectors.File, _ error) {
	entries, err := folders.ReadDir(ctx, folder)
	if err != nil {
		return nil, explain(folder, "folder", err)
	}
	for _, entry := range entries {
		if matched, _ := path.Match(pattern[0], entry.Name()); !matched || hidden(entry) && !strings.HasPrefix(pattern[0], ".") {
			continue
		}
		name := path.Join(folder, entry.Name())
		info, err := entry.Info()
		if err == nil && info.Mode()&fs.ModeSymlink != 0 {
			info, err = folders.Stat(ctx, name)
		}
		switch last := len(pattern) == 1; {
		case errors.Is(err, fs.ErrNotExist): // it has just gone, or is a link to nothing
		case err != nil:
			return nil, explain(name, "file", err)
		case last && info.Mode().IsRegular():
			found = append(found, fileOf(name, info))
		case !last && info.IsDir():
			below, err := match(ctx, folders, name, pattern[1:])
			if err != nil {
				return nil, err
			}
			found = append(found, below...)
		}
	}
	return found, nil
}

func hidden(entry fs.DirEntry) bool { return strings.HasPrefix(entry.Name(), ".") }

// List is connectors.Client's. It goes a level at a time, and passes over lower folders that are forbidden.
func List(ctx context.Context, folders Folders) (found []wire.Pullable, _ error) {
	for queue, visited := []string{"."}, 0; len(queue) > 0 && visited < connectors.MostListed; queue, visited = queue[1:], visited+1 {
		entries, err := folders.ReadDir(ctx, queue[0])
		if err != nil && (visited == 0 || !errors.Is(err, fs.ErrPermission)) {
			return nil, explain(queue[0], "folder", err)
		}
		slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
		for _, entry := range slices.DeleteFunc(entries, hidden) {
			if name := path.Join(queue[0], entry.Name()); entry.IsDir() {
				queue = append(queue, name)
			} else if entry.Type().IsRegular() {
				if found = append(found, Pullable(name)); len(found) == connectors.MostListed {
					return found, nil
				}
			}
		}
	}
	return found, nil
}
