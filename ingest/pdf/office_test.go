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

const officeDocument = `<?xml version="1.0" encoding="UTF-8"?>
<office:document xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0"
 xmlns:table="urn:oasis:names:tc:opendocument:xmlns:table:1.0" xmlns:text="urn:oasis:names:tc:opendocument:xmlns:text:1.0"
 xmlns:style="urn:oasis:names:tc:opendocument:xmlns:style:1.0" xmlns:fo="urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0"
 office:version="1.2" office:mimetype="application/vnd.oasis.opendocument.%[1]s">
<office:automatic-styles>
<style:style style:name="w" style:family="table-column"><style:table-column-properties style:column-width="4cm"/></style:style>
<style:style style:name="c" style:family="table-cell"><style:table-cell-properties fo:wrap-option="wrap" %[2]s/></style:style>
</office:automatic-styles>
<office:body><office:%[1]s>%[3]s<table:table table:name="Orders">
<table:table-column table:style-name="w" table:number-columns-repeated="4"/>%[4]s</table:table></office:%[1]s></office:body></office:document>`

// orders returns a table that fills several pages, as text and as XML.
func orders() (want, xml string) {
	lines := []string{"Order|Customer name|Note|Total"}
	for i := 1; i <= 130; i++ {
		note := []string{"", "paid", "left with the office on the first floor by the stairs", "", "café", "", "sent back as it was the wrong size", "to be collected by the owner on Monday"}[i%8]
		lines = append(lines, fmt.Sprintf("%d|Ann Lee %c|%s|%d.25", i, 'A'+i%26, note, i*i))
	}
	for i, l := range lines {
		cells := ""
		for c, text := range strings.Split(l, "|") {
			value := ""
			if i > 0 && c%3 == 0 {
				value = fmt.Sprintf(`office:value-type="float" office:value="%s"`, text)
			}
			cells += fmt.Sprintf(`<table:table-cell table:style-name="c" %s><text:p>%s</text:p></table:table-cell>`, value, text)
		}
		if xml += `<table:table-row>` + cells + "</table:table-row>"; i == 0 {
			xml = "<table:table-header-rows>" + xml + "</table:table-header-rows>"
		}
	}
	return strings.Join(lines, "\n"), xml
}

func TestLibreOffice(t *testing.T) {
	soffice, dir := testenv.Program(t, "soffice"), t.TempDir()
	want, xml := orders()
	whole := strings.ReplaceAll(xml, "<table:table-row>", `<table:table-row table:style-name="r">`)
	writer := fmt.Sprintf(officeDocument, "text", `fo:padding="0.1cm"`, "<text:p>These are the orders that came in during March.</text:p>", whole)
	writer = strings.Replace(writer, "</office:automatic-styles>",
		`<style:style style:name="r" style:family="table-row"><style:table-row-properties fo:keep-together="always"/></style:style></office:automatic-styles>`, 1)
	calc := func(align string) string {
		return fmt.Sprintf(officeDocument, "spreadsheet", `style:vertical-align="`+align+`"`, "", xml)
	}
	for name, source := range map[string]string{
		"bottom.fods": calc("automatic"), "top.fods": calc("top"), "middle.fods": calc("middle"), "writer.fodt": writer,
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(dir, name)
			if err := os.WriteFile(path, []byte(source), 0o600); err != nil {
				t.Fatal(err)
			}
			out, err := exec.Command(soffice, "-env:UserInstallation=file://"+filepath.ToSlash(dir)+"/profile",
				"--headless", "--convert-to", "pdf", "--outdir", dir, path).CombinedOutput()
			if name == "writer.fodt" && strings.Contains(string(out), "could not be loaded") {
				t.Skip("LibreOffice is installed without Writer")
			}
			data, readErr := os.ReadFile(strings.TrimSuffix(path, filepath.Ext(path)) + ".pdf")
			if err != nil || readErr != nil {
				t.Fatalf("%v, %v: %s", err, readErr, out)
			}
			got, warned := printed(t, data)
			// Nothing shows where one of two centred, wrapped rows ends.
			refused := name == "middle.fods" && strings.Contains(got, "page 1: cannot tell which row")
			if got != want && !refused {
				t.Errorf("got\n%s\nwith warnings\n%s", got, warned)
			}
		})
	}
}
