package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
)

const bareVariable = "BENCH_BARE_HANDLER"

// A bareHandler is a process whose net/http server reads each body and drops it.
type bareHandler struct {
	url   string
	cmd   *exec.Cmd
	stdin io.Closer
}

// startBare runs this program again as the bare handler, so that, like Sluice, it shares
// no scheduler or heap with the load generator.
func startBare(ctx context.Context) (*bareHandler, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, self)
	cmd.Env, cmd.Stderr = append(os.Environ(), bareVariable+"=1"), os.Stderr
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("start the bare handler: %w", err)
	}
	bare := &bareHandler{cmd: cmd, stdin: stdin}
	address, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		return nil, fmt.Errorf("start the bare handler: %w", errors.Join(err, bare.stop()))
	}
	bare.url = "http://" + strings.TrimSpace(address) + "/hooks/bare"
	return bare, nil
}

func (b *bareHandler) stop() error { return errors.Join(b.stdin.Close(), b.cmd.Wait()) }

// serveBareIfAsked does not return in a process that startBare made. That process ends with its
// standard input, so it cannot outlive its parent.
func serveBareIfAsked() {
	if os.Getenv(bareVariable) == "" {
		return
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(listener.Addr())
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(0)
	}()
	log.Fatal(http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.WriteHeader(http.StatusAccepted)
	})))
}
