package unpack

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var kinds = []string{"gzip", "zstd", "zip"}

func pack(kind string, content []byte) []byte {
	var out bytes.Buffer
	switch kind {
	case "gzip":
		w := gzip.NewWriter(&out)
		must(w.Write(content))
		must(0, w.Close())
	case "zstd":
		return must(zstd.NewWriter(nil)).EncodeAll(content, nil)
	case "zip":
		w := zip.NewWriter(&out)
		must(must(w.Create("a.csv")).Write(content))
		must(0, w.Close())
	}
	return out.Bytes()
}

// zipOf stores each file's name as its content.
func zipOf(names ...string) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, name := range names {
		if f := must(w.CreateHeader(&zip.FileHeader{Name: name})); !strings.HasSuffix(name, "/") {
			must(io.WriteString(f, name))
		}
	}
	must(0, w.Close())
	return out.Bytes()
}

func rawZip(header zip.FileHeader) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	must(w.CreateRaw(&header))
	must(0, w.Close())
	return out.Bytes()
}

func unpackTo(to io.Writer, kind string, file io.ReaderAt, size int) (err error) {
	var content io.ReadCloser
	if kind == "zip" {
		_, content, err = Zip(file, int64(size))
	} else {
		content, err = Stream(kind, io.NewSectionReader(file, 0, int64(size)))
	}
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = io.Copy(to, content)
	return err
}

func unpacked(kind string, packed []byte) (string, error) {
	var out strings.Builder
	err := unpackTo(&out, kind, bytes.NewReader(packed), len(packed))
	return out.String(), err
}

func wantRefusal(t *testing.T, err error, part string) {
	t.Helper()
	if _, ok := errors.AsType[*Error](err); !ok || !strings.Contains(err.Error(), part) {
		t.Errorf("got %T %v, want a refusal with %q", err, err, part)
	}
}

const sample = "id,name\n1,Ada\n2,Grace\n3,Edsger\n"

func TestEachKindIsKnownAndRead(t *testing.T) {
	for _, kind := range kinds {
		packed := pack(kind, []byte(sample))
		if got, err := unpacked(Kind(packed[:4]), packed); got != sample || err != nil {
			t.Errorf("%s: %q, %v", kind, got, err)
		}
	}
	for _, head := range []string{"", "\x1f", "PK,name", sample} {
		if kind := Kind([]byte(head)); kind != "" {
			t.Errorf("%q is taken for %s", head, kind)
		}
	}
}

func TestEveryMemberIsRead(t *testing.T) {
	for _, kind := range kinds[:2] {
		packed := append(pack(kind, []byte("a\n")), pack(kind, []byte("b\n"))...)
		got := must(io.ReadAll(must(Stream(kind, iotest.OneByteReader(bytes.NewReader(packed))))))
		if string(got) != "a\nb\n" {
			t.Errorf("%s: %q", kind, got)
		}
	}
}

func TestDamageIsNeverMisread(t *testing.T) {
	for _, kind := range kinds {
		packed := pack(kind, []byte(sample))
		for at := 1; at < len(packed); at++ {
			_, err := unpacked(kind, packed[:at])
			wantRefusal(t, err, "cut short")
			changed := bytes.Clone(packed)
			changed[at] ^= 0x11
			if got, err := unpacked(kind, changed); err != nil || got != sample {
				wantRefusal(t, err, "")
			}
		}
	}
}

// failingFile cannot read one byte.
type failingFile struct {
	io.ReaderAt
	bad int64
	err error
}

func (f failingFile) ReadAt(p []byte, at int64) (int, error) {
	if at <= f.bad && f.bad < at+int64(len(p)) {
		n, _ := f.ReaderAt.ReadAt(p[:f.bad-at], at)
		return n, f.err
	}
	return f.ReaderAt.ReadAt(p, at)
}

func TestTheSourcesErrorsPassUntouched(t *testing.T) {
	var content []byte
	for i := range 3000 {
		content = fmt.Appendln(content, i*i)
	}
	for _, kind := range kinds {
		packed := pack(kind, content)
		for _, cause := range []error{errors.New("disk failed"), io.ErrUnexpectedEOF} {
			for _, bad := range []int{0, 5, len(packed) / 2, len(packed) - 1} {
				err := unpackTo(io.Discard, kind, failingFile{bytes.NewReader(packed), int64(bad), cause}, len(packed))
				if err != cause { //nolint:errorlint // it must not even be wrapped
					t.Errorf("%s failing at %d: %v", kind, bad, err)
				}
			}
		}
	}
}

func TestExpansionIsBounded(t *testing.T) {
	zeros := make([]byte, freeOutput+1<<20)
	for _, kind := range kinds {
		packed := pack(kind, zeros)
		wantRefusal(t, unpackTo(io.Discard, kind, bytes.NewReader(packed), len(packed)), "over 200 times")
		packed = pack(kind, zeros[:freeOutput])
		if err := unpackTo(io.Discard, kind, bytes.NewReader(packed), len(packed)); err != nil {
			t.Errorf("%s: %v", kind, err)
		}
	}
	if err := checkExpansion("gzip", 1<<20, 200<<20); err != nil {
		t.Error(err)
	}
	wantRefusal(t, checkExpansion("gzip", 1<<30, 64<<30+1), "over 64 GiB")
	_, err := unpacked("zstd", []byte("\x28\xb5\x2f\xfd\x00\xa0\x01\x00\x00")) // a window of 1 GiB
	wantRefusal(t, err, "window")
}

func TestZipFindsItsOneDataFile(t *testing.T) {
	packed := zipOf("out/", "out/.DS_Store", "__MACOSX/out/._a.csv", ".git/config", "out/Thumbs.db", "./out/a.csv")
	name, content, err := Zip(bytes.NewReader(packed), int64(len(packed)))
	if err != nil || name != "a.csv" || string(must(io.ReadAll(content))) != "./out/a.csv" {
		t.Fatalf("%q, %v", name, err)
	}
}

func TestZipsThatAreRefused(t *testing.T) {
	var many []string
	for i := range 200 {
		many = append(many, fmt.Sprint(i, strings.Repeat("x", 60_000)))
	}
	for part, packed := range map[string][]byte{
		`2 files ("a.csv", "b.csv")`: zipOf("a.csv", "b.csv"),
		"no data file":               zipOf("folder/"),
		"OpenDocument":               zipOf("mimetype", "content.xml", "META-INF/manifest.xml"),
		"Word":                       zipOf("[Content_Types].xml", "word/document.xml"),
		".xlsb":                      zipOf("xl/workbook.bin"),
		"too many files":             zipOf(many...),
		"without a password":         rawZip(zip.FileHeader{Name: "a.csv", Flags: 1}),
		"method 14":                  rawZip(zip.FileHeader{Name: "a.csv", Method: 14}),
		"over 200 times":             rawZip(zip.FileHeader{Name: "a.csv", Method: zip.Deflate, UncompressedSize64: 1 << 30}),
	} {
		_, _, err := Zip(bytes.NewReader(packed), int64(len(packed)))
		wantRefusal(t, err, part)
	}
}
