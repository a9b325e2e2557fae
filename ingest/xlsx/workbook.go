// Package xlsx reads and writes Excel workbooks as streams. It reads what cells hold, not what they show.
package xlsx

import (
	"archive/zip"
	"bufio"
	"io"
	"net/url"
	"path"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"sluice/ingest/unpack"
)

const (
	usualMain = "xl/workbook.xml"
	// largestList bounds the bytes of the parts that list tabs and links.
	largestList = 16 << 20
)

// Sheet is a tab of cells.
type Sheet struct {
	Name   string
	Hidden bool
}

type tab struct {
	Sheet
	part string
	odd  [oddities]tally
}

// Workbook is an open workbook, for one goroutine at a time.
type Workbook struct {
	archive *unpack.Archive
	parts   map[string]*zip.File
	tabs    []tab

	from1904     bool
	uncalculated bool           // its writer asks for formulas to be calculated on opening
	formats      []numberFormat // by style
	stringsPart  string
	strings      *sharedStrings // nil until a tab is read
}

// Is reports whether the file is a zip that is a workbook, even a damaged one.
func Is(file io.ReaderAt, size int64) bool {
	w, err := openParts(file, size)
	if err != nil {
		return false
	}
	_, err = w.mainPart()
	return err == nil
}

// Open reads a workbook's list of tabs and its styles.
func Open(file io.ReaderAt, size int64) (*Workbook, error) {
	w, err := openParts(file, size)
	if err != nil {
		return nil, err
	}
	main, err := w.mainPart()
	if err != nil {
		return nil, err
	}
	links, err := w.links(main)
	if err != nil {
		return nil, err
	}
	if err := w.scanList(main, func(s *scanner) { w.readTabs(s, links) }); err != nil {
		return nil, err
	}
	if len(w.tabs) == 0 {
		return nil, refuse("the workbook has no tab of cells; send one that holds the data")
	}
	w.stringsPart = w.find(links, "sharedStrings", "xl/sharedStrings.xml")
	if styles := w.find(links, "styles", "xl/styles.xml"); styles != "" {
		if err := w.scan(styles, func(s *scanner) { w.formats = readFormats(s) }); err != nil {
			return nil, err
		}
	}
	return w, nil
}

// Sheets lists the worksheets in the order of their tabs. Charts are left out.
func (w *Workbook) Sheets() []Sheet {
	sheets := make([]Sheet, len(w.tabs))
	for i, t := range w.tabs {
		sheets[i] = t.Sheet
	}
	return sheets
}

// Close frees the workbook's text. It leaves the file open.
func (w *Workbook) Close() { w.strings = nil }

func openParts(file io.ReaderAt, size int64) (*Workbook, error) {
	archive, err := unpack.OpenArchive(file, size)
	if err != nil {
		return nil, err
	}
	w := &Workbook{archive: archive, parts: map[string]*zip.File{}}
	for _, f := range archive.Files {
		w.parts[partKey(f.Name)] = f
	}
	return w, nil
}

// partKey evens out the ways in which writers spell a part's name.
func partKey(name string) string {
	if plain, err := url.PathUnescape(name); err == nil {
		name = plain
	}
	return strings.ToLower(path.Clean("/" + strings.ReplaceAll(name, `\`, "/")))
}

func (w *Workbook) part(name string) *zip.File { return w.parts[partKey(name)] }

func (w *Workbook) mainPart() (string, error) {
	if w.part(usualMain) != nil {
		return usualMain, nil
	}
	links, err := w.links("")
	if err != nil {
		return "", err
	}
	main, isWorkbook := w.find(links, "officeDocument", usualMain), false
	if strings.HasSuffix(main, ".xml") {
		err = w.scan(main, func(s *scanner) { isWorkbook = s.child(0) && s.is("workbook") })
	}
	if err == nil && !isWorkbook {
		err = refuse("the file is not an Excel workbook; save it as .xlsx or CSV")
	}
	return main, err
}

// scan gives read a scanner of one part, and returns the scanner's error.
func (w *Workbook) scan(name string, read func(*scanner)) error {
	f := w.part(name)
	if f == nil {
		return damaged("it has no part %.100q", name)
	}
	content, err := w.archive.Open(f)
	if err != nil {
		return err
	}
	defer content.Close()
	peeker := bufio.NewReader(content)
	var from io.Reader = peeker
	// An error here comes again at the next read.
	if mark, _ := peeker.Peek(2); string(mark) == "\xff\xfe" || string(mark) == "\xfe\xff" {
		from = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Reader(peeker)
	}
	s := newScanner(from, 64<<10)
	read(s)
	return s.err
}

// scanList is scan for a part whose content is kept in memory.
func (w *Workbook) scanList(name string, read func(*scanner)) error {
	if f := w.part(name); f != nil && f.UncompressedSize64 > largestList {
		return refuse("the workbook's part %.100q is over %d MiB; copy the tab to a new workbook, or save it as CSV", name, largestList>>20)
	}
	return w.scan(name, read)
}

type link struct{ kind, part string }

// links returns what a part refers to, by id. The part "" is the package.
func (w *Workbook) links(part string) (map[string]link, error) {
	folder, name := path.Split(part)
	links := map[string]link{}
	return links, w.scanList(folder+"_rels/"+name+".rels", func(s *scanner) {
		for s.descendant(0) {
			if !s.is("Relationship") {
				continue
			}
			target := s.attribute("Target")
			if !strings.HasPrefix(target, "/") {
				target = folder + target
			}
			// Strict OOXML differs only before the type's last word.
			links[s.attribute("Id")] = link{path.Base(s.attribute("Type")), target}
		}
	})
}

// find returns the part linked as kind, else the usual one if it is there, else "".
func (w *Workbook) find(links map[string]link, kind, usual string) string {
	for _, l := range links {
		if l.kind == kind && w.part(l.part) != nil {
			return l.part
		}
	}
	if w.part(usual) != nil {
		return usual
	}
	return ""
}

func (w *Workbook) readTabs(s *scanner, links map[string]link) {
	for s.descendant(0) {
		switch {
		case s.is("workbookPr") && s.depth == 2: // extensions have one too
			w.from1904 = isTrue(s.attribute("date1904"))
		case s.is("calcPr"):
			w.uncalculated = isTrue(s.attribute("fullCalcOnLoad"))
		case s.is("sheet"):
			name, id := string(unescape([]byte(s.attribute("name")), 0)), s.attribute("id")
			hidden := strings.HasSuffix(strings.ToLower(s.attribute("state")), "hidden")
			if l, ok := links[id]; l.kind == "worksheet" {
				w.tabs = append(w.tabs, tab{Sheet: Sheet{strings.ToValidUTF8(name, "?"), hidden}, part: l.part})
			} else if !ok && !hidden { // old macro modules are hidden tabs with no part
				s.fail(damaged("tab %.100q has no content", name))
			}
		}
	}
}

func isTrue(value string) bool { return value == "1" || value == "true" }
