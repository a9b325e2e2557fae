package sftp_test

import (
	"bytes"
	"context"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	library "github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"

	"sluice/config"
	"sluice/connectors"
	"sluice/connectors/connectortest"
	"sluice/connectors/sftp"
)

func newSigner() ssh.Signer {
	_, key, _ := ed25519.GenerateKey(nil)
	return must(ssh.NewSignerFromKey(key))
}

const password = "p@ss/word"

// mock serves a folder in this process. It takes the password from the user "plain", and asks any other for it.
type mock struct {
	address, dir string
	key          ssh.PublicKey
	logins       atomic.Int32
	// hook is called with what the server is about to send, or with nil for each request to read.
	hook atomic.Pointer[func(sent []byte)]
}

func startMock(t *testing.T) *mock {
	listener, signer := must(net.Listen("tcp", "127.0.0.1:0")), newSigner()
	t.Cleanup(func() { _ = listener.Close() })
	m := &mock{address: listener.Addr().String(), dir: t.TempDir(), key: signer.PublicKey()}
	m.hook.Store(new(func([]byte) {}))
	verdict := func(ok bool) (*ssh.Permissions, error) {
		if !ok {
			return nil, errors.New("no")
		}
		return nil, nil
	}
	settings := &ssh.ServerConfig{
		AuthLogCallback: func(ssh.ConnMetadata, string, error) { m.logins.Add(1) },
		PasswordCallback: func(c ssh.ConnMetadata, given []byte) (*ssh.Permissions, error) {
			return verdict(c.User() == "plain" && string(given) == password)
		},
		KeyboardInteractiveCallback: func(c ssh.ConnMetadata, ask ssh.KeyboardInteractiveChallenge) (*ssh.Permissions, error) {
			answers, _ := ask("", "", []string{"Password: "}, []bool{false})
			return verdict(c.User() != "plain" && slices.Equal(answers, []string{password}))
		},
	}
	settings.AddHostKey(signer)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go m.serve(conn, settings)
		}
	}()
	return m
}

func (m *mock) serve(conn net.Conn, settings *ssh.ServerConfig) {
	defer conn.Close()
	_, channels, requests, err := ssh.NewServerConn(conn, settings)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for offered := range channels {
		if channel, requests, err := offered.Accept(); err == nil {
			_ = (<-requests).Reply(true, nil)
			_ = must(library.NewServer(hooked{channel, m}, library.ReadOnly(), library.WithServerWorkingDirectory(m.dir))).Serve()
		}
	}
}

type hooked struct {
	ssh.Channel
	*mock
}

func (h hooked) Write(p []byte) (int, error) {
	(*h.hook.Load())(p)
	return h.Channel.Write(p)
}

func (h hooked) Read(p []byte) (int, error) {
	const read = 5 // SSH_FXP_READ. The server takes a packet's length and its body apart
	n, err := h.Channel.Read(p)
	if n > 4 && p[0] == read {
		(*h.hook.Load())(nil)
	}
	return n, err
}

func (m *mock) connection(user, others string) string {
	return fmt.Sprintf("{type: sftp, url: 'sftp://%s@%s', host_key: %q, %s}", user, m.address, ssh.MarshalAuthorizedKey(m.key), others)
}

const plain = "plain:p%40ss%2Fword"

func TestPasswords(t *testing.T) {
	m := startMock(t)
	_, port, _ := net.SplitHostPort(m.address)
	for _, connection := range []string{
		m.connection(plain, ""), m.connection("asked", "password: "+password),
		fmt.Sprintf("{type: sftp, host: 127.0.0.1, port: %s, username: plain, password: %s, host_key: '%s'}", port, password, ssh.FingerprintSHA256(m.key)),
	} {
		if err := connectortest.Connect(t, sftp.Connector, connection).Test(t.Context()); err != nil {
			t.Errorf("%s gives %v", connection, err)
		}
	}
	wantError(t, connectortest.Connect(t, sftp.Connector, m.connection("plain:wrong", "")).Test(t.Context()), `refused the login of "plain"`)
}

func TestNothingIsSentToAnUnknownKey(t *testing.T) {
	m := startMock(t)
	offered := ssh.FingerprintSHA256(m.key)
	for _, m.key = range []ssh.PublicKey{newSigner().PublicKey(), must(ssh.NewPublicKey(&must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)).PublicKey))} {
		wantError(t, connectortest.Connect(t, sftp.Connector, m.connection(plain, "")).Test(t.Context()), "host_key", "ssh-ed25519 "+offered)
	}
	if n := m.logins.Load(); n > 0 {
		t.Errorf("%d logins were tried", n)
	}
}

func TestSilentServer(t *testing.T) {
	m, mute := startMock(t), must(net.Listen("tcp", "127.0.0.1:0"))
	defer mute.Close()
	ctx, cancel := context.WithCancel(t.Context())
	patient, hasty := connectortest.Connect(t, sftp.Connector, m.connection(plain, "")), connectortest.Connect(t, sftp.Connector, m.connection(plain, "timeout: 1s"))
	if err := errors.Join(patient.Test(ctx), hasty.Test(ctx)); err != nil {
		t.Fatal(err)
	}
	m.hook.Store(new(func([]byte) { cancel(); <-t.Context().Done() }))
	if _, err := patient.List(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled listing gives %v", err)
	}
	_, err := hasty.List(t.Context())
	wantError(t, err, "sent nothing for 1s")
	m.address = mute.Addr().String()
	wantError(t, connectortest.Connect(t, sftp.Connector, m.connection(plain, "timeout: 100ms")).Test(t.Context()), "sent nothing for 100ms")
}

// The server sends no data until it has many requests, so a client that waits for each answer times out.
func TestDownloadIsPipelined(t *testing.T) {
	m, content := startMock(t), bytes.Repeat([]byte("0123456"), 300_000)
	connectortest.OnDisk(t, m.dir).Put("a.csv", content, time.Now())
	var requests atomic.Int32
	many := make(chan struct{})
	m.hook.Store(new(func(sent []byte) {
		if sent == nil && requests.Add(1) == 4 {
			close(many)
		} else if len(sent) > 1000 {
			<-many
		}
	}))
	reader := connectortest.Connect(t, sftp.Connector, m.connection(plain, "timeout: 10s")).(connectors.FileReader)
	file := must(reader.Open(t.Context(), must(reader.Files(t.Context(), config.Source{Path: config.Text{Value: "a.csv"}}))[0]))
	got := make([]byte, len(content))
	if _, err := io.ReadFull(file, got); err != nil || !bytes.Equal(got, content) {
		t.Errorf("the download differs: %v", err)
	}
}

func TestFileThatGrowsWhileReadIsReadOnceWhole(t *testing.T) {
	m, s := startMock(t), connectortest.Start(t)
	folder := connectortest.OnDisk(t, m.dir)
	for name, content := range map[string]string{"a.csv": "id\n1\n", "b.csv": "id\n22", "c.csv": "id\n3\n"} {
		folder.Put(name, []byte(content), time.Unix(1e9, 0))
	}
	grow := sync.OnceFunc(func() { _ = os.WriteFile(filepath.Join(m.dir, "b.csv"), []byte("id\n2222\n"), 0o600) })
	m.hook.Store(new(func(sent []byte) {
		if strings.Contains(string(sent), "id\n22") {
			grow()
		}
	}))
	s.Define("connections: {c: %s}\ndatasets: {d: {source: {connection: c, path: '*.csv'}}}", m.connection(plain, ""))
	for _, want := range []string{"[map[id:1]]", "[map[id:1] map[id:2222] map[id:3]]"} {
		if s.Pull("d"); fmt.Sprintf("%s", s.All("d")) != want {
			t.Fatalf("the rows are %s, want %s", s.All("d"), want)
		}
	}
}

func TestParquetFileThatChangesWhileReadWaits(t *testing.T) {
	type row struct{ ID int64 }
	m, s := startMock(t), connectortest.Start(t)
	put := func(name string, rows ...row) {
		var content bytes.Buffer
		if err := parquet.Write(&content, rows); err != nil {
			t.Error(err)
		}
		connectortest.OnDisk(t, m.dir).Put(name, content.Bytes(), time.Unix(1e9, 0))
	}
	put("a.parquet", row{1})
	put("b.parquet", row{0x6262626262})
	put("c.parquet", row{3})
	grow := sync.OnceFunc(func() { put("b.parquet", row{2}, row{4}) })
	m.hook.Store(new(func(sent []byte) {
		if bytes.Contains(sent, []byte("bbbbb")) {
			grow()
		}
	}))
	s.Define("connections: {c: %s}\ndatasets: {d: {source: {connection: c, path: '*.parquet', key_column: id}}}", m.connection(plain, ""))
	for _, want := range []string{"[map[ID:1]]", "[map[ID:1] map[ID:2] map[ID:4] map[ID:3]]"} {
		if s.Pull("d"); fmt.Sprintf("%s", s.All("d")) != want {
			t.Fatalf("the rows are %s, want %s", s.All("d"), want)
		}
	}
}
