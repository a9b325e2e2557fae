package xlsx

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sluice/internal/testenv"
)

// saveAsWorkbook has LibreOffice open a file and save it as .xlsx.
func saveAsWorkbook(t *testing.T, name string, content []byte) []byte {
	t.Helper()
	dir := t.TempDir()
	must(0, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, "soffice"), "-env:UserInstallation=file://"+filepath.Join(dir, "profile"),
		"--headless", "--convert-to", "xlsx", "--outdir", "saved", name)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("soffice: %v\n%s", err, out)
	}
	return must(os.ReadFile(filepath.Join(dir, "saved", strings.TrimSuffix(name, filepath.Ext(name))+".xlsx")))
}

func TestLibreOfficeKeepsWrittenValues(t *testing.T) {
	t.Parallel()
	wantRows(t, saveAsWorkbook(t, "a.xlsx", everyType()), everyTypeRows...)
}

const flatSpreadsheet = `<?xml version="1.0" encoding="UTF-8"?>
<office:document xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0" xmlns:table="urn:oasis:names:tc:opendocument:xmlns:table:1.0"
 xmlns:text="urn:oasis:names:tc:opendocument:xmlns:text:1.0" xmlns:style="urn:oasis:names:tc:opendocument:xmlns:style:1.0"
 xmlns:number="urn:oasis:names:tc:opendocument:xmlns:datastyle:1.0" xmlns:of="urn:oasis:names:tc:opendocument:xmlns:of:1.2"
 office:version="1.2" office:mimetype="application/vnd.oasis.opendocument.spreadsheet">
<office:automatic-styles>
 <number:number-style style:name="N1"><number:number number:decimal-places="0" number:min-integer-digits="1"/></number:number-style>
 <number:number-style style:name="N2"><number:number number:decimal-places="0" number:min-integer-digits="5"/></number:number-style>
 <number:date-style style:name="N3"><number:day/><number:text>.</number:text><number:month/><number:text>.</number:text><number:year/></number:date-style>
 <number:time-style style:name="N4" number:truncate-on-overflow="false"><number:hours/><number:text>:</number:text><number:minutes/></number:time-style>
 <style:style style:name="whole" style:family="table-cell" style:data-style-name="N1"/>
 <style:style style:name="zip" style:family="table-cell" style:data-style-name="N2"/>
 <style:style style:name="day" style:family="table-cell" style:data-style-name="N3"/>
 <style:style style:name="hours" style:family="table-cell" style:data-style-name="N4"/>
</office:automatic-styles>
<office:body><office:spreadsheet>
<table:calculation-settings><table:null-date table:date-value="%s"/></table:calculation-settings>
<table:table table:name="Data">
 <table:table-row>
  <table:table-cell table:style-name="whole" office:value-type="float" office:value="18.756"/>
  <table:table-cell table:style-name="zip" office:value-type="float" office:value="725"/>
  <table:table-cell table:style-name="day" office:value-type="date" office:date-value="2026-03-04"/>
  <table:table-cell table:style-name="day" office:value-type="date" office:date-value="2026-03-04T05:06:07"/>
  <table:table-cell table:style-name="hours" office:value-type="time" office:time-value="PT36H30M"/>
 </table:table-row>
 <table:table-row><table:table-cell/></table:table-row>
 <table:table-row>
  <table:table-cell table:formula="of:=1/0"/>
  <table:table-cell table:formula="of:=[.A1]*2"/>
  <table:table-cell/>
  <table:table-cell office:value-type="string"><text:p>Zoë &amp; 東京</text:p><text:p>below</text:p></table:table-cell>
 </table:table-row>
</table:table></office:spreadsheet></office:body></office:document>`

func TestWorkbooksFromLibreOffice(t *testing.T) {
	t.Parallel()
	for _, dayZero := range []string{"1899-12-30", "1904-01-01"} {
		file := saveAsWorkbook(t, "a.fods", fmt.Appendf(nil, flatSpreadsheet, dayZero))
		wantRows(t, file, `1: 18.756|"00725"|2026-03-04|2026-03-04T05:06:07|"36:30:00"`, `3: |37.512||"Zoë & 東京\nbelow"`)
		if got := must(open(file)).from1904; got != (dayZero == "1904-01-01") {
			t.Errorf("days count from %s, but the 1904 system is %t", dayZero, got)
		}
	}
}
