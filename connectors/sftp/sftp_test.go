package sftp_test

import (
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"sluice/connectors/connectortest"
	"sluice/connectors/sftp"
	"sluice/internal/testenv"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("the error is %v, want one with %q", err, part)
		}
	}
}

func byKey(server testenv.SFTP, place string) string {
	return fmt.Sprintf("{type: sftp, url: 'sftp://%s@%s', private_key: %q, host_key: %q}", server.User, place, server.PrivateKey, server.HostKeys["ed25519"])
}

func TestContract(t *testing.T) {
	server, folders := testenv.OpenSSH(t), 0
	connectortest.Files(t, connectortest.FileFixture{NewFolder: func(s *connectortest.Server) connectortest.Folder {
		folders++
		dir, meter := filepath.Join(server.Home, fmt.Sprint(folders)), connectortest.NewMeter(s.T, server.Address)
		folder := connectortest.OnDisk(s.T, dir)
		folder.Connection, folder.Sent = byKey(server, meter.Address+dir), meter.Sent
		folder.Failing = []string{byKey(server, server.Address+"/nonesuch")}
		for _, address := range []string{server.Address, "127.0.0.1:1"} {
			folder.Failing = append(folder.Failing,
				fmt.Sprintf("{type: sftp, url: 'sftp://%s:%s@%s', host_key: %q}", server.User, connectortest.Secret, address, server.HostKeys["rsa"]))
		}
		return folder
	}})
}

func TestHostKeysAndLockedKey(t *testing.T) {
	server := testenv.OpenSSH(t)
	locked := pem.EncodeToMemory(must(ssh.MarshalPrivateKeyWithPassphrase(must(ssh.ParseRawPrivateKey([]byte(server.PrivateKey))), "", []byte("sesame"))))
	dial := func(private, passphrase string, keys ...string) error {
		c := sftp.Connection{URL: "sftp://" + server.Address, Username: server.User, PrivateKey: private, Passphrase: passphrase, HostKey: keys, Timeout: time.Minute}
		session, err := c.Dial(t.Context())
		if err == nil {
			session.Close()
		}
		return err
	}
	stranger := newSigner().PublicKey()
	var fingerprints []string
	for _, line := range server.HostKeys {
		key, _, _, _, _ := ssh.ParseAuthorizedKey([]byte(line))
		fingerprint := ssh.FingerprintSHA256(key)
		fingerprints = append(fingerprints, fingerprint)
		for _, keys := range [][]string{
			{line}, {fingerprint}, {"256 " + fingerprint + " a comment (KIND)"}, {knownhosts.HashHostname(server.Address) + " " + line},
			{"# a comment\n" + knownhosts.Line([]string{server.Address}, key) + "\n"}, {string(ssh.MarshalAuthorizedKey(stranger)), line},
		} {
			if err := dial(server.PrivateKey, "", keys...); err != nil {
				t.Errorf("%q gives %v", keys, err)
			}
		}
	}
	wantError(t, dial(server.PrivateKey, "", ssh.FingerprintSHA256(stranger)), fingerprints...)
	if err := dial(string(locked), "sesame", fingerprints...); err != nil {
		t.Error(err)
	}
	wantError(t, dial(string(locked), "", fingerprints...), "passphrase")
	wantError(t, dial(string(locked), "barley", fingerprints...), "private_key", "incorrect")
}

func TestFolders(t *testing.T) {
	server, s := testenv.OpenSSH(t), connectortest.Start(t)
	home := connectortest.OnDisk(t, server.Home)
	home.Put("in/a/1.csv", []byte("id\n1\n"), time.Unix(1e9, 0))
	home.Put("in/b/2.csv", []byte("id\n2\n"), time.Unix(1e9, 0))
	define := func(folder, path string) {
		s.Define("connections: {c: %s}\ndatasets: {d: {source: {connection: c, path: '%s'}}}", byKey(server, server.Address+folder), path)
	}
	for _, way := range [][2]string{{"", "in/*/*.csv"}, {"", server.Home + "/in/*/*.csv"}, {"/~/in", "*/*.csv"}, {server.Home + "/", "in/*/*.csv"}} {
		define(way[0], way[1])
		if batches, err := s.Refresh(t.Context(), "d", true); len(batches) != 2 || s.Describe("d").Rows != 2 {
			t.Errorf("%q gives %v and %v", way, batches, err)
		}
	}
	s.Must(os.Chmod(filepath.Join(server.Home, "in/b"), 0))
	t.Cleanup(func() { _ = os.Chmod(filepath.Join(server.Home, "in/b"), 0o755) })
	for path, want := range map[string]string{"in/*/*.csv": "in/b: permission denied", "out/*.csv": "out: there is no such folder"} {
		if define("", path); !strings.Contains(s.PullFails("d"), want) {
			t.Errorf("%s gives %q", path, s.Describe("d").Error)
		}
	}
}

func TestSettingsAreChecked(t *testing.T) {
	s, key := connectortest.Start(t), ", host_key: "+ssh.FingerprintSHA256(newSigner().PublicKey())
	for settings, want := range map[string]string{
		"url: 'sftp://u:p@127.0.0.1'":                                   "host_key",
		"url: 'sftp://u:p@127.0.0.1', host_key: 'SHA256:short'":         "fingerprint",
		"url: 'sftp://u:p@127.0.0.1', host_key: '@revoked * ssh-rsa A'": "@revoked",
		"url: 'sftp://u:" + connectortest.Secret + "#@127.0.0.1'" + key: "percent-encoded",
		"url: 'sftp://u:p@127.0.0.1', host: 127.0.0.1" + key:            "not both",
		"host: 127.0.0.1, password: p" + key:                            "username",
		"host: 127.0.0.1, username: u" + key:                            "private_key",
		"host: 127.0.0.1, username: u, private_key: id_rsa" + key:       "key's text",
	} {
		_, err := s.Apply(t.Context(), fmt.Appendf(nil, "connections: {c: {type: sftp, %s}}", settings), true)
		if wantError(t, err, want); strings.Contains(fmt.Sprint(err), connectortest.Secret) {
			t.Errorf("the password is shown: %v", err)
		}
	}
}
