// Package pdf reads the table of a text PDF, across pages.
//
// Characters become pieces of text and lines (lines.go). On each page the table's lines are told
// from the rest (extent.go), gaps common to them give columns (columns.go), and the distances
// between them give rows (rows.go, wrap.go). table.go lines the pages up, and wide.go refuses
// those that hold further columns.
package pdf

import (
	"context"
	"fmt"
	"io"
	"sync"

	"sluice/ingest/grid"
)

const (
	maxFileSize  = 128 << 20
	maxPages     = 2000
	maxChars     = 10_000_000
	maxPageChars = 200_000
	maxWarnings  = 8 // of each kind
)

// Rows returns the table, header first. The file is read when rows is first called; after that,
// warnings says what was left out or is in doubt. The engine keeps its code in folder, unless that is empty.
func Rows(ctx context.Context, file io.ReaderAt, size int64, folder string) (rows grid.Rows, warnings func() []string) {
	t := new(table)
	read := sync.OnceValue(func() error {
		pages, err := extract(ctx, file, size, folder)
		if err != nil {
			return err
		}
		return t.read(ctx, pages)
	})
	rows = func(emit func(int, []grid.Cell) error) error {
		if err := read(); err != nil {
			return err
		}
		var cells []grid.Cell
		for i, row := range t.rows {
			if err := ctx.Err(); err != nil {
				return err
			}
			cells = cells[:0]
			for _, text := range row {
				cells = append(cells, grid.Cell{Text: []byte(text)})
			}
			if err := emit(i+1, cells); err != nil {
				return err
			}
		}
		return nil
	}
	return rows, func() []string { return append(t.doubts.list("in doubt"), t.omitted.list("left out")...) }
}

// notes keeps the first few warnings of a kind, and counts the rest.
type notes struct {
	first []string
	more  int
}

func (n *notes) add(page int, format string, args ...any) {
	if len(n.first) == maxWarnings {
		n.more++
		return
	}
	n.first = append(n.first, fmt.Sprintf("page %d: ", page)+fmt.Sprintf(format, args...))
}

func (n *notes) list(kind string) []string {
	out := append([]string(nil), n.first...)
	if n.more > 0 {
		out = append(out, fmt.Sprintf("%d more lines were %s", n.more, kind))
	}
	return out
}
