package pdf

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sluice/internal/testenv"
)

func TestColumnsContinue(t *testing.T) {
	for name, second := range map[string]string{
		"headings with digits": "\n  q1   q2               q3\n  1    x              1.00\n  2    y              2.00",
		"fewer columns":        "\n     city    people\n     Oslo    700\n     Rome    900\n     Bern    100",
		"other kinds":          "\n  7    2027-01-02     1.00\n  8    2027-01-03     2.00\n  9    2027-01-04     3.00",
		"one column":           "\n  tax\n  1\n  2\n  3",
		"one sparse column":    "\n  note\n\n  late",
	} {
		if got, _ := printed(t, document("", typed(first), typed(second))); got != "error: page 2: "+errContinues.Error() {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestRowsContinue(t *testing.T) {
	for second, want := range map[string]string{
		strings.Repeat("\n  4    Di             1.00", 4):          strings.Repeat("\n4|Di|1.00", 4),
		"\n  4    Di             open":                             "\n4|Di|open",
		"\n       Di              n/a\n  5    Ed             2.00": "\n|Di|n/a\n5|Ed|2.00",
		"\n  Notes\n  Checked by Ann":                              "",
	} {
		if got, _ := printed(t, document("", typed(first), typed(second))); got != firstRows+want {
			t.Errorf("%q: got %s", second, got)
		}
	}
}

// numbered returns a sheet of numbers, four of whose columns fit on a page.
func numbered(columns, rows int) string {
	var xml strings.Builder
	for r := range rows + 1 {
		xml.WriteString("<table:table-row>")
		for c := range columns {
			if r == 0 {
				fmt.Fprintf(&xml, `<table:table-cell><text:p>c%d</text:p></table:table-cell>`, c)
			} else {
				fmt.Fprintf(&xml, `<table:table-cell office:value-type="float" office:value="%d"/>`, 100*r+c)
			}
		}
		xml.WriteString("</table:table-row>")
	}
	source := fmt.Sprintf(officeDocument, "spreadsheet", "", "", xml.String())
	return strings.Replace(source, `repeated="4"`, fmt.Sprintf(`repeated="%d"`, columns), 1)
}

func TestLibreOfficeWideSheets(t *testing.T) {
	soffice, dir := testenv.Program(t, "soffice"), t.TempDir()
	cases := []struct{ columns, rows, refusedAt int }{{18, 3, 2}, {5, 3, 2}, {6, 3, 2}, {5, 130, 4}, {8, 130, 4}, {4, 130, 0}}
	args := []string{"-env:UserInstallation=file://" + filepath.ToSlash(dir) + "/profile", "--headless", "--convert-to", "pdf", "--outdir", dir}
	for i, c := range cases {
		path := filepath.Join(dir, fmt.Sprint(i, ".fods"))
		if err := os.WriteFile(path, []byte(numbered(c.columns, c.rows)), 0o600); err != nil {
			t.Fatal(err)
		}
		args = append(args, path)
	}
	if out, err := exec.Command(soffice, args...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for i, c := range cases {
		data, err := os.ReadFile(filepath.Join(dir, fmt.Sprint(i, ".pdf")))
		if err != nil {
			t.Fatal(err)
		}
		got, _ := printed(t, data)
		if c.refusedAt == 0 && strings.Count(got, "\n") != c.rows ||
			c.refusedAt > 0 && got != fmt.Sprintf("error: page %d: %v", c.refusedAt, errContinues) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
