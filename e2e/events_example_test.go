package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"sluice/internal/wire"
)

func TestSubscriberExample(t *testing.T) {
	t.Parallel()
	program := filepath.Join(t.TempDir(), "subscriber")
	build := exec.CommandContext(t.Context(), "go", "build", "-o", program, "sluice/examples/subscriber")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	finish(t, build, 0)
	s, _ := serveWithNATS(t, "datasets: {d: {}}", "--keep-changes", "2s", "--grace", "1s")
	s.uploadEach("d", 1, 1)
	credential := decode[wire.NATS](t, string(s.get("/v1/nats").Body))
	cmd := exec.CommandContext(t.Context(), program, "d")
	cmd.Env = []string{"SLUICE_URL=" + s.URL, "SLUICE_TOKEN=" + s.Token, "NATS_URL=" + credential.URL, "NATS_TOKEN=" + credential.Token}
	lines, stop := background(t, cmd)
	want := func(next ...string) {
		t.Helper()
		for _, line := range next {
			equal(t, "line", receive(t, lines), line)
		}
	}
	want(`{"id":1}`)
	s.uploadEach("d", 2, 2)
	s.change("d", "suspend", 1)
	want(`{"version":2,"op":"add","row":{"id":2}}`, `{"version":3,"op":"remove","row":{"id":1}}`)
	check(t, cmd.Process.Signal(syscall.SIGSTOP))
	s.uploadEach("d", 3, 3)
	s.awaitTrim("d")
	check(t, cmd.Process.Signal(syscall.SIGCONT))
	want("# too far behind; starting again", `{"id":2}`, `{"id":3}`)
	stop()
}
