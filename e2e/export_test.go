package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sluice/ingest/grid"
	"sluice/ingest/xlsx"
	"sluice/internal/testenv"
)

const (
	ordersAndViews = ordersByHook + "\nviews: {none: {from: orders, steps: [{filter: n < 0}]}, down: {from: orders, steps: [{sort: [n desc]}]}}"
	rowsToExport   = `{"n":9007199254740993,"=note":"=1+1","day":"2026-03-04","at":"2026-03-04T05:06:07.008Z","ok":true,"tags":[1,"x"],"unset":null}
{"n":0.5,"=note":"00725","day":"1850-01-02"}`
)

// export saves a table's rows in a file, and returns its path.
func (s server) export(table, format string) string {
	s.t.Helper()
	answer, name := s.get("/v1/tables/"+table+"/rows?format="+format), table+"."+format
	equal(s.t, "disposition", answer.Header.Get("Content-Disposition"), "attachment; filename="+name)
	return writeFile(s.t, filepath.Join(s.t.TempDir(), name), string(answer.Body))
}

// exportedTab returns the first tab's rows, with | between cells and ' before text.
func exportedTab(t *testing.T, file string) (rows []string) {
	t.Helper()
	book, err := xlsx.Open(strings.NewReader(file), int64(len(file)))
	check(t, err)
	defer book.Close()
	check(t, book.Rows(0)(func(_ int, cells []grid.Cell) error {
		var row [][]byte
		for _, c := range cells {
			if !c.Typed && c.Text != nil {
				c.Text = append([]byte("'"), c.Text...)
			}
			row = append(row, c.Text)
		}
		rows = append(rows, string(bytes.Join(row, []byte("|"))))
		return nil
	}))
	return rows
}

func TestParquetExportKeepsValues(t *testing.T) {
	t.Parallel()
	s := serve(t, ordersAndViews)
	s.post("orders", rowsToExport)
	s.wait()
	equal(t, "orders", testenv.DuckDB(t, "select * replace (epoch_ms(\"at\") as \"at\") from '"+s.export("orders", "parquet")+"'"),
		"n,=note,day,at,ok,tags,unset\n"+`9007199254740993.0,=1+1,2026-03-04,1772600767008,true,"[1,""x""]",NULL`+"\n0.5,00725,1850-01-02,NULL,NULL,NULL,NULL\n")
	file := s.export("none", "parquet")
	equal(t, "no rows", testenv.DuckDB(t, fmt.Sprintf("select (select count(*) from '%s') r, count(*) c from (describe from '%[1]s')", file)), "r,c\n0,7\n")
}

func TestLargeExports(t *testing.T) {
	t.Parallel()
	const rows = 1 << 20
	s := serve(t, ordersAndViews)
	csv := []byte("n\n")
	for n := range rows {
		csv = fmt.Appendln(csv, n)
	}
	s.upload("orders", "a.csv", string(csv))
	s.wait()
	for table, place := range map[string]string{"orders": "n", "down": fmt.Sprint(rows-1, " - n")} {
		sql := fmt.Sprintf("select count(*) n from read_parquet('%s', file_row_number = true) where file_row_number = %s", s.export(table, "parquet"), place)
		equal(t, "rows in their place in "+table, testenv.DuckDB(t, sql), fmt.Sprintf("n\n%d\n", rows))
	}
	refused := s.do(http.MethodGet, "/v1/tables/orders/rows?format=xlsx", "")
	wantProblem(t, refused, http.StatusUnprocessableEntity, "1,048,575 rows", "csv or parquet")
	equal(t, "disposition", refused.Header.Get("Content-Disposition"), "")
	equal(t, "the first rows", exportedTab(t, string(s.get("/v1/tables/orders/rows?format=xlsx&limit=2").Body)), []string{"'n", "0", "1"})
}

func TestWorkbookExportKeepsValues(t *testing.T) {
	t.Parallel()
	s := serve(t, ordersAndViews)
	s.post("orders", rowsToExport)
	s.wait()
	const headings = "'n|'=note|'day|'at|'ok|'tags|'unset"
	equal(t, "orders", exportedTab(t, readFile(t, s.export("orders", "xlsx"))),
		[]string{headings, `'9007199254740993|'=1+1|2026-03-04|2026-03-04T05:06:07.008|true|'[1,"x"]`, "0.5|'00725|'1850-01-02"})
	equal(t, "no rows", exportedTab(t, readFile(t, s.export("none", "xlsx"))), []string{headings})

	s.post("orders", `{"=note":"`+strings.Repeat("x", 32768)+`"}`)
	s.wait()
	wantProblem(t, s.do(http.MethodGet, "/v1/tables/orders/rows?format=xlsx", ""), http.StatusUnprocessableEntity, `"=note" in row 3`, "32,767")
}

func TestExportedTextIsNeverAFormula(t *testing.T) {
	t.Parallel()
	soffice := testenv.Program(t, "soffice")
	s := serve(t, ordersByHook)
	s.post("orders", `[{"=6*7":"=6*7"},{"=6*7":"+6*7"},{"=6*7":"@SUM(6*7)"},{"=6*7":" =6*7"},{"=6*7":"a;=6*7"},{"=6*7":"a\n=6*7"}]`)
	s.wait()
	dir := t.TempDir()
	control := writeFile(t, filepath.Join(dir, "control.csv"), "=6*7\n")
	workbook := writeFile(t, filepath.Join(dir, "book.xlsx"), readFile(t, s.export("orders", "xlsx")))
	out, err := exec.CommandContext(t.Context(), soffice, "-env:UserInstallation=file://"+filepath.Join(dir, "profile"),
		"--headless", "--convert-to", "fods", "--outdir", dir, control, workbook, s.export("orders", "csv")).CombinedOutput()
	if err != nil {
		t.Fatalf("soffice: %v\n%s", err, out)
	}
	for name, formulas := range map[string]int{"control": 1, "book": 0, "orders": 0} {
		opened := readFile(t, filepath.Join(dir, name+".fods"))
		contains(t, opened, "=6*7")
		equal(t, "formulas in "+name, strings.Count(opened, "table:formula="), formulas)
	}
}

func TestRowIDsAndBatchExports(t *testing.T) {
	t.Parallel()
	s := serve(t, ordersAndViews)
	first, second := s.upload("orders", "a.csv", "n\n10\n"), s.upload("orders", "b.csv", "n\n20\n30\n")
	s.wait()
	ids := decode[struct {
		Rows []struct {
			ID int `json:"_sluice_id"`
		}
	}](t, string(s.get("/v1/tables/orders/rows?ids=true").Body)).Rows
	equal(t, "ids", []int{len(ids), ids[1].ID - ids[0].ID, ids[2].ID - ids[0].ID}, []int{3, 1, 2})
	s.change("orders", "delete", first.ID)
	s.wait()
	want := fmt.Sprintf("_sluice_id,n\n%d,20\n%d,30\n", ids[1].ID, ids[2].ID)
	equal(t, "after a deletion", string(s.get("/v1/tables/orders/rows?ids=true&format=csv").Body), want)
	wantProblem(t, s.do(http.MethodGet, "/v1/tables/down/rows?ids=true", ""), http.StatusBadRequest, "view")

	batch := fmt.Sprintf("/v1/datasets/orders/batches/%d/rows?format=", second.ID)
	equal(t, "a batch as xlsx", exportedTab(t, string(s.get(batch+"xlsx").Body)), []string{"'n", "20", "30"})
	file := writeFile(t, filepath.Join(t.TempDir(), "batch.parquet"), string(s.get(batch+"parquet&ids=true").Body))
	equal(t, "a batch as parquet", testenv.DuckDB(t, "from '"+file+"'"), want)
}
