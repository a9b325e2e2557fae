package e2e

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"sluice/internal/testserver"
	"sluice/internal/wire"
)

func pack(t *testing.T, kind, name, content string) string {
	t.Helper()
	var out bytes.Buffer
	var w io.Writer
	var closer io.Closer
	var err error
	switch kind {
	case "gzip":
		z := gzip.NewWriter(&out)
		w, closer = z, z
	case "zstd":
		z, _ := zstd.NewWriter(&out)
		w, closer = z, z
	default:
		z := zip.NewWriter(&out)
		closer = z
		w, err = z.Create(name)
		check(t, err)
	}
	_, err = io.WriteString(w, content)
	check(t, err)
	check(t, closer.Close())
	return out.String()
}

func (s server) send(dataset, query, body string) testserver.Answer {
	return s.do(http.MethodPost, "/v1/datasets/"+dataset+"/batches?"+query, body)
}

func TestEveryFormatPackedOrNotGivesOneTable(t *testing.T) {
	t.Parallel()
	lines := []string{"id,zip,price,day,at,ok,note", "9007199254740,00725,18.756,2027-06-04,2027-06-04T05:06:07Z,true,Grüße 東京", "2,73301,,1999-12-31,,false,"}
	s := serve(t, "datasets: {clean: {}}")
	s.upload("clean", "clean.csv", strings.Join(lines, "\n"))
	for _, format := range []string{"csv", "ndjson", "parquet", "xlsx"} {
		content := string(s.get("/v1/tables/clean/rows?format=" + format).Body)
		for _, kind := range []string{"", "gzip", "zstd", "zip"} {
			name, body := format+kind, content
			if kind != "" {
				body = pack(t, kind, "inner."+format, content)
			}
			s.apply(fmt.Sprintf("datasets: {%s: {}}", name))
			read := s.upload(name, "unnamed", body).Read
			equal(t, "how it was read", read.Format+read.Packed, name)
			s.wantCSV(name, lines...)
			equal(t, name+"'s columns", s.table(name).Columns, s.table("clean").Columns)
			if kind != "" || format == "parquet" || format == "xlsx" {
				wantProblem(t, s.send(name, "name=cut", body[:len(body)-9]), http.StatusUnprocessableEntity)
				equal(t, "batches after a cut file", len(s.batches(name)), 1)
			}
		}
	}
}

func TestFilesThatCannotBeRead(t *testing.T) {
	t.Parallel()
	s := serve(t, "datasets: {d: {}, western: {read: {encoding: windows-1252}}}")
	for body, want := range map[string]string{
		"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1 and more":                          "save it as .xlsx",
		"name\nM\xfcller\n":                                                  "line 2",
		"name\nok\nM\xfcller\n":                                              "read.encoding",
		"<!DOCTYPE html><title>502</title>":                                  "HTML",
		pack(t, "gzip", "", pack(t, "gzip", "", "a\n1\n")):                   "packed twice",
		pack(t, "zip", "big.csv", "a\n"+strings.Repeat("\n", 100<<20)):       "expand",
		pack(t, "zstd", "", "a\n"+strings.Repeat("\n", 100<<20)):             "expand",
		strings.Repeat("c,", 2500) + "c\n":                                   "2000 columns",
		strings.Repeat(`{"a":`, 500) + "1" + strings.Repeat("}", 500) + "\n": "nested",
	} {
		wantProblem(t, s.send("d", "name=f", body), http.StatusUnprocessableEntity, want)
	}
	equal(t, "version", s.table("d").Version, 0)
	if peak, err := s.PeakMemory(); err == nil && !testserver.Race && peak > 400<<20 {
		t.Errorf("the server took %d MiB", peak>>20)
	}
	s.upload("western", "f.csv", "name\nM\xfcller \x80\n")
	s.wantCSV("western", "name", "Müller €")
}

func TestWhatTheFirstFileSettledIsRemembered(t *testing.T) {
	t.Parallel()
	s := serve(t, "datasets: {d: {}}")
	s.upload("d", "1.csv", "day;price\n04/06/2027;12,5\n25/06/2027;1\n")
	equal(t, "remembered", *s.table("d").Read, wire.Reading{Format: "csv", Delimiter: ";", HeaderRow: 1, Decimal: ",", DateFormats: []string{"DD/MM/YYYY"}})
	s.upload("d", "2.csv", "price;day;tax\n1.234;05/07/2027;1\n")
	s.upload("d", "plainly otherwise.csv", "day,price\n07/25/2027,0.5\n")
	unclear := s.upload("d", "unclear.csv", "day,price\n08/09/2027,2\n")
	equal(t, "state", unclear.State, "pending")
	contains(t, unclear.Reason, `"08/09/2027"`, "line 2", "date_formats")

	release := fmt.Sprintf(`{"ids":[%d]}`, unclear.ID)
	wantProblem(t, s.do(http.MethodPost, "/v1/datasets/d/batches/release", release), http.StatusUnprocessableEntity, "date_formats")
	s.apply("datasets: {d: {read: {date_formats: [MM/DD/YYYY]}}}")
	equal(t, "release", s.do(http.MethodPost, "/v1/datasets/d/batches/release", release).Status, http.StatusOK)
	s.wantCSV("d", "day,price,tax", "2027-06-04,12.5,", "2027-06-25,1,", "2027-07-05,1234,1", "2027-07-25,0.5,", "2027-08-09,2,")
}

func TestNothingIsAssumedAfterBothSpellings(t *testing.T) {
	t.Parallel()
	s := serve(t, "datasets: {days: {}, prices: {}}")
	for dataset, values := range map[string][3]string{"days": {"06/25/2027", "25/06/2027", "05/07/2027"}, "prices": {"1,5", "2.5", "2.125"}} {
		for i, want := range []string{"active", "active", "pending"} {
			equal(t, values[i], s.upload(dataset, "f.csv", "id;v\n1;"+values[i]).State, want)
		}
	}
}

func TestRereadAppliesChangedSettings(t *testing.T) {
	t.Parallel()
	s := serve(t, "datasets: {d: {}}\nviews: {v: {from: d}}")
	contains(t, strings.Join(s.upload("d", "1.csv", "day,n\n04/06/2027,NA\n04/06/2027,1\n").Warnings, " "), "date_formats", "null_values")
	s.upload("d", "2.csv", "day,n\n05/07/2027,2\n")
	s.apply("datasets: {d: {read: {date_formats: DD/MM/YYYY, null_values: [NA]}}}")
	equal(t, "reread", s.do(http.MethodPost, "/v1/datasets/d/batches/reread", `{"ids":[1,2]}`).Status, http.StatusOK)
	s.wantCSV("v", "day,n", "2027-06-04,", "2027-06-04,1", "2027-07-05,2")
	equal(t, "columns", s.table("d").Columns, []wire.Column{{Name: "day", Type: "date"}, {Name: "n", Type: "number"}})
	equal(t, "warnings", s.batches("d")[0].Warnings, []string{})

	s.apply("datasets: {d: {read: {date_formats: MM/DD/YYYY, null_values: [NA]}}}")
	equal(t, "reread one", s.do(http.MethodPost, "/v1/datasets/d/batches/reread", `{"ids":[1]}`).Status, http.StatusOK)
	s.wantCSV("v", "day,n", "2027-04-06,", "2027-04-06,1", "2027-07-05,2")
}

func TestPreviewKeepsNothing(t *testing.T) {
	t.Parallel()
	s := serve(t, "datasets: {d: {on_new_columns: hold, columns: [{name: n}]}}")
	before := s.table("d").Version
	p := decode[wire.FilePreview](t, string(s.send("d", "preview=true", "Title\n\nn;m\n1,5;x\n").Body))
	equal(t, "rows", encode(t, p.Rows), `[{"n":1.5,"m":"x"}]`)
	equal(t, "header", p.Read.HeaderRow, 3)
	contains(t, p.Reason, "lacks: m")
	equal(t, "version", s.table("d").Version, before)
}
