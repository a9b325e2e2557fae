package ingest

import (
	"bufio"
	"bytes"
	"io"
	"path"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"sluice/ingest/grid"
	"sluice/internal/column"
	"sluice/internal/dataset"
)

var markup = regexp.MustCompile(`^<(?i:!doctype|html|\?xml|table)\b`)

// text reads CSV, JSON or NDJSON. It goes by the name's ending if that is telling, and else by the
// first character.
func (o *opener) text(p *pass) error {
	if _, err := o.file.Content.Seek(0, io.SeekStart); err != nil {
		return err
	}
	decoder := transform.Transformer(transform.Nop)
	if encoding, err := htmlindex.Get(o.rules.Read.Encoding); err == nil && encoding != unicode.UTF8 {
		decoder, p.reading.Encoding = encoding.NewDecoder(), o.rules.Read.Encoding
	}
	c, err := newChunker(transform.NewReader(bufio.NewReaderSize(o.file.Content, 256<<10), unicode.BOMOverride(decoder)))
	if err != nil {
		return err
	}
	text := bytes.TrimLeft(c.data, " \t\r\n")
	array, ending := bytes.HasPrefix(text, []byte("[")), strings.ToLower(path.Ext(o.file.Name))
	switch {
	case len(text) == 0 && c.ended:
		return dataset.Refuse("the file is empty")
	case bytes.IndexByte(text[:min(len(text), 512)], 0) >= 0:
		return refuseAt(1, "the file is not text, nor a format that Sluice reads; if it is UTF-16, set read.encoding, and else save it as CSV")
	case markup.Match(text):
		return refuseAt(1, "the file is HTML or XML, perhaps an error page saved in place of the data; save its table as CSV or .xlsx")
	case ending == ".xlsx", ending == ".parquet", ending == ".pdf":
		return dataset.Refuse("the name ends in %s, but the file does not start as one does; it is damaged, or in another format", ending)
	case ending == ".csv", ending == ".tsv":
	case ending == ".json", ending == ".ndjson", ending == ".jsonl", array, bytes.HasPrefix(text, []byte("{")):
		if p.reading.Format = "ndjson"; array {
			p.reading.Format = "json"
		}
		return c.submit(p, jsonFormat{array})
	}
	return o.csv(p, c)
}

func (o *opener) csv(p *pass, c *chunker) error {
	read := o.rules.Read
	for _, step := range read.Recipe {
		if step.HeaderRows != nil {
			read.SkipRows = step.HeaderRows[len(step.HeaderRows)-1] - 1 // the delimiter shows from there on
		}
	}
	s, err := findDialect(c.data, c.ended, read)
	if err != nil {
		return err
	}
	p.known = new(*p.known)
	p.known.delimiter, p.reading.Format, p.reading.Delimiter, c.newline = string(s.delimiter), "csv", string(s.delimiter), s.newline
	if len(read.Recipe) > 0 {
		return o.grid(p, s.rows(c))
	}
	return s.readTable(p, c, read.Header)
}

// rows reads a CSV file one record at a time.
func (d dialect) rows(c *chunker) grid.Rows {
	return func(emit func(int, []grid.Cell) error) error {
		found := make([]column.Cell, dataset.MaxColumns)
		var cells []grid.Cell
		if sep := sepLine.Find(c.data); sep != nil {
			c.skip(len(sep), 2)
		}
		return c.each(&csvFormat{dialect: d}, func(next chunk, done func()) error {
			defer done()
			if err := checkUTF8(next.data, next.line, d.newline); err != nil {
				return err
			}
			for s := (csvScanner{dialect: d, data: next.data, line: next.line}); s.at < len(s.data); {
				line := s.line
				_, filled, err := s.record(found, 1, len(found))
				if err == nil && filled > len(found) {
					err = refuseAt(line, "the row has more than %d fields", len(found))
				}
				if cells = cells[:0]; err == nil && filled > 0 {
					for _, cell := range found[:filled] {
						cells = append(cells, grid.Cell{Text: cell.In(next.data)})
					}
					err = emit(line, cells)
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
	}
}
