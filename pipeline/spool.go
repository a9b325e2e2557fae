package pipeline

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"

	"github.com/zeebo/xxh3"

	"sluice/internal/column"
	"sluice/internal/parquet"
	"sluice/internal/worker"
)

// pile says what rows on disk are to their input.
type pile uint8

const (
	oldPile pile = iota
	removedPile
	addedPile
)

// spoolBuffer is about how many bytes wait in memory for all of an input's parts together.
const spoolBuffer = 16 << 20

// spool keeps rows in a local file, parted by the hash of their keys.
type spool struct {
	file    *os.File
	size    int64
	parts   int
	shelves map[shelfKey]*shelf
	writing *worker.Ordered[encodedPiece]
	rows    []int // in each part
	total   int
}

type shelfKey struct {
	input int
	pile  pile
	part  int
}

type shelf struct {
	shape   column.Frame // no rows; says which columns there are
	waiting column.Frame
	pieces  [][2]int64 // offset and length of each, a small Parquet file
}

type encodedPiece struct {
	shelf *shelf
	data  []byte
}

func newSpool(folder string, parts int) (*spool, error) {
	file, err := os.CreateTemp(folder, "spill-")
	if err != nil {
		return nil, fmt.Errorf("spill to disk: %w", err)
	}
	s := &spool{file: file, parts: parts, shelves: map[shelfKey]*shelf{}, rows: make([]int, parts)}
	s.writing = worker.NewOrdered(func(p encodedPiece) error {
		if _, err := s.file.Write(p.data); err != nil {
			return fmt.Errorf("spill to disk: %w", err)
		}
		p.shelf.pieces, s.size = append(p.shelf.pieces, [2]int64{s.size, int64(len(p.data))}), s.size+int64(len(p.data))
		return nil
	})
	return s, nil
}

func (s *spool) close() {
	s.writing.Abandon()
	_ = s.file.Close()
	_ = os.Remove(s.file.Name())
}

func (s *spool) write(input int, p pile, f column.Frame, keys []*column.Vector) error {
	byPart := make([][]int32, s.parts)
	var key []byte
	for row := range f.Len {
		key = column.AppendKey(key[:0], keys, row)
		part := xxh3.Hash(key) % uint64(s.parts)
		byPart[part] = append(byPart[part], int32(row))
	}
	for part, rows := range byPart {
		if len(rows) == 0 {
			continue
		}
		at := shelfKey{input, p, part}
		if s.shelves[at] == nil {
			s.shelves[at] = &shelf{shape: f.Take(nil)}
		}
		s.rows[part], s.total = s.rows[part]+len(rows), s.total+len(rows)
		sh := s.shelves[at]
		if sh.waiting.Append(f.Take(rows)); sh.waiting.Size() >= spoolBuffer/s.parts {
			if err := s.store(sh); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *spool) store(sh *shelf) error {
	f := sh.waiting
	if sh.waiting = (column.Frame{}); f.Len == 0 {
		return nil
	}
	return s.writing.Submit(func() (encodedPiece, error) {
		vectors := slices.DeleteFunc(f.Vectors(), func(v *column.Vector) bool { return v == nil })
		schema := make(column.Schema, len(vectors))
		for i, v := range vectors {
			schema[i] = column.Field{Name: strconv.Itoa(i), Type: v.Type}
		}
		return encodedPiece{sh, parquet.Assemble(nil, schema, []parquet.Group{parquet.EncodeGroup(f.Len, vectors)})}, nil
	})
}

// flush must come between writing and reading.
func (s *spool) flush() error {
	for _, sh := range s.shelves {
		if err := s.store(sh); err != nil {
			return err
		}
	}
	return s.writing.Finish()
}

func (s *spool) read(input int, p pile, part int, out func(column.Frame) error) error {
	sh := s.shelves[shelfKey{input, p, part}]
	if sh == nil {
		return nil
	}
	queue := worker.NewOrdered(out)
	defer queue.Abandon()
	for _, piece := range sh.pieces {
		if err := queue.Submit(func() (column.Frame, error) { return s.load(sh.shape, piece[0], piece[1]) }); err != nil {
			return err
		}
	}
	return queue.Finish()
}

func (s *spool) load(shape column.Frame, offset, length int64) (column.Frame, error) {
	file, err := parquet.Open(io.NewSectionReader(s.file, offset, length), length)
	if err != nil {
		return shape, err
	}
	vectors, next := shape.Vectors(), 0
	for i, v := range vectors {
		if v == nil {
			continue
		}
		chunk, err := file.Chunk(0, next)
		if err == nil {
			vectors[i], err = chunk.Decode()
		}
		if next++; err != nil {
			return shape, err
		}
	}
	width := len(shape.Columns)
	return column.Frame{Len: file.Rows(0), Columns: vectors[:width:width], Key: vectors[width:]}, nil
}
