package e2e

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
)

// spellings returns a value as it is, in hex, and in base64 at each alignment, less the letters that depend on its neighbours.
func spellings(value string) [][]byte {
	all := [][]byte{[]byte(value), []byte(hex.EncodeToString([]byte(value)))}
	for skip := range 3 {
		whole := value[skip:]
		all = append(all, []byte(base64.StdEncoding.EncodeToString([]byte(whole[:len(whole)/3*3]))))
	}
	return all
}

// unpacked returns an object's bytes, followed by all that they hold compressed or encoded.
func unpacked(data []byte) ([]byte, error) {
	switch {
	case bytes.HasPrefix(data, []byte("\x28\xb5\x2f\xfd")):
		decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, err
		}
		defer decoder.Close()
		return decoder.DecodeAll(data, slices.Clone(data))
	case bytes.HasPrefix(data, []byte("PAR1")):
		return withParquetValues(data)
	}
	return data, nil
}

func withParquetValues(data []byte) ([]byte, error) {
	file, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	all := slices.Clone(data)
	for _, group := range file.RowGroups() {
		for _, chunk := range group.ColumnChunks() {
			if all, err = appendChunk(all, chunk); err != nil {
				return nil, err
			}
		}
	}
	return all, nil
}

// appendChunk includes the dictionary, which may have values that no row uses.
func appendChunk(all []byte, chunk parquet.ColumnChunk) ([]byte, error) {
	pages := chunk.Pages()
	defer pages.Close()
	for {
		page, err := pages.ReadPage()
		if errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return nil, err
		}
		parts := []parquet.Page{page}
		if dictionary := page.Dictionary(); dictionary != nil {
			parts = append(parts, dictionary.Page())
		}
		for _, part := range parts {
			values := make([]parquet.Value, part.NumValues())
			n, err := part.Values().ReadValues(values)
			if err != nil && !errors.Is(err, io.EOF) {
				return nil, err
			}
			for _, v := range values[:n] {
				all = v.AppendBytes(all)
			}
		}
	}
}

// objects are the contents of files, by name.
type objects map[string][]byte

// readFolder passes over the files that go while it reads.
func readFolder(t *testing.T, dir string) objects {
	t.Helper()
	all := objects{}
	check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			all[strings.TrimPrefix(path, dir)], err = os.ReadFile(path)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	}))
	return all
}

// holding returns the names of those that have a value in any form, and of those that cannot be
// decoded, such as a file that is half written.
func (o objects) holding(value string) (names []string) {
	forms := spellings(value)
	for name, data := range o {
		if data, err := unpacked(data); err != nil {
			names = append(names, name+" ("+err.Error()+")")
		} else if slices.ContainsFunc(forms, func(form []byte) bool { return bytes.Contains(data, form) }) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func TestSearchSeesThroughEncodings(t *testing.T) {
	t.Parallel()
	value := strings.Repeat("needle", 10)
	type record struct {
		Text string `parquet:"text,dict,zstd"`
	}
	var file bytes.Buffer
	check(t, parquet.Write(&file, []record{{"a"}, {value}, {"z"}}))
	encoder, err := zstd.NewWriter(nil)
	check(t, err)
	all := objects{"other": []byte(value[1:]), "parquet": file.Bytes(), "zstd": encoder.EncodeAll([]byte(value+value), nil)}
	for name, data := range all {
		equal(t, "plainly in "+name, bytes.Contains(data, []byte(value)), false)
	}
	for _, before := range []string{"1", "12", "123"} {
		all[before] = []byte(base64.StdEncoding.EncodeToString([]byte(before + value + "!")))
	}
	equal(t, "found in", all.holding(value), []string{"1", "12", "123", "parquet", "zstd"})
}
