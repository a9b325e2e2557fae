package xlsx

import (
	"archive/zip"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/flate"

	"sluice/internal/column"
)

const (
	declaration = `<?xml version="1.0" encoding="UTF-8" standalone="yes"?>` + "\n"
	mainSpace   = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
	linkSpace   = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	linksStart  = `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">`
	partType    = "application/vnd.openxmlformats-officedocument.spreadsheetml."
)

// The attributes that choose among the cellXfs below.
const (
	dateStyle      = ` s="1"`
	timestampStyle = ` s="2"`
	millisStyle    = ` s="3"`
	headingStyle   = ` s="4"`
	quotedStyle    = ` s="5"` // stays text even when the cell is edited
)

var fixedParts = [][2]string{
	{"[Content_Types].xml", `<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">` +
		`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
		`<Default Extension="xml" ContentType="application/xml"/>` +
		`<Override PartName="/xl/workbook.xml" ContentType="` + partType + `sheet.main+xml"/>` +
		`<Override PartName="/xl/worksheets/sheet1.xml" ContentType="` + partType + `worksheet+xml"/>` +
		`<Override PartName="/xl/styles.xml" ContentType="` + partType + `styles+xml"/></Types>`},
	{"_rels/.rels", linksStart + `<Relationship Id="rId1" Type="` + linkSpace + `/officeDocument" Target="xl/workbook.xml"/></Relationships>`},
	{"xl/_rels/workbook.xml.rels", linksStart +
		`<Relationship Id="rId1" Type="` + linkSpace + `/worksheet" Target="worksheets/sheet1.xml"/>` +
		`<Relationship Id="rId2" Type="` + linkSpace + `/styles" Target="styles.xml"/></Relationships>`},
	{"xl/styles.xml", `<styleSheet xmlns="` + mainSpace + `"><numFmts count="3">` +
		`<numFmt numFmtId="164" formatCode="yyyy\-mm\-dd"/>` +
		`<numFmt numFmtId="165" formatCode="yyyy\-mm\-dd\ hh:mm:ss"/>` +
		`<numFmt numFmtId="166" formatCode="yyyy\-mm\-dd\ hh:mm:ss.000"/></numFmts>` +
		`<fonts count="2"><font><sz val="11"/><name val="Calibri"/></font><font><b/><sz val="11"/><name val="Calibri"/></font></fonts>` +
		`<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>` +
		`<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>` +
		`<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs><cellXfs count="6">` +
		`<xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>` +
		`<xf numFmtId="164" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>` +
		`<xf numFmtId="165" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>` +
		`<xf numFmtId="166" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>` +
		`<xf numFmtId="0" fontId="1" fillId="0" borderId="0" xfId="0" applyFont="1" quotePrefix="1"/>` +
		`<xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0" quotePrefix="1"/></cellXfs>` +
		`<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`},
}

// Writer streams a table as a workbook of one tab, under a row of headings. Its first error stays.
type Writer struct {
	archive *zip.Writer
	part    io.Writer
	fit     Fit
	letters [][]byte // the columns' names, from A
	row     int
	out     []byte
	scratch []byte
	err     error
}

// NewWriter starts a workbook.
func NewWriter(to io.Writer, tab string, columns column.Schema) *Writer {
	w := &Writer{archive: zip.NewWriter(to), fit: Fit{Columns: columns}, row: 1}
	w.err = w.fit.Add(column.Frame{})
	w.archive.RegisterCompressor(zip.Deflate, func(to io.Writer) (io.WriteCloser, error) { return flate.NewWriter(to, 2) })
	for _, part := range fixedParts {
		w.startPart(part[0], part[1])
	}
	w.startPart(usualMain, fmt.Sprintf(`<workbook xmlns="%s" xmlns:r="%s"><sheets><sheet name="%s" sheetId="1" r:id="rId1"/></sheets></workbook>`,
		mainSpace, linkSpace, appendEscaped(nil, []byte(tabName(tab)))))
	w.startPart("xl/worksheets/sheet1.xml", `<worksheet xmlns="`+mainSpace+`">`)
	if len(columns) > 0 {
		w.out = append(w.out, "<cols>"...)
		for c, f := range columns {
			w.out = fmt.Appendf(w.out, `<col min="%d" max="%[1]d" width="%d" customWidth="1"/>`, c+1, columnWidth(f))
		}
		w.out = append(w.out, "</cols>"...)
	}
	w.out = append(w.out, `<sheetData><row r="1">`...)
	for c, f := range columns {
		w.letters = append(w.letters, appendColumnName(nil, c))
		w.out = appendTextCell(fmt.Appendf(w.out, `<c r="%s1"`, w.letters[c]), []byte(f.Name), headingStyle)
	}
	w.out = append(w.out, "</row>"...)
	return w
}

var notInTabName = regexp.MustCompile(`[^\pL\pN _.-]`)

// tabName makes a name one that Excel accepts.
func tabName(name string) string {
	if name == "" || strings.EqualFold(name, "history") { // Excel keeps that one for itself
		name += "_"
	}
	return fmt.Sprintf("%.31s", notInTabName.ReplaceAllString(name, "_"))
}

// columnWidth is in characters. A date that is wider than its column shows as ###.
func columnWidth(f column.Field) int {
	least := 14
	if f.Type.Kind == column.Timestamp {
		least = 24
	}
	return max(least, min(len(f.Name)+2, 40))
}

func (w *Writer) startPart(name, content string) {
	if w.flush(); w.err == nil {
		// A fixed time, so that the same rows give the same bytes.
		w.part, w.err = w.archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)})
	}
	w.out = append(w.out, declaration+content...)
}

func (w *Writer) flush() {
	if w.err == nil && len(w.out) > 0 {
		_, w.err = w.part.Write(w.out)
	}
	w.out = w.out[:0]
}

// Write adds rows. It returns an *Error if they do not fit.
func (w *Writer) Write(f column.Frame) error {
	if w.err == nil {
		w.err = w.fit.Add(f)
	}
	var number []byte
	for row := 0; row < f.Len && w.err == nil; row++ {
		w.row++
		number = append(strconv.AppendInt(number[:0], int64(w.row), 10), '"')
		w.out = append(append(append(w.out, `<row r="`...), number...), '>')
		for c, v := range f.Columns {
			if !v.IsNull(row) {
				w.out = w.appendCell(append(append(append(w.out, `<c r="`...), w.letters[c]...), number...), v, row)
			}
		}
		if w.out = append(w.out, "</row>"...); len(w.out) >= 64<<10 {
			w.flush()
		}
	}
	return w.err
}

// Close ends the workbook. It leaves the destination open.
func (w *Writer) Close() error {
	w.out = append(w.out, "</sheetData></worksheet>"...)
	if w.flush(); w.err != nil {
		return w.err
	}
	return w.archive.Close()
}
