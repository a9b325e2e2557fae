package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"sluice/internal/column"
)

var zstdRead = sync.OnceValue(func() *zstd.Decoder {
	return must(zstd.NewReader(nil, zstd.WithDecoderConcurrency(0)))
})

// recoverDamage turns the panic of reading past a damaged length into an error.
func recoverDamage(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the file is damaged: %v", cause)
	}
}

// Decode returns the chunk's values.
func (c Chunk) Decode() (v *column.Vector, err error) {
	defer recoverDamage(&err)
	n := int(c.meta.NumValues)
	if c.Empty() {
		return column.AllNull(c.Type, n), nil
	}
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	v = &column.Vector{Type: c.Type, Len: n, Encoded: &c}
	if c.meta.DataPageOffset > 0 {
		header, err := s.readPage(c.pages[:c.meta.DataPageOffset])
		if err != nil {
			return nil, err
		}
		// No checksum covers the header, so its count has to account for the page exactly.
		entries := min(int(header.DictionaryPageHeader.V.NumValues), n)
		if v.Data, v.Offsets = decodePlain(s.page, entries, nil); len(v.Data)+4*entries != len(s.page) {
			return nil, errors.New("the file is damaged: a dictionary and its header disagree")
		}
	}
	header, err := s.readPage(c.pages[c.meta.DataPageOffset:])
	if err != nil {
		return nil, err
	}
	if int(header.DataPageHeader.V.NumValues) != n {
		return nil, errors.New("the file is damaged: a page and the footer disagree on the number of rows")
	}
	levelsEnd := 4 + binary.LittleEndian.Uint32(s.page)
	if c.meta.Statistics.NullCount > 0 {
		s.levels = must(levels.DecodeLevels(s.levels, s.page[4:levelsEnd]))
		v.Nulls = make([]bool, n)
		for i, level := range s.levels[:n] {
			v.Nulls[i] = level == 0
		}
	}
	s.decodeValues(v, s.page[levelsEnd:], n-int(c.meta.Statistics.NullCount))
	return v, nil
}

// readPage checks one page and decompresses it into s.page.
func (s *scratch) readPage(data []byte) (header format.PageHeader, err error) {
	if err := thrift.NewDecoder(protocol.NewReaderFromBytes(data)).Decode(&header); err != nil {
		return header, fmt.Errorf("the file is damaged: %w", err)
	}
	body := data[len(data)-int(header.CompressedPageSize):]
	if int32(crc32.ChecksumIEEE(body)) != header.CRC {
		return header, errors.New("the file is damaged: a page fails its checksum")
	}
	s.page, err = zstdRead().DecodeAll(body, s.page[:0])
	return header, err
}

func (s *scratch) decodeValues(v *column.Vector, data []byte, count int) {
	switch {
	case v.Offsets != nil:
		v.Codes = spread(must(codeRuns.DecodeInt32(make([]int32, 0, v.Len+8), data))[:count], v.Nulls)
		v.MarkCoded()
	case v.Type.IsBytes():
		v.Data, v.Offsets = decodePlain(data, v.Len, v.Nulls)
	case v.Type.Kind == column.Double:
		v.Floats = make([]float64, count, v.Len)
		for i := range v.Floats {
			v.Floats[i] = math.Float64frombits(binary.LittleEndian.Uint64(data[8*i:]))
		}
		v.Floats = spread(v.Floats, v.Nulls)
	default:
		v.Ints = make([]int64, count, v.Len)
		s.decodeInts(v, data)
		v.Ints = spread(v.Ints, v.Nulls)
	}
}

func (s *scratch) decodeInts(v *column.Vector, data []byte) {
	switch {
	case v.Type.Kind == column.Boolean:
		for i := range v.Ints {
			v.Ints[i] = int64(data[i/8] >> (i % 8) & 1)
		}
	case v.Type.Kind == column.Date:
		s.narrow = must(packed.DecodeInt32(s.narrow, data))
		for i := range v.Ints {
			v.Ints[i] = int64(s.narrow[i])
		}
	case v.Type.IsWide():
		high := func(i int) int64 { return int64(binary.BigEndian.Uint64(data[wideBytes*i:])) }
		small := true
		for i := range v.Ints {
			v.Ints[i] = int64(binary.BigEndian.Uint64(data[wideBytes*i+8:]))
			small = small && high(i) == v.Ints[i]>>63
		}
		if !small {
			v.High = make([]int64, len(v.Ints), v.Len)
			for i := range v.High {
				v.High[i] = high(i)
			}
			v.High = spread(v.High, v.Nulls)
		}
	default:
		v.Ints = must(packed.DecodeInt64(v.Ints, data))[:len(v.Ints)]
	}
}

// spread moves values apart, in place, to leave a zero at each null.
func spread[T any](values []T, nulls []bool) []T {
	if nulls == nil {
		return values
	}
	from := len(values)
	values = slices.Grow(values, len(nulls)-from)[:len(nulls)]
	for to := len(nulls) - 1; to >= from; to-- {
		var value T
		if !nulls[to] {
			from--
			value = values[from]
		}
		values[to] = value
	}
	return values
}

func decodePlain(page []byte, n int, nulls []bool) (data []byte, offsets []int) {
	data, offsets = make([]byte, 0, len(page)), make([]int, n+1)
	for i := range n {
		if nulls == nil || !nulls[i] {
			end := 4 + binary.LittleEndian.Uint32(page)
			data, page = append(data, page[4:end]...), page[end:]
		}
		offsets[i+1] = len(data)
	}
	return data, offsets
}
