package pdf

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"sluice/ingest/grid"
)

// A sheet is a page's drawing commands. Its text is 10-point Courier, 6 points to a letter.
type sheet struct {
	content string
	rotated bool
}

// typed draws lines 16 points apart, or 11 where a line starts with "+". Two spaces part the cells.
func typed(text string) sheet {
	var content strings.Builder
	y := 800
	for l := range strings.SplitSeq(text, "\n") {
		if y -= 16; strings.HasPrefix(l, "+") {
			y, l = y+5, " "+l[1:]
		}
		x := 0
		for cell := range strings.SplitSeq(l, "  ") {
			if trimmed := strings.TrimSpace(cell); trimmed != "" {
				fmt.Fprintf(&content, "BT /F 10 Tf %d %d Td (%s) Tj ET\n", 40+6*(x+strings.Index(cell, trimmed)), y, trimmed)
			}
			x += len(cell) + 2
		}
	}
	return sheet{content: content.String()}
}

var scan = sheet{content: "q 500 0 0 700 40 40 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"}

func document(trailer string, sheets ...sheet) []byte {
	objects := []string{"<</Type/Catalog/Pages 2 0 R>>", "", "<</Type/Font/Subtype/Type1/BaseFont/Courier/Encoding/WinAnsiEncoding>>"}
	kids := ""
	for _, s := range sheets {
		rotate := 0
		if s.rotated {
			rotate, s.content = 90, "0 1 -1 0 842 0 cm\n"+s.content
		}
		kids += fmt.Sprintf("%d 0 R ", len(objects)+1)
		objects = append(objects,
			fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 842 842]/Rotate %d/Resources<</Font<</F 3 0 R>>>>/Contents %d 0 R>>", rotate, len(objects)+2),
			fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(s.content), s.content))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Count %d/Kids[%s]>>", len(sheets), kids)
	out, index := []byte("%PDF-1.4\n"), fmt.Appendf(nil, "xref\n0 %d\n0000000000 65535 f \n", len(objects)+1)
	for i, object := range objects {
		index = fmt.Appendf(index, "%010d 00000 n \n", len(out))
		out = fmt.Appendf(out, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(out, "%strailer\n<</Size %d/Root 1 0 R%s>>\nstartxref\n%d\n%%%%EOF\n", index, len(objects)+1, trailer, len(out))
}

// printed returns the rows with "|" between cells, or the error; and the warnings.
func printed(t testing.TB, data []byte) (table, warned string) {
	rows, warnings := Rows(t.Context(), bytes.NewReader(data), int64(len(data)), "")
	var lines []string
	err := rows(func(number int, cells []grid.Cell) error {
		texts := make([]string, len(cells))
		for i, c := range cells {
			texts[i] = string(c.Text)
		}
		if lines = append(lines, strings.Join(texts, "|")); number != len(lines) {
			t.Errorf("row %d has number %d", len(lines), number)
		}
		return nil
	})
	if err != nil {
		return "error: " + err.Error(), ""
	}
	return strings.Join(lines, "\n"), strings.Join(warnings(), "\n")
}
