package e2e

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/gofrs/flock"

	"sluice/internal/testenv"
	"sluice/internal/testserver"
)

func runTool(t *testing.T, dir string, env []string, name string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, name), args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	finish(t, cmd, 0)
}

func TestInstallFromAnArchive(t *testing.T) {
	t.Parallel()
	dir, name := t.TempDir(), "sluice_v1.2.3_"+runtime.GOOS+"_"+runtime.GOARCH
	runTool(t, "..", nil, "go", "run", "./release", "-version", "v1.2.3", "-trimpath=false", "-targets", runtime.GOOS+"/"+runtime.GOARCH, dir)
	sum := sha256.Sum256([]byte(readFile(t, filepath.Join(dir, name+".tar.gz"))))
	equal(t, "checksums", readFile(t, filepath.Join(dir, "SHA256SUMS")), fmt.Sprintf("%x  %s.tar.gz\n", sum, name))
	runTool(t, dir, nil, "tar", "-xzf", name+".tar.gz")

	folder := filepath.Join(dir, name)
	for file, part := range map[string]string{
		"docs/install.md": "# Installing", "definitions.schema.json": `"datasets"`,
		"completions/sluice.bash": "complete -o default", "completions/_sluice": "#compdef sluice",
		"completions/sluice.fish": "complete -c sluice", "completions/sluice.ps1": "Register-ArgumentCompleter",
	} {
		contains(t, readFile(t, filepath.Join(folder, file)), part)
	}
	user := newTerminal(t, folder, folder)
	contains(t, user.enter("sluice version"), "sluice v1.2.3 go")
	user.followReadme()
}

// TestInstallFromAClone sees only what is committed.
func TestInstallFromAClone(t *testing.T) {
	t.Parallel()
	repository, err := filepath.Abs("..")
	check(t, err)
	if !exists(filepath.Join(repository, ".git")) {
		t.Skip("this is not a git checkout")
	}
	folder, bin := cloneFolder(t), t.TempDir()
	runTool(t, folder, nil, "git", "clone", "--quiet", "--depth=1", "file://"+repository, ".")
	runTool(t, folder, []string{"GOBIN=" + bin, "CGO_ENABLED=0"}, "go", "install", "./cmd/sluice")
	newTerminal(t, folder, bin).followReadme()
}

// cloneFolder is empty and has the same path in every run, because Go's build cache goes by a package's path.
func cloneFolder(t *testing.T) string {
	cache, err := os.UserCacheDir()
	check(t, err)
	folder := filepath.Join(cache, "sluice-e2e", "clone")
	check(t, os.MkdirAll(filepath.Dir(folder), 0o700))
	lock := flock.New(folder + ".lock")
	check(t, lock.Lock())
	t.Cleanup(func() { check(t, errors.Join(os.RemoveAll(folder), lock.Unlock())) })
	check(t, errors.Join(os.RemoveAll(folder), os.Mkdir(folder, 0o700)))
	return folder
}

// terminal runs shell commands in a folder, with an installed binary on PATH and a free port.
type terminal struct {
	t           *testing.T
	folder, bin string
	address     string
}

func newTerminal(t *testing.T, folder, bin string) terminal {
	address, err := testserver.FreeAddress()
	check(t, err)
	return terminal{t, folder, bin, address}
}

func (u terminal) prepare(line string) *exec.Cmd {
	cmd := command(u.t)
	cmd.Path, cmd.Args, cmd.Dir = testenv.Program(u.t, "sh"), []string{"sh", "-c", "exec " + line}, u.folder
	cmd.Env = append(cmd.Env, "PATH="+u.bin+":"+os.Getenv("PATH"), "SLUICE_LISTEN="+u.address, "SLUICE_URL=http://"+u.address)
	return cmd
}

func (u terminal) enter(line string) string {
	u.t.Helper()
	stdout, _ := finish(u.t, u.prepare(line), 0)
	return words(stdout)
}

// followReadme runs the demo, and then each command under "Your own server" but the one that installs.
func (u terminal) followReadme() {
	t := u.t
	testenv.Program(t, "curl")
	contains(t, u.enter("sluice demo"), "North 284.25 5", "North 309.05 6", "North 24.8 1 (1 row)")

	_, section, _ := strings.Cut(readFile(t, filepath.Join(u.folder, "README.md")), "\n## Your own server\n")
	section, _, _ = strings.Cut(section, "\n## ")
	var printed string
	for _, line := range regexp.MustCompile(`(?m)^(sluice|curl) .*`).FindAllString(section, -1) {
		if strings.HasPrefix(line, "sluice serve") {
			lines, stop := background(t, u.prepare(line))
			defer stop()
			for !strings.Contains(receive(t, lines), "Sluice is ready at http://"+u.address) {
			}
			continue
		}
		hook := regexp.MustCompile(`http://\S+/hooks/\S+`).FindString(printed)
		printed += u.enter(strings.Replace(line, "WEBHOOK_URL", hook, 1)) + "\n"
		if strings.HasPrefix(line, "curl") { // a person types slowly enough for the row to land
			request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://"+u.address+"/v1/wait", nil)
			check(t, err)
			request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(readFile(t, filepath.Join(u.folder, "sluice-data", "token"))))
			response, err := http.DefaultClient.Do(request)
			check(t, err)
			check(t, response.Body.Close())
		}
	}
	contains(t, printed, "20 rows in batch 1 of orders", `"receipt"`, "North 309.05 6")
	equal(t, "with the upload taken back", u.enter("sluice rows by_region --format csv"), "region,revenue,orders North,24.8,1")
}
