// Release writes an archive of Sluice for each platform, and their checksums. Run it in the
// repository's root:
//
//	go run ./release -version v1.0.0 dist
package main

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const allTargets = "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64"

var (
	versionForm = regexp.MustCompile(`^[0-9A-Za-z][0-9A-Za-z.+-]*$`)
	targetForm  = regexp.MustCompile(`^[a-z0-9]+/[a-z0-9]+$`)
)

func main() {
	var b builder
	flag.StringVar(&b.version, "version", "", "the version to stamp; by default what git describe says")
	flag.BoolVar(&b.trimPaths, "trimpath", true, "keep this machine's paths out of the binaries; false shares the cache of a plain build")
	targets := flag.String("targets", allTargets, "the platforms to build for")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: go run ./release [flags] DIR")
		flag.PrintDefaults()
	}
	if flag.Parse(); flag.NArg() != 1 {
		flag.Usage()
		os.Exit(2)
	}
	if err := release(b, strings.Split(*targets, ","), flag.Arg(0)); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func release(b builder, targets []string, dir string) (err error) {
	if _, err := os.Stat("cmd/sluice"); err != nil {
		return errors.New("run this in the repository's root")
	}
	if b.version == "" {
		described, err := output(nil, "git", "describe", "--tags", "--always", "--dirty")
		if err != nil {
			return fmt.Errorf("%w; give -version", err)
		}
		b.version = strings.TrimSpace(string(described))
	}
	if !versionForm.MatchString(b.version) {
		return fmt.Errorf("the version %q cannot be part of a file's name; give one such as v1.0.0", b.version)
	}
	for _, target := range targets {
		if !targetForm.MatchString(target) {
			return fmt.Errorf("the target %q is not OS/ARCH, such as linux/amd64", target)
		}
	}
	if b.scratch, err = os.MkdirTemp("", "sluice-release-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.scratch)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	common, err := b.commonFiles(slices.Contains(targets, host))
	if err != nil {
		return err
	}
	var sums []byte
	for _, target := range targets {
		name, archive, err := b.archive(target, common)
		if err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
		if err := os.WriteFile(filepath.Join(dir, name), archive, 0o644); err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(archive), name)
		fmt.Println(filepath.Join(dir, name))
	}
	return os.WriteFile(filepath.Join(dir, "SHA256SUMS"), sums, 0o644)
}
