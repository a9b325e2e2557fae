package ingest

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"

	"sluice/internal/column"
	"sluice/internal/dataset"
)

// jsonFormat reads one array of objects, or objects one after another.
type jsonFormat struct{ array bool }

func (f jsonFormat) cut(data []byte, first bool) int {
	if f.array {
		return cutArray(data, first)
	}
	// A closing brace, a line break and an opening brace can only lie between two rows.
	for end := len(data); ; {
		if end = bytes.LastIndexByte(data[:end], '\n'); end < 0 {
			return cutObjects(data)
		}
		before, after := bytes.TrimRight(data[:end], " \t\r\n"), bytes.TrimLeft(data[end:], " \t\r\n")
		if bytes.HasSuffix(before, []byte("}")) && bytes.HasPrefix(after, []byte("{")) {
			return end + 1
		}
		end = len(before)
	}
}

func cutArray(data []byte, first bool) int {
	depth := 1
	if first {
		depth = 0
	}
	return lastAtDepth(data, depth, ',', 1)
}

func cutObjects(data []byte) int { return lastAtDepth(data, 0, '}', 0) }

// lastAtDepth returns the place after the last mark that leaves the nesting at want, or 0.
func lastAtDepth(data []byte, depth int, mark byte, want int) (end int) {
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			i = stringEnd(data, i)
			continue
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
		if data[i] == mark && depth == want {
			end = i + 1
		}
	}
	return end
}

// jsonRows flattens rows into a block.
type jsonRows struct {
	jsonScanner
	block   block
	known   *guess
	scratch *scratch
	root    jsonField
	columns map[string]*jsonColumn // by folded name
	emit    func(block) error
	flatten int // objects below this depth stay whole
	// headers go into each row. named has their fields, and those of forms.
	headers []namedCell
	named   map[string]*jsonField
}

// jsonField is a key at one place in the rows.
type jsonField struct {
	path     string
	name     string // of its column; empty if it is left out
	whole    bool   // a declared column takes an object as one value
	column   *jsonColumn
	children map[string]*jsonField
	// Each field remembers what came next, and the leads within a value that is kept whole.
	firstChild, following lead
	within                *lead
}

type jsonColumn struct {
	blockColumn
	// spelling is the dataset's name for the column, and filledBy the field that last gave it a value.
	spelling string
	filledBy *jsonField
	// clashes counts the extra values in the row clashRow.
	clashes, clashRow int
}

func (f jsonFormat) read(c chunk, known *guess, scratch *scratch, emit func(block) error) error {
	return readJSON(c, known, scratch, emit, func(r *jsonRows) {
		if f.array {
			r.document(c.first, c.last, r.readRow)
		} else {
			r.objects(r.readRow)
		}
	})
}

// readJSON emits the rows that walk reads from a chunk.
func readJSON(c chunk, known *guess, scratch *scratch, emit func(block) error, walk func(*jsonRows)) error {
	if err := checkUTF8(c.data, c.line, '\n'); err != nil {
		return err
	}
	r := &jsonRows{known: known, scratch: scratch, columns: map[string]*jsonColumn{}, emit: emit, flatten: MaxDepth}
	r.data, r.line, r.block = c.data, c.line, block{data: c.data, lines: scratch.lines[:0]}
	if walk(r); r.err == nil {
		r.err = r.flush()
	}
	scratch.lines = r.block.lines
	for _, c := range r.block.columns {
		scratch.spare = append(scratch.spare, c.cells[:0])
	}
	return r.err
}

func (r *jsonRows) readRow() bool {
	line := r.line
	return r.object(&r.root, 0) && r.endRow(line)
}

func (r *jsonRows) endRow(line int) bool {
	if len(r.headers) > 0 && !r.setNamed(r.headers, true) {
		return false
	}
	r.block.lines = append(r.block.lines, line)
	if rows := len(r.block.lines); rows == maxBlockRows || rows*len(r.block.columns) >= maxBlockCells {
		r.err = r.flush()
	}
	return r.err == nil
}

func (r *jsonRows) flush() error {
	b := r.block
	b.columns = slices.DeleteFunc(slices.Clone(b.columns), func(c *blockColumn) bool { return len(c.cells) == 0 })
	for _, c := range b.columns {
		c.padTo(len(b.lines))
	}
	err := r.emit(b)
	r.block.lines = r.block.lines[:0]
	for _, c := range r.columns {
		c.cells, c.clashRow = c.cells[:0], -1
	}
	return err
}

func (c *blockColumn) padTo(rows int) {
	if missing := rows - len(c.cells); missing > 0 {
		c.cells = append(c.cells, make([]column.Cell, missing)...)
	}
}

func (r *jsonRows) object(parent *jsonField, depth int) bool {
	if depth >= MaxDepth {
		return r.enter(depth)
	}
	opened, row := r.at, len(r.block.lines)
	for link := &parent.firstChild; ; link = link.next {
		if r.at, link = r.usualMembers(r.at, link, row); !r.passLead(link) && !r.relink(link, parent, depth) {
			return r.err == nil && (link != &parent.firstChild || depth == 0 || r.set(parent, r.nested(opened)))
		}
		if !r.value(link.field, depth+1) {
			return false
		}
	}
}

// value gives a field the value at the scanner.
func (r *jsonRows) value(f *jsonField, depth int) bool {
	if r.next()|0x20 == '{' {
		return r.nestedValue(f, depth)
	}
	start := r.at
	spelling, escaped, ok := r.skipScalar()
	var cell column.Cell
	switch {
	case !ok:
		return false
	case escaped:
		cell = column.NewCell(start+1, start+1+unescape(r.data[start+1:r.at-1]), spelling)
	case spelling == column.Quoted:
		cell = column.NewCell(start+1, r.at-1, spelling)
	case spelling != column.Missing:
		cell = column.NewCell(start, r.at, spelling)
	}
	return f.name == "" || r.set(f, cell)
}

// relink reads the lead of a member that was not expected. It is false at the object's end too.
func (r *jsonRows) relink(link *lead, parent *jsonField, depth int) bool {
	key := r.learn(link, link == &parent.firstChild)
	if key == nil {
		return false
	}
	f := r.field(parent, key, depth)
	if f != nil {
		link.field, link.next = f, &f.following
	}
	return f != nil
}

func (r *jsonRows) field(parent *jsonField, quoted []byte, depth int) *jsonField {
	if f := parent.children[string(quoted)]; f != nil {
		return f
	}
	path := string(bytes.TrimSpace(unquoted(quoted)))
	if depth > 0 {
		path = parent.path + "." + path
	}
	f := r.newField(path)
	if f == nil {
		return nil
	}
	if parent.children == nil {
		parent.children = map[string]*jsonField{}
	}
	parent.children[string(quoted)] = f
	return f
}

func (r *jsonRows) newField(path string) *jsonField {
	if path, r.err = columnName(path, r.line); r.err != nil {
		return nil
	}
	f := &jsonField{path: cmp.Or(path, "column")}
	f.name = r.known.target(f.path)
	f.whole = r.known.declared[column.Fold(f.name)]
	return f
}

// nestedValue reads the object or array at the scanner.
func (r *jsonRows) nestedValue(f *jsonField, depth int) bool {
	start := r.at
	if f.name != "" && r.data[start] == '{' && !f.whole && depth <= r.flatten {
		return r.object(f, depth)
	}
	return r.skipValue(depth, &f.within) && (f.name == "" || r.set(f, r.nested(start)))
}

// nested returns the array or object that began at start and has just been passed.
func (r *jsonRows) nested(start int) column.Cell {
	return column.NewCell(start, start+compact(r.data[start:r.at]), column.Nested)
}

func (r *jsonRows) set(f *jsonField, cell column.Cell) bool {
	row := len(r.block.lines)
	if f.column == nil {
		if f.column = r.column(f.name); f.column == nil {
			return false
		}
	}
	c := f.column
	if len(c.cells) > row {
		// Two fields of this row share a name. The one spelled like the column keeps it.
		if f.path == c.spelling && c.filledBy.path != c.spelling {
			cell, c.cells[row] = c.cells[row], cell
			f, c.filledBy = c.filledBy, f
		}
		if c = r.freeColumn(c, f.name, row); c == nil {
			return false
		}
	}
	c.padTo(row)
	c.cells, c.filledBy = append(c.cells, cell), f
	return true
}

// freeColumn returns the first of name_2, name_3 and so on that has no value in this row.
func (r *jsonRows) freeColumn(taken *jsonColumn, name string, row int) *jsonColumn {
	if taken.clashRow != row {
		taken.clashRow, taken.clashes = row, 0
	}
	for {
		taken.clashes++
		if c := r.column(name + "_" + strconv.Itoa(taken.clashes+1)); c == nil || len(c.cells) <= row {
			return c
		}
	}
}

func (r *jsonRows) column(name string) *jsonColumn {
	if c := r.columns[column.Fold(name)]; c != nil {
		return c
	}
	if len(r.columns) == dataset.MaxColumns {
		r.err = refuseAt(r.line, "%v", dataset.ErrTooManyColumns)
		return nil
	}
	known, _ := r.known.lookUp(name)
	c := &jsonColumn{name: name, spelling: known.Name, clashRow: -1}
	if last := len(r.scratch.spare) - 1; last >= 0 {
		c.cells, r.scratch.spare = r.scratch.spare[last], r.scratch.spare[:last]
	}
	r.columns[column.Fold(name)], r.block.columns = c, append(r.block.columns, &c.blockColumn)
	return c
}
