package main

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

const host = runtime.GOOS + "/" + runtime.GOARCH

type builder struct {
	version   string
	trimPaths bool
	scratch   string
}

func output(env []string, name string, args ...string) ([]byte, error) {
	cmd := exec.Command(name, args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), env...), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", filepath.Base(name), args[0], err)
	}
	return out, nil
}

// compile returns the path of a target's binary. Go does not link it again if it is up to date.
func (b builder) compile(target string) (string, error) {
	system, arch, _ := strings.Cut(target, "/")
	binary := filepath.Join(b.scratch, system, arch, "sluice")
	if system == "windows" {
		binary += ".exe"
	}
	_, err := output([]string{"CGO_ENABLED=0", "GOOS=" + system, "GOARCH=" + arch},
		"go", "build", fmt.Sprint("-trimpath=", b.trimPaths), "-ldflags=-s -w -X main.version="+b.version, "-o", binary, "./cmd/sluice")
	return binary, err
}

// commonFiles returns what every archive has beside its binary.
func (b builder) commonFiles(hostIsTarget bool) ([]file, error) {
	b.trimPaths = b.trimPaths && hostIsTarget // a binary that is only run here may come from the usual cache
	binary, err := b.compile(host)
	if err != nil {
		return nil, err
	}
	var files []file
	for _, printed := range [][]string{
		{"definitions.schema.json", "schema"},
		{"completions/sluice.bash", "completion", "bash"},
		{"completions/_sluice", "completion", "zsh"},
		{"completions/sluice.fish", "completion", "fish"},
		{"completions/sluice.ps1", "completion", "powershell"},
	} {
		content, err := output(nil, binary, printed[1:]...)
		if err != nil {
			return nil, err
		}
		files = append(files, file{printed[0], 0o644, content})
	}
	for _, root := range []string{"README.md", "CHANGELOG.md", "docs", "examples"} {
		if err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.Name() == "sluice-data": // a server that was tried here left its token in it
				return fs.SkipDir
			case entry.IsDir(), strings.HasPrefix(entry.Name(), "."), strings.HasPrefix(entry.Name(), "embed"):
				return nil
			}
			content, err := os.ReadFile(path)
			files = append(files, file{filepath.ToSlash(path), 0o644, content})
			return err
		}); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// archive returns the name and the bytes of a target's archive, which holds one folder.
func (b builder) archive(target string, common []file) (string, []byte, error) {
	binary, err := b.compile(target)
	if err != nil {
		return "", nil, err
	}
	program, err := os.ReadFile(binary)
	if err != nil {
		return "", nil, err
	}
	folder := "sluice_" + b.version + "_" + strings.ReplaceAll(target, "/", "_")
	ending, pack := ".tar.gz", packTar
	if strings.HasPrefix(target, "windows/") {
		ending, pack = ".zip", packZip
	}
	packed, err := pack(folder, append([]file{{filepath.Base(binary), 0o755, program}}, common...))
	return folder + ending, packed, err
}
