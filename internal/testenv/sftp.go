package testenv

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// SFTP says how to log in to a server.
type SFTP struct {
	Address, User, PrivateKey string
	// HostKeys has the public keys by type: ed25519, ecdsa and rsa.
	HostKeys map[string]string
	// Home is an empty folder, where relative paths start.
	Home string
}

// OpenSSH starts an sshd that serves only SFTP, as the test's user or, in place of root, as one of its own.
// Without privileges it cannot check a password.
func OpenSSH(t testing.TB) SFTP {
	t.Helper()
	sshd, keygen := Program(t, "sshd"), Program(t, "ssh-keygen")
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatalf("prepare sshd: %v", err)
		}
	}
	dir, err := os.MkdirTemp("", "sshd-") // only its owner can reach t.TempDir
	check(err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	read := func(name string) []byte {
		data, err := os.ReadFile(name)
		check(err)
		return data
	}
	s := SFTP{Address: net.JoinHostPort(loopback, freePorts(t, 1)[0]), HostKeys: map[string]string{}, Home: filepath.Join(dir, "home")}
	settings := fmt.Sprintf(sshdSettings, s.Address, dir, s.Home)
	for name, kind := range map[string]string{"ed25519": "ed25519", "ecdsa": "ecdsa", "rsa": "rsa", "user": "ed25519"} {
		file := filepath.Join(dir, name)
		if check(exec.Command(keygen, "-q", "-t", kind, "-N", "", "-C", "test", "-f", file).Run()); name == "user" {
			s.PrivateKey = string(read(file))
		} else {
			s.HostKeys[name], settings = strings.TrimSpace(string(read(file+".pub"))), settings+"HostKey "+file+"\n"
		}
	}
	check(errors.Join(os.Mkdir(s.Home, 0o755), os.WriteFile(filepath.Join(dir, "config"), []byte(settings), 0o600)))

	cmd := exec.Command(sshd, "-D", "-e", "-f", filepath.Join(dir, "config"))
	if os.Getuid() == 0 {
		s.User = "sluice-test"
		cmd, err = asOwnUser(t, cmd, dir, s.User)
		check(err)
	} else {
		account, err := user.Current()
		check(err)
		s.User = account.Username
	}
	server := start(t, cmd)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("sshd:\n%s", server.logTail())
		}
	})
	server.awaitAddress(t, s.Address)
	return s
}

const sshdSettings = `ListenAddress %s
AuthorizedKeysFile %s/user.pub
Subsystem sftp internal-sftp -d %[3]s
ForceCommand internal-sftp -d %[3]s
PidFile none
StrictModes no
UsePAM no
PasswordAuthentication no
KbdInteractiveAuthentication no
DisableForwarding yes
`

// asOwnUser has a command run without root's privileges, as the owner of dir. That user exists only
// for it, in files that nss_wrapper reads in place of the system's.
func asOwnUser(t testing.TB, cmd *exec.Cmd, dir, name string) (*exec.Cmd, error) {
	const id = 64123
	program, err := os.ReadFile(cmd.Path) // it may be installed in root's home
	own, passwd, group := filepath.Join(dir, "program"), filepath.Join(dir, "passwd"), filepath.Join(dir, "group")
	err = errors.Join(err, os.WriteFile(own, program, 0o755),
		os.WriteFile(passwd, fmt.Appendf(nil, "%s:*:%d:%[2]d::%s:/bin/sh\n", name, id, dir), 0o600),
		os.WriteFile(group, fmt.Appendf(nil, "%s:*:%d:\n", name, id), 0o600),
		filepath.WalkDir(dir, func(file string, _ os.DirEntry, err error) error { return errors.Join(err, os.Chown(file, id, id)) }))
	return exec.Command(Program(t, "setpriv"), append([]string{
		"--reuid", strconv.Itoa(id), "--regid", strconv.Itoa(id), "--clear-groups", "--pdeathsig", "KILL",
		"env", "-i", "LD_PRELOAD=libnss_wrapper.so", "NSS_WRAPPER_PASSWD=" + passwd, "NSS_WRAPPER_GROUP=" + group, own,
	}, cmd.Args[1:]...)...), err
}
