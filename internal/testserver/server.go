// Package testserver runs the real sluice binary on loopback, for benchmarks and end-to-end tests.
package testserver

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"sluice/internal/client"
)

// patience is how long a server may take to start or to stop.
const patience = time.Minute

// Options say how to run a server.
type Options struct {
	Dir   string   // its --data folder
	Args  []string // further flags of serve
	Env   []string // further variables, as NAME=value
	Token string   // by default a random one
}

// Server is a sluice serve process and a client of it. An error that the server answered wraps a
// *wire.Problem. API calls may be made at any time from any goroutine; Stop, Kill, Restart and
// the measures of the process belong to one.
type Server struct {
	*client.Client
	URL   string
	Token string

	binary  string
	options Options
	http    *http.Client
	output  output
	process *process
}

type process struct {
	*os.Process
	exited chan struct{}
	err    error // set before exited closes
}

// Start runs binary on a free port, and returns once it is ready.
func Start(binary string, options Options) (*Server, error) {
	if options.Dir == "" {
		return nil, errors.New("start sluice: no data folder given")
	}
	address, err := FreeAddress()
	if err != nil {
		return nil, err
	}
	s := &Server{
		URL: "http://" + address, Token: cmp.Or(options.Token, rand.Text()), binary: binary, options: options,
		http: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}},
	}
	if s.Client, err = client.New(s.URL, s.Token); err != nil {
		return nil, err
	}
	if err := s.start(); err != nil {
		return nil, err
	}
	return s, nil
}

// given has the addresses of this process's servers, which do not listen while they are down.
var given sync.Map

// FreeAddress returns a loopback address that nothing listens on.
// It picks below the ports that the kernel gives to outgoing connections, one of which
// could otherwise take the port while the server is down.
func FreeAddress() (address string, err error) {
	for range 100 {
		address = fmt.Sprintf("127.0.0.1:%d", 10000+mathrand.IntN(10000))
		if _, taken := given.LoadOrStore(address, true); taken {
			continue
		}
		var listener net.Listener
		if listener, err = net.Listen("tcp", address); err == nil {
			return address, listener.Close()
		}
	}
	return "", fmt.Errorf("find a free port: %w", err)
}

func (s *Server) start() error {
	args := []string{"serve", "--data", s.options.Dir, "--listen", strings.TrimPrefix(s.URL, "http://")}
	inherited := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "SLUICE_") })
	cmd := exec.Command(s.binary, append(args, s.options.Args...)...)
	cmd.Env = slices.Concat(inherited, s.options.Env, []string{"SLUICE_TOKEN=" + s.Token})
	cmd.Stdout, cmd.Stderr = &s.output, &s.output
	dieWithParent(cmd)
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("start sluice: %w", err)
	}
	p := &process{Process: cmd.Process, exited: make(chan struct{})}
	go func() {
		p.err = cmd.Wait()
		close(p.exited)
	}()
	s.process = p

	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	for {
		select {
		case <-p.exited:
			return fmt.Errorf("sluice ended before it was ready (%s):\n%s", cmd.ProcessState, s.Output())
		case <-ctx.Done():
			s.Kill()
			return fmt.Errorf("sluice was not ready after %s:\n%s", patience, s.Output())
		case <-time.After(3 * time.Millisecond):
		}
		if answer, err := s.Do(ctx, http.MethodGet, "/readyz", nil, nil); err == nil && answer.Status == http.StatusOK {
			return nil
		}
	}
}

// Stop sends SIGTERM, and fails unless the process ends with status 0.
func (s *Server) Stop() error {
	// Signal fails only if the process has ended, and then its status tells how.
	_ = s.process.Signal(syscall.SIGTERM)
	select {
	case <-s.process.exited:
	case <-time.After(patience):
		s.Kill()
		return fmt.Errorf("sluice did not stop within %s:\n%s", patience, s.Output())
	}
	if s.process.err != nil {
		return fmt.Errorf("stop sluice: %w\n%s", s.process.err, s.Output())
	}
	return nil
}

// Kill sends SIGKILL and waits for the end. It does nothing to a server that has ended.
func (s *Server) Kill() {
	_ = s.process.Kill()
	<-s.process.exited
}

// Signal sends the running process a signal.
func (s *Server) Signal(signal os.Signal) error { return s.process.Signal(signal) }

// Restart starts the server again on the same port and folder. One that still runs is stopped first.
func (s *Server) Restart() error {
	select {
	case <-s.process.exited:
	default:
		if err := s.Stop(); err != nil {
			return err
		}
	}
	s.http.CloseIdleConnections()
	return s.start()
}

// PeakMemory is the most bytes that the running process has had resident. Off Linux, the error is
// errors.ErrUnsupported.
func (s *Server) PeakMemory() (int64, error) { return memory(s.process.Pid, "VmHWM") }

// Memory is the bytes that the running process has resident. It too needs Linux.
func (s *Server) Memory() (int64, error) { return memory(s.process.Pid, "VmRSS") }

// OpenFiles counts the running process's descriptors. It too needs Linux.
func (s *Server) OpenFiles() (int64, error) { return openFiles(s.process.Pid) }

// Output is all that the server has printed, across restarts.
func (s *Server) Output() string { return s.output.String() }
