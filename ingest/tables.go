package ingest

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"sluice/ingest/grid"
	"sluice/ingest/parquetfile"
	"sluice/ingest/pdf"
	"sluice/ingest/xlsx"
	"sluice/internal/column"
	"sluice/internal/dataset"
	"sluice/internal/worker"
)

// gridDialect carries rows of cells into the CSV reader, so that headers, titles and spellings
// are dealt with once. Text is quoted, and typed values are not.
var gridDialect = dialect{delimiter: 0x1f, newline: 0x1e}

// grid reads rows after the dataset's recipe has cleaned them.
func (o *opener) grid(p *pass, rows grid.Rows) error {
	read := o.rules.Read
	rows, hasHeader := applyRecipe(rows, read)
	if p.reading.Recipe = len(read.Recipe) > 0; hasHeader {
		read.Header = new(true)
	}
	text, w := io.Pipe()
	written := make(chan struct{})
	go func() {
		var err error
		defer close(written)
		defer func() { _ = w.CloseWithError(err) }()
		defer worker.Recover(&err)
		err = writeGrid(w, rows)
	}()
	defer func() {
		_ = text.Close()
		<-written
	}()
	c, err := newChunker(text)
	if err != nil {
		return err
	}
	c.newline = gridDialect.newline
	s := takeSample(gridDialect, c.data, 0, c.ended, 1)
	if len(s.records) == 0 {
		return dataset.Refuse("there are no rows to read")
	}
	return s.readTable(p, c, read.Header)
}

func writeGrid(w io.Writer, rows grid.Rows) error {
	out, line := bufio.NewWriterSize(w, 64<<10), 1
	err := rows(func(number int, cells []grid.Cell) error {
		b := out.AvailableBuffer()
		for ; line < number; line++ {
			b = append(b, gridDialect.newline)
		}
		for i, cell := range cells {
			if i > 0 {
				b = append(b, gridDialect.delimiter)
			}
			if text := bytes.TrimSpace(cell.Text); cell.Typed {
				b = append(b, text...)
			} else if bytes.IndexByte(text, '"') < 0 {
				b = append(append(append(b, '"'), text...), '"')
			} else {
				b = append(append(append(b, '"'), bytes.ReplaceAll(text, []byte(`"`), []byte(`""`))...), '"')
			}
		}
		line++
		_, err := out.Write(append(b, gridDialect.newline))
		return err
	})
	return cmp.Or(err, out.Flush())
}

// refusing makes a reader's own errors the file's fault. The file is whole on local disk by now.
func (o *opener) refusing(rows grid.Rows) grid.Rows {
	return func(emit func(int, []grid.Cell) error) error {
		var passed error
		err := rows(func(number int, cells []grid.Cell) error {
			passed = emit(number, cells)
			return passed
		})
		if err != nil && passed == nil && o.ctx.Err() == nil {
			return dataset.Refuse("%v", err)
		}
		return err
	}
}

func (o *opener) pdf(file io.ReaderAt, size int64) source {
	return func(p *pass) error {
		p.reading.Format = "pdf"
		rows, warnings := pdf.Rows(o.ctx, file, size, o.folder)
		err := o.grid(p, o.refusing(rows))
		p.warn(warnings()...)
		return err
	}
}

func (o *opener) workbook(file io.ReaderAt, size int64) (source, error) {
	book, err := xlsx.Open(file, size)
	if err != nil {
		return nil, dataset.Refuse("%v", err)
	}
	o.closers = append(o.closers, func() { book.Close() })
	sheet, warning, err := o.chooseSheet(book)
	if err != nil {
		return nil, err
	}
	o.reading.Format, o.reading.Sheet = "xlsx", o.reading.Sheets[sheet]
	return func(p *pass) error {
		p.known = new(*p.known)
		p.known.workbook = true
		err := o.grid(p, o.refusing(book.Rows(sheet)))
		p.warn(append(warning, book.Warnings()...)...)
		return err
	}, nil
}

// chooseSheet takes the tab that was asked for, else the one that was read last time, else the
// first with a table in it.
func (o *opener) chooseSheet(book *xlsx.Workbook) (sheet int, warning []string, err error) {
	var shown []int
	for i, s := range book.Sheets() {
		if o.reading.Sheets = append(o.reading.Sheets, s.Name); !s.Hidden {
			shown = append(shown, i)
		}
	}
	names := o.reading.Sheets
	find := func(name string) int {
		return slices.IndexFunc(names, func(s string) bool { return column.Fold(s) == column.Fold(name) })
	}
	asked := cmp.Or(o.file.Sheet, o.rules.Read.Sheet)
	if sheet = find(asked); sheet >= 0 && asked != "" {
		return sheet, nil, nil
	}
	if o.file.Sheet != "" || asked != "" && len(shown) != 1 {
		return 0, nil, dataset.Refuse("the workbook has no tab %q; it has %s", asked, listed(names))
	}
	if was := o.rules.remembered; was != nil && find(was.Sheet) >= 0 {
		return find(was.Sheet), nil, nil
	}
	var filled []int // those with a table come first
	tables := 0
	for _, i := range shown {
		switch rows := countWideRows(book.Rows(i)); {
		case rows > 1:
			filled, tables = slices.Insert(filled, tables, i), tables+1
		case rows >= 0:
			filled = append(filled, i)
		}
	}
	if len(filled) == 0 {
		return 0, nil, dataset.Refuse("the workbook has no tab with values that is not hidden; it has %s", listed(names))
	}
	if len(filled) > 1 || asked != "" {
		warning = []string{fmt.Sprintf("the tab %q was read, of %s; choose another with read.sheet", names[filled[0]], strings.Join(names, ", "))}
	}
	return filled[0], warning, nil
}

// errEnough ends a reading early.
var errEnough = errors.New("enough rows")

// countWideRows returns how many of a tab's first rows have several cells, or -1 if it is empty.
func countWideRows(rows grid.Rows) int {
	seen, wide := 0, 0
	err := rows(func(_ int, cells []grid.Cell) error {
		if seen++; len(cells) > 1 {
			wide++
		}
		if wide > 1 || seen == sampleRecords {
			return errEnough
		}
		return nil
	})
	if seen == 0 && err == nil {
		return -1
	}
	return wide
}

func (o *opener) parquet(file io.ReaderAt, size int64) source {
	return func(p *pass) error {
		p.reading.Format = "parquet"
		var names []string
		var passed error
		row := 1
		err := parquetfile.Read(file, size, func(headings []string, rows column.Frame) error {
			if names == nil {
				if names, passed = p.known.claimNames(headings, 0); passed != nil {
					return passed
				}
			}
			c := chunk{line: row, first: row == 1}
			row, passed = row+rows.Len, cmp.Or(o.ctx.Err(), p.submit(typedRows{names, rows}, c, func() {}))
			return passed
		})
		if err != nil && passed == nil {
			return dataset.Refuse("%v", err)
		}
		return err
	}
}

// typedRows are rows from a format that has types of its own.
type typedRows struct {
	names []string
	column.Frame
}

func (t typedRows) read(c chunk, _ *guess, _ *scratch, emit func(block) error) error {
	b := block{lines: make([]int, t.Len)}
	for i := range b.lines {
		b.lines[i] = c.line + i
	}
	for i, name := range t.names {
		if name != "" {
			b.columns = append(b.columns, &blockColumn{name: name, vector: t.Columns[i]})
		}
	}
	return emit(b)
}
