//go:build !linux

package testenv

import "os/exec"

// dieWithParent needs Linux. Elsewhere, only the test's cleanup stops cmd.
func dieWithParent(*exec.Cmd) {}
