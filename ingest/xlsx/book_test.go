package xlsx

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"html"
	"io"
	"slices"
	"strings"
	"testing"

	"sluice/ingest/grid"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// book is a workbook's parts by name.
type book map[string]string

// bookOf returns a workbook whose one tab, Data, has these rows.
func bookOf(rows string) book {
	return book{
		usualMain:                    `<workbook><sheets><sheet name="Data" r:id="a"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels": `<Relationships><Relationship Id="a" Type="` + linkSpace + `/worksheet" Target="data.xml"/></Relationships>`,
		"xl/data.xml":                declaration + `<worksheet><sheetData>` + rows + `</sheetData></worksheet>`,
	}
}

func (b book) with(name, content string) book {
	b[name] = content
	return b
}

// withFormat makes style 1 a built-in format, given its id, or a custom one, given its code.
func (b book) withFormat(format any) book {
	custom := ""
	if code, ok := format.(string); ok {
		custom, format = `<numFmt numFmtId="164" formatCode="`+html.EscapeString(code)+`"/>`, 164
	}
	return b.with("xl/styles.xml", fmt.Sprintf(`<styleSheet><numFmts>%s</numFmts><cellStyleXfs><xf numFmtId="14"/></cellStyleXfs>
		<cellXfs><xf/><xf numFmtId="%d"/></cellXfs><dxfs><dxf><numFmt numFmtId="164" formatCode="yyyy"/></dxf></dxfs></styleSheet>`, custom, format))
}

func (b book) zipped() []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for name, content := range b {
		must(io.WriteString(must(w.CreateHeader(&zip.FileHeader{Name: name})), content))
	}
	must(0, w.Close())
	return out.Bytes()
}

func open(file []byte) (*Workbook, error) { return Open(bytes.NewReader(file), int64(len(file))) }

// lines spells each row as "number: cell|cell", with text in quotes.
func lines(rows grid.Rows) (out []string, err error) {
	err = rows(func(number int, cells []grid.Cell) error {
		spelled := make([]string, len(cells))
		for i, c := range cells {
			if spelled[i] = string(c.Text); !c.Typed && c.Text != nil {
				spelled[i] = fmt.Sprintf("%q", c.Text)
			}
		}
		out = append(out, fmt.Sprintf("%d: %s", number, strings.Join(spelled, "|")))
		return nil
	})
	return out, err
}

func read(file []byte) ([]string, error) {
	w, err := open(file)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	return lines(w.Rows(0))
}

func wantRows(t *testing.T, file []byte, want ...string) {
	t.Helper()
	if got, err := read(file); err != nil || !slices.Equal(got, want) {
		t.Errorf("error %v\n got %s\nwant %s", err, strings.Join(got, "\n     "), strings.Join(want, "\n     "))
	}
}

func wantRefusal(t *testing.T, err error, part string) {
	t.Helper()
	if _, ok := errors.AsType[*Error](err); !ok || !strings.Contains(err.Error(), part) {
		t.Errorf("got %T %v, want a refusal with %q", err, err, part)
	}
}
