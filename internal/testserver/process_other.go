//go:build !linux

package testserver

import (
	"errors"
	"os/exec"
)

// dieWithParent needs Linux. Elsewhere, only Stop and Kill end the process.
func dieWithParent(*exec.Cmd) {}

func memory(int, string) (int64, error) { return 0, errors.ErrUnsupported }

func openFiles(int) (int64, error) { return 0, errors.ErrUnsupported }
