//go:build !linux

package testserver

import (
	"errors"
	"os/exec"
)

// dieWithParent needs Linux. Elsewhere, only Stop and Kill end the process.
func dieWithParent(*exec.Cmd) {}

func peakMemory(int) (int64, error) { return 0, errors.ErrUnsupported }
