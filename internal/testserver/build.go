package testserver

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// Build compiles the sluice command into dir and returns its path. The working directory must be
// inside the module.
func Build(dir string) (string, error) {
	binary, err := filepath.Abs(filepath.Join(dir, "sluice"))
	if err != nil {
		return "", err
	}
	cmd := exec.Command("go", "build", "-o", binary, "sluice/cmd/sluice")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if Race {
		cmd = exec.Command("go", "build", "-race", "-o", binary, "sluice/cmd/sluice")
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build sluice: %w\n%s", err, output)
	}
	return binary, nil
}
