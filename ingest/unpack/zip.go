package unpack

import (
	"archive/zip"
	"bufio"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/klauspost/compress/flate"
)

// largestDirectory bounds the memory that a zip's list of files takes.
const largestDirectory = 8 << 20

// Archive is an open zip file, for one goroutine at a time.
type Archive struct {
	Files []*zip.File
	in    *meteredFile
}

type meteredFile struct {
	meter
	from   io.ReaderAt
	listed bool
}

func (m *meteredFile) ReadAt(p []byte, at int64) (int, error) {
	if !m.listed && m.consumed > largestDirectory {
		return m.note(0, refuse("the zip file holds too many files; send one data file at a time"))
	}
	return m.note(m.from.ReadAt(p, at))
}

// OpenArchive reads a zip's list of files.
func OpenArchive(file io.ReaderAt, size int64) (*Archive, error) {
	in := &meteredFile{from: io.NewSectionReader(file, 0, size), kind: "zip"}
	r, err := zip.NewReader(in, size)
	if errors.Is(err, zip.ErrFormat) && in.failure == nil {
		return nil, refuse("the zip file or workbook is cut short or damaged; send the whole file again")
	}
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // names are never used as paths
		return nil, in.blame(err)
	}
	in.listed = true
	r.RegisterDecompressor(zip.Deflate, func(packed io.Reader) io.ReadCloser {
		return flate.NewReader(bufio.NewReaderSize(packed, 64<<10))
	})
	return &Archive{Files: r.File, in: in}, nil
}

// Open unpacks one of the archive's files.
func (a *Archive) Open(f *zip.File) (io.ReadCloser, error) {
	if f.Flags&1 != 0 {
		return nil, refuse("the zip file is encrypted; unzip it and send %q, or zip it again without a password", f.Name)
	}
	if err := checkExpansion("zip", f.CompressedSize64, f.UncompressedSize64); err != nil {
		return nil, err
	}
	a.in.consumed = 0
	r, err := f.Open()
	if errors.Is(err, zip.ErrAlgorithm) {
		return nil, refuse("the zip file uses compression method %d, which is not supported; zip it again with Deflate, or use gzip", f.Method)
	}
	if err != nil {
		return nil, a.in.blame(err)
	}
	return a.in.guard(r), nil
}

// documents are the formats that are zips inside, by a file that gives each away.
var documents = map[string]string{
	"META-INF/manifest.xml": "an OpenDocument file, such as .ods; save it as .xlsx or CSV",
	"word/document.xml":     "a Word document; copy its table into a spreadsheet and save that as .xlsx or CSV",
	"ppt/presentation.xml":  "a PowerPoint presentation; copy its table into a spreadsheet and save that as .xlsx or CSV",
	"xl/workbook.bin":       "a binary workbook (.xlsb); save it as .xlsx or CSV",
	"Index/Document.iwa":    "an Apple Numbers or Pages file; export it as .xlsx or CSV",
}

// Zip unpacks the only data file in a zip.
func Zip(file io.ReaderAt, size int64) (name string, content io.ReadCloser, err error) {
	a, err := OpenArchive(file, size)
	if err != nil {
		return "", nil, err
	}
	var data []*zip.File
	for _, f := range a.Files {
		if what, ok := documents[f.Name]; ok {
			return "", nil, refuse("this is %s", what)
		}
		if isData(f.Name) {
			data = append(data, f)
		}
	}
	switch len(data) {
	case 0:
		return "", nil, refuse("the zip file holds no data file; zip the file itself and send it again")
	case 1:
		content, err = a.Open(data[0])
		return path.Base(slashed(data[0].Name)), content, err
	}
	return "", nil, refuse("the zip file holds %d files (%s); unzip it and send them one at a time", len(data), listNames(data))
}

func slashed(name string) string { return "/" + strings.ReplaceAll(name, `\`, "/") }

// isData is false for folders, and for what macOS and Windows leave in them.
func isData(name string) bool {
	name = slashed(name)
	if strings.HasSuffix(name, "/") {
		return false
	}
	name = strings.ToLower(path.Clean(name))
	return !strings.Contains(name, "/.") && !strings.Contains(name, "/__macosx/") &&
		path.Base(name) != "thumbs.db" && path.Base(name) != "desktop.ini"
}

func listNames(files []*zip.File) string {
	const most = 10
	var names []string
	for _, f := range files[:min(most, len(files))] {
		names = append(names, fmt.Sprintf("%.100q", f.Name))
	}
	if len(files) > most {
		names = append(names, "…")
	}
	return strings.Join(names, ", ")
}
