package tree

import (
	"errors"
	"fmt"
	"strings"

	"sluice/config"
	"sluice/internal/wire"
)

const wildcards = "*?["

var literal = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`)

// Pullable offers a file, with a path that names no other.
func Pullable(name string) wire.Pullable {
	path := name
	if strings.ContainsAny(name, wildcards) {
		path = literal.Replace(name)
	}
	return wire.Pullable{Name: name, Source: map[string]string{"path": path}}
}

// Prefix returns what every name that matches a pattern starts with.
func Prefix(pattern string) string {
	var prefix []byte
	for i := 0; i < len(pattern) && strings.IndexByte(wildcards, pattern[i]) < 0; i++ {
		if pattern[i] == '\\' && i+1 < len(pattern) {
			i++
		}
		prefix = append(prefix, pattern[i])
	}
	return string(prefix)
}

// ErrNoPath refuses a source of files that names none.
var ErrNoPath = errors.New(`"path" is missing: the file or files to read`)

// CheckInside refuses a path that, by its spelling, leaves a connection's folder.
func CheckInside(path string) error {
	if path == "" {
		return ErrNoPath
	}
	if config.CheckInside(path) != nil {
		return fmt.Errorf(`%.60q may leave the connection's folder; write it relative to that, without ".."`, path)
	}
	return nil
}
