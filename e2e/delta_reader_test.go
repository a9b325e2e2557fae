package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	"sluice/internal/testenv"
)

// python prepares the Python that has deltalake, Polars and PyArrow. It inherits no setting or key.
func python(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, "python-readers"), args...)
	cmd.Env = []string{"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH"), "TZ=UTC", "PYTHONUTF8=1", "AWS_EC2_METADATA_DISABLED=true"}
	return cmd
}

// deltaReader is one Python process that reads tables as outsiders do.
type deltaReader struct {
	t        *testing.T
	options  map[string]string
	requests *json.Encoder
	answers  *json.Decoder
}

func startDeltaReader(t *testing.T, options map[string]string) deltaReader {
	cmd := python(t, "delta_reader.py")
	cmd.Stderr = t.Output()
	in, err := cmd.StdinPipe()
	check(t, err)
	out, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the test's context has ended it
	return deltaReader{t, options, json.NewEncoder(in), json.NewDecoder(out)}
}

func (r deltaReader) ask(do, location string, request map[string]any) (answer []string) {
	r.t.Helper()
	request["do"], request["location"], request["options"] = do, location, r.options
	check(r.t, r.requests.Encode(request))
	check(r.t, r.answers.Decode(&answer))
	return answer
}

// wantSame waits for the server, and compares what each reader finds in tables with their /rows.
func (r deltaReader) wantSame(s server, after string, filters bool, names ...string) {
	r.t.Helper()
	s.wait()
	for _, name := range names {
		described, rows := s.table(name), string(s.get("/v1/tables/"+name+"/rows?format=ndjson").Body)
		problems := r.ask("compare", described.Location, map[string]any{"columns": described.Columns, "rows": rows, "filters": filters})
		if len(problems) > 0 {
			r.t.Errorf("%s after %s:\n%s", name, after, strings.Join(problems[:min(len(problems), 8)], "\n"))
		}
	}
}
