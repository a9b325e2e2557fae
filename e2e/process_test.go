package e2e

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// command prepares the binary in an empty folder, with none of the user's own settings.
func command(t *testing.T, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, binary, args...)
	cmd.Dir = t.TempDir()
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "SLUICE_") })
	return cmd
}

// client prepares a command that talks to this server.
func (s server) client(args ...string) *exec.Cmd {
	cmd := command(s.t, args...)
	cmd.Env = append(cmd.Env, "SLUICE_URL="+s.URL, "SLUICE_TOKEN="+s.Token)
	return cmd
}

// finish runs a command, which must end with that exit status.
func finish(t *testing.T, cmd *exec.Cmd, status int) (stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	cmd.Stdout, cmd.Stderr = &out, &errs
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != status {
		t.Fatalf("%v: %v, want status %d\n%s%s", cmd.Args[1:], err, status, &out, &errs)
	}
	return out.String(), errs.String()
}

// run returns the output of a client command that succeeds.
func (s server) run(args ...string) string {
	s.t.Helper()
	stdout, _ := finish(s.t, s.client(args...), 0)
	return stdout
}

// background starts a command. It returns the lines that it prints, and a function that
// interrupts it and requires exit status 0.
func background(t *testing.T, cmd *exec.Cmd) (<-chan string, func()) {
	t.Helper()
	output, err := cmd.StdoutPipe()
	check(t, err)
	cmd.Stderr = cmd.Stdout
	check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the test's context has ended it
	lines := make(chan string, 100)
	go func() {
		defer close(lines)
		for scanner := bufio.NewScanner(output); scanner.Scan(); {
			lines <- scanner.Text()
		}
	}()
	return lines, func() {
		t.Helper()
		check(t, cmd.Process.Signal(os.Interrupt))
		check(t, cmd.Wait())
	}
}
