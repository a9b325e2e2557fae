package testenv

import (
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"
)

const loopback = "127.0.0.1"

// process is a server that lasts as long as a test.
type process struct {
	exited  chan struct{}
	logPath string
}

func start(t testing.TB, cmd *exec.Cmd) *process {
	t.Helper()
	p := &process{exited: make(chan struct{}), logPath: filepath.Join(t.TempDir(), "log")}
	log, err := os.Create(p.logPath)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	dieWithParent(cmd)
	if err := cmd.Start(); err != nil {
		t.Fatalf("start %s: %v", cmd.Path, err)
	}
	go func() {
		_ = cmd.Wait()
		close(p.exited)
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		<-p.exited
	})
	return p
}

func (p *process) logTail() string {
	log, _ := os.ReadFile(p.logPath)
	return string(log[max(0, len(log)-4096):])
}

func (p *process) awaitPort(t testing.TB, port string) {
	t.Helper()
	for deadline := time.After(time.Minute); ; {
		if conn, err := net.Dial("tcp", net.JoinHostPort(loopback, port)); err == nil {
			_ = conn.Close()
			return
		}
		select {
		case <-time.After(25 * time.Millisecond):
		case <-p.exited:
			t.Fatalf("the server exited:\n%s", p.logTail())
		case <-deadline:
			t.Fatalf("the server does not listen:\n%s", p.logTail())
		}
	}
}

// freePorts picks below the range that the kernel gives to outgoing
// connections, one of which could take a port before a slow server binds it.
func freePorts(t testing.TB, n int) []string {
	t.Helper()
	var ports []string
	for _, offset := range rand.Perm(12000) {
		port := strconv.Itoa(20000 + offset)
		listener, err := net.Listen("tcp", net.JoinHostPort(loopback, port))
		if err != nil {
			continue
		}
		_ = listener.Close()
		if ports = append(ports, port); len(ports) == n {
			return ports
		}
	}
	t.Fatalf("found only %d free ports of %d", len(ports), n)
	return nil
}
