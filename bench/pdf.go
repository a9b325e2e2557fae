package main

import (
	"fmt"
	"io"
	"strings"
)

const (
	pdfColumns  = 8 // those before the first that may hold a comma
	pdfPageRows = 50
)

// writePDF prints the generator's first columns as a table, with the header on each page.
func writePDF(w io.Writer, g generator) error {
	objects := []string{"<< /Type /Catalog /Pages 2 0 R >>", "", "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>"}
	var pages []string
	for first := int64(1); first <= g.rows; first += pdfPageRows {
		var text strings.Builder
		y := 570
		for line := range strings.Lines(string(g.appendRows(g.header(asCSV), asCSV, first, min(pdfPageRows, g.rows-first+1)))) {
			for i, value := range strings.Split(line, ",")[:pdfColumns] {
				fmt.Fprintf(&text, "BT /F 7 Tf %d %d Td (%s) Tj ET\n", 20+100*i, y, value)
			}
			y -= 10
		}
		objects = append(objects, fmt.Sprintf("<< /Length %d >>\nstream\n%sendstream", text.Len(), &text))
		objects = append(objects, fmt.Sprintf(
			"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 842 595] /Resources << /Font << /F 3 0 R >> >> /Contents %d 0 R >>", len(objects)))
		pages = append(pages, fmt.Sprintf("%d 0 R", len(objects)))
	}
	objects[1] = fmt.Sprintf("<< /Type /Pages /Count %d /Kids [%s] >>", len(pages), strings.Join(pages, " "))
	var body, index strings.Builder
	body.WriteString("%PDF-1.4\n")
	for i, object := range objects {
		fmt.Fprintf(&index, "%010d 00000 n \n", body.Len())
		fmt.Fprintf(&body, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	_, err := fmt.Fprintf(w, "%sxref\n0 %d\n0000000000 65535 f \n%strailer\n<< /Size %[2]d /Root 1 0 R >>\nstartxref\n%[4]d\n%%%%EOF\n",
		&body, len(objects)+1, &index, body.Len())
	return err
}
