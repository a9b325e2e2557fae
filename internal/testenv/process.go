package testenv

import (
	"context"
	"errors"
	"fmt"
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

// process is a server that ends with its caller at the latest.
type process struct {
	cmd     *exec.Cmd
	exited  chan struct{}
	logPath string
}

// launch keeps the process's output in dir.
func launch(cmd *exec.Cmd, dir string) (*process, error) {
	p := &process{cmd: cmd, exited: make(chan struct{}), logPath: filepath.Join(dir, "log")}
	log, err := os.Create(p.logPath)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	dieWithParent(cmd)
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("start %s: %w", cmd.Path, err)
	}
	go func() {
		_ = cmd.Wait()
		close(p.exited)
	}()
	return p, nil
}

// start launches a process that lasts as long as a test.
func start(t testing.TB, cmd *exec.Cmd) *process {
	t.Helper()
	p, err := launch(cmd, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.stop)
	return p
}

func (p *process) stop() {
	_ = p.cmd.Process.Kill()
	<-p.exited
}

func (p *process) logTail() string {
	log, _ := os.ReadFile(p.logPath)
	return string(log[max(0, len(log)-4096):])
}

// await tries until the process is ready, and stops it if it never is.
func (p *process) await(ctx context.Context, try func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	for {
		err := try(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-time.After(25 * time.Millisecond):
			continue
		case <-p.exited:
			err = errors.New("it exited")
		case <-ctx.Done():
		}
		p.stop()
		return fmt.Errorf("start %s: %w\n%s", p.cmd.Path, err, p.logTail())
	}
}

func listening(address string) func(context.Context) error {
	return func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	}
}

func (p *process) awaitAddress(t testing.TB, address string) {
	t.Helper()
	if err := p.await(t.Context(), listening(address)); err != nil {
		t.Fatal(err)
	}
}

// findPorts picks below the range that the kernel gives to outgoing
// connections, one of which could take a port before a slow server binds it.
func findPorts(n int) (ports []string, _ error) {
	for _, offset := range rand.Perm(12000) {
		port := strconv.Itoa(20000 + offset)
		listener, err := net.Listen("tcp", net.JoinHostPort(loopback, port))
		if err != nil {
			continue
		}
		_ = listener.Close()
		if ports = append(ports, port); len(ports) == n {
			return ports, nil
		}
	}
	return nil, fmt.Errorf("found only %d free ports of %d", len(ports), n)
}

func freePorts(t testing.TB, n int) []string {
	t.Helper()
	ports, err := findPorts(n)
	if err != nil {
		t.Fatal(err)
	}
	return ports
}
