package sftp_test

import (
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	library "github.com/pkg/sftp"

	"sluice/connectors"
	"sluice/connectors/connectortest"
	"sluice/connectors/files/tree"
	"sluice/connectors/sftp"
	"sluice/internal/testenv"
)

func content(text string) *io.SectionReader {
	return io.NewSectionReader(strings.NewReader(text), 0, int64(len(text)))
}

func TestWriteClearsAbandonedDrafts(t *testing.T) {
	server := testenv.OpenSSH(t)
	other := tree.Draft("b.csv")
	for _, name := range []string{tree.Draft("a.csv"), other, ".keep"} {
		if err := os.WriteFile(filepath.Join(server.Home, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	writer := connectortest.Connect(t, sftp.Connector, byKey(server, server.Address+server.Home)).(connectors.FileWriter)
	if err := writer.Write(t.Context(), "a.csv", content("id\n")); err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, entry := range must(os.ReadDir(server.Home)) {
		names = append(names, entry.Name())
	}
	if want := []string{".keep", other, "a.csv"}; !slices.Equal(names, want) {
		t.Errorf("the folder has %v, want %v", names, want)
	}
}

// The library's server in memory renames as the protocol says: never over a file.
func TestWriteWithoutPosixRename(t *testing.T) {
	if err := library.SetSFTPExtensions(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = library.SetSFTPExtensions("hardlink@openssh.com", "posix-rename@openssh.com", "statvfs@openssh.com")
	})
	near, far := net.Pipe()
	go func() { _ = library.NewRequestServer(far, library.InMemHandler()).Serve() }()
	server := must(library.NewClientPipe(near, near))
	defer server.Close()
	for _, text := range []string{"old", "new"} {
		if err := sftp.WriteTo(server, "/out/a.csv", content(text)); err != nil {
			t.Fatal(err)
		}
		got, entries := must(io.ReadAll(must(server.Open("/out/a.csv")))), must(server.ReadDir("/out"))
		if string(got) != text || len(entries) != 1 {
			t.Errorf("the file is %q among %d, want %q alone", got, len(entries), text)
		}
	}
}
