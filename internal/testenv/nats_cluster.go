package testenv

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// NATSCluster is three nats-server processes, which sync every message.
type NATSCluster struct {
	URL   string // of all three
	Nodes []*NATSNode
}

// NATSNode is one of them. Its methods belong to one goroutine.
type NATSNode struct {
	Name           string
	t              testing.TB
	binary, config string
	cmd            *exec.Cmd
	process        *process
}

// StartNATSCluster returns once all three listen, which may be before they have a leader.
func StartNATSCluster(t testing.TB) NATSCluster {
	t.Helper()
	build := exec.Command("go", "tool", "-n", "nats-server")
	build.Stderr = os.Stderr
	binary, err := build.Output()
	if err != nil {
		t.Fatalf("build nats-server: %v", err)
	}
	var cluster NATSCluster
	var urls, routes []string
	ports := freePorts(t, 6)
	for i := range 3 {
		urls, routes = append(urls, "nats://"+net.JoinHostPort(loopback, ports[i])), append(routes, `"nats://`+net.JoinHostPort(loopback, ports[3+i])+`"`)
	}
	for i := range 3 {
		dir := t.TempDir()
		node := &NATSNode{Name: fmt.Sprint("nats", i), t: t, binary: strings.TrimSpace(string(binary)), config: filepath.Join(dir, "nats.conf")}
		config := fmt.Appendf(nil, "server_name: %s\nlisten: %s:%s\njetstream {store_dir: %q, sync_interval: always}\ncluster {name: test, listen: %[2]s:%[5]s, routes: [%s]}\n",
			node.Name, loopback, ports[i], dir, ports[3+i], strings.Join(routes, ","))
		if err := os.WriteFile(node.config, config, 0o600); err != nil {
			t.Fatal(err)
		}
		node.Start()
		cluster.Nodes = append(cluster.Nodes, node)
	}
	for i, node := range cluster.Nodes {
		node.process.awaitAddress(t, net.JoinHostPort(loopback, ports[i]))
	}
	cluster.URL = strings.Join(urls, ",")
	return cluster
}

// Start starts a node that is not running.
func (n *NATSNode) Start() {
	n.cmd = exec.Command(n.binary, "--config", n.config)
	n.process = start(n.t, n.cmd)
}

// Signal sends the node a signal.
func (n *NATSNode) Signal(signal os.Signal) error { return n.cmd.Process.Signal(signal) }

// Kill ends the node, and waits for that.
func (n *NATSNode) Kill() {
	_ = n.cmd.Process.Kill()
	<-n.process.exited
}
