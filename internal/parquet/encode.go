package parquet

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"sluice/internal/column"
)

// Chunk is one column of one row group, encoded: an optional dictionary page and one data page.
// It does not know its name or its place in a file.
type Chunk struct {
	Type  column.Type
	pages []byte
	meta  format.ColumnMetaData // DataPageOffset counts from the start of pages
}

// Size returns the encoded bytes.
func (c Chunk) Size() int { return len(c.pages) }

// Empty reports whether every value is null.
func (c Chunk) Empty() bool { return c.meta.Statistics.NullCount == c.meta.NumValues }

var (
	protocol = &thrift.CompactProtocol{}
	levels   = &rle.Encoding{BitWidth: 1}
	packed   = &delta.BinaryPackedEncoding{}
	codeRuns = &rle.DictionaryEncoding{}
	quick    = compressor(zstd.SpeedFastest, 128<<10)
	// On long text this takes little longer, and saves a tenth. A usual page fits the window, which then need not slide.
	thorough = compressor(zstd.SpeedDefault, 4<<20)
)

func compressor(level zstd.EncoderLevel, window int) func() *zstd.Encoder {
	return sync.OnceValue(func() *zstd.Encoder {
		return must(zstd.NewWriter(nil, zstd.WithEncoderLevel(level), zstd.WithWindowSize(window), zstd.WithEncoderCRC(false), zstd.WithZeroFrames(true)))
	})
}

// must is for library calls that fail only when misused.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// scratch is the memory that encoding or decoding one chunk needs and does not keep.
type scratch struct {
	page, values, compressed, levels []byte
	ints                             []int64
	narrow                           []int32
	floats                           []float64
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// Encode encodes a vector, unless it is just as Decode gave it.
func Encode(v *column.Vector) Chunk {
	if c, ok := v.Encoded.(*Chunk); ok && c.Type == v.Type && c.meta.NumValues == int64(v.Len) {
		return *c
	}
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	c := Chunk{Type: v.Type, meta: format.ColumnMetaData{Type: physical(v.Type), Codec: format.Zstd, NumValues: int64(v.Len)}}
	nulls := s.encodeLevels(v)
	c.meta.Statistics.NullCount = int64(nulls)
	encoding := format.Plain
	switch {
	case nulls == v.Len:
	case v.Type.IsBytes():
		encoding = s.encodeBytes(v, &c)
	case v.Type.Kind == column.Double:
		s.encodeDoubles(present(&s.floats, v.Floats, v.Nulls), &c)
	case v.Type.IsWide():
		s.encodeWide(v, &c)
	default:
		encoding = s.encodeInts(v, &c)
	}
	c.meta.Encoding = append(c.meta.Encoding, format.RLE, encoding)
	c.meta.DataPageOffset = int64(len(c.pages))
	s.addPage(&c, s.page, format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(format.DataPageHeader{
		NumValues: int32(v.Len), Encoding: encoding, DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
		Statistics: format.Statistics{NullCount: int64(nulls)},
	})})
	return c
}

// encodeLevels starts the data page with which rows have a value, and returns how many do not.
func (s *scratch) encodeLevels(v *column.Vector) (nulls int) {
	if v.Nulls == nil {
		s.values = append(binary.AppendUvarint(s.values[:0], uint64(v.Len)<<1), 1) // one run of ones
	} else {
		s.levels = slices.Grow(s.levels[:0], v.Len)[:v.Len]
		for i, null := range v.Nulls {
			var level byte
			if !null {
				level = 1
			}
			s.levels[i] = level
		}
		nulls = bytes.Count(s.levels, []byte{0})
		s.values = must(levels.EncodeLevels(s.values, s.levels))
	}
	s.page = append(binary.LittleEndian.AppendUint32(s.page[:0], uint32(len(s.values))), s.values...)
	return nulls
}

// present returns the values that are not null, in buf if there are nulls.
func present[T any](buf *[]T, values []T, nulls []bool) []T {
	if nulls == nil {
		return values
	}
	*buf = slices.Grow((*buf)[:0], len(values))
	kept, n := (*buf)[:len(values)], 0
	for i, value := range values {
		if kept[n] = value; !nulls[i] {
			n++
		}
	}
	return kept[:n]
}

func (s *scratch) encodeInts(v *column.Vector, c *Chunk) format.Encoding {
	values := present(&s.ints, v.Ints, v.Nulls)
	if v.Type.Kind == column.Boolean {
		for group := range slices.Chunk(values, 8) {
			var bits byte
			for i, value := range group {
				bits |= byte(value) << i
			}
			s.page = append(s.page, bits)
		}
		return format.Plain
	}
	least, most := values[0], values[0]
	for _, value := range values {
		least, most = min(least, value), max(most, value)
	}
	width := 8
	if v.Type.Kind == column.Date {
		width, s.narrow = 4, s.narrow[:0]
		for _, value := range values {
			s.narrow = append(s.narrow, int32(value))
		}
		s.values = must(packed.EncodeInt32(s.values, s.narrow))
	} else {
		s.values = must(packed.EncodeInt64(s.values, values))
	}
	s.page = append(s.page, s.values...)
	c.bound(littleEndian(uint64(least))[:width], littleEndian(uint64(most))[:width])
	return format.DeltaBinaryPacked
}

func (s *scratch) encodeDoubles(values []float64, c *Chunk) {
	for _, value := range values {
		s.page = binary.LittleEndian.AppendUint64(s.page, math.Float64bits(value))
	}
	if least, most := slices.Min(values), slices.Max(values); !math.IsNaN(least) {
		// The format asks for bounds that take in both zeros.
		if least == 0 {
			least = math.Copysign(0, -1)
		}
		if most == 0 {
			most = 0
		}
		c.bound(littleEndian(math.Float64bits(least)), littleEndian(math.Float64bits(most)))
	}
}

func (s *scratch) encodeWide(v *column.Vector, c *Chunk) {
	least, most := column.Pow10(column.WideDigits), column.Pow10(column.WideDigits).Neg()
	page := slices.Grow(s.page, wideBytes*v.Len)
	for i := range v.Len {
		if v.IsNull(i) {
			continue
		}
		x := v.Exact(i)
		page = appendWide(page, x)
		if x.Cmp(least) < 0 {
			least = x
		}
		if x.Cmp(most) > 0 {
			most = x
		}
	}
	s.page = page
	c.bound(appendWide(nil, least), appendWide(nil, most))
}

func (s *scratch) encodeBytes(v *column.Vector, c *Chunk) format.Encoding {
	coded := v.Coded()
	if coded == nil {
		s.page = appendPlain(s.page, v)
		return format.Plain
	}
	entries := coded.EntryList()
	s.values = appendPlain(s.values[:0], entries)
	s.addPage(c, s.values, format.PageHeader{Type: format.DictionaryPage, DictionaryPageHeader: thrift.New(
		format.DictionaryPageHeader{NumValues: int32(entries.Len), Encoding: format.Plain})})
	c.meta.Encoding = append(c.meta.Encoding, format.Plain)
	s.values = must(codeRuns.EncodeInt32(s.values, present(&s.narrow, coded.Codes, v.Nulls)))
	s.page = append(s.page, s.values...)

	least, most := entries.Entry(0), entries.Entry(0)
	for e := range entries.Len {
		if text := entries.Entry(e); bytes.Compare(text, least) < 0 {
			least = text
		} else if bytes.Compare(text, most) > 0 {
			most = text
		}
	}
	const longestBound = 64
	if len(least) > 0 && max(len(least), len(most)) <= longestBound {
		c.bound(bytes.Clone(least), bytes.Clone(most))
	}
	return format.RLEDictionary
}

func (c *Chunk) bound(least, most []byte) {
	c.meta.Statistics.MinValue, c.meta.Statistics.MaxValue = least, most
}

func (s *scratch) addPage(c *Chunk, page []byte, header format.PageHeader) {
	const longText = 128
	compressor := quick
	if values := c.meta.NumValues - c.meta.Statistics.NullCount; len(page) > 4<<10 && int64(len(page)) > longText*values {
		compressor = thorough
	}
	s.compressed = compressor().EncodeAll(page, s.compressed[:0])
	header.UncompressedPageSize, header.CompressedPageSize = int32(len(page)), int32(len(s.compressed))
	header.CRC = int32(crc32.ChecksumIEEE(s.compressed))
	head := must(thrift.Marshal(protocol, &header))
	c.pages = slices.Concat(c.pages, head, s.compressed)
	c.meta.TotalUncompressedSize += int64(len(head) + len(page))
	c.meta.TotalCompressedSize = int64(len(c.pages))
}

func appendPlain(dst []byte, v *column.Vector) []byte {
	for i := range v.Len {
		if !v.IsNull(i) {
			text := v.Bytes(i)
			dst = append(binary.LittleEndian.AppendUint32(dst, uint32(len(text))), text...)
		}
	}
	return dst
}

func appendWide(dst []byte, x column.Int128) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, uint64(x.Hi)), x.Lo)
}

func littleEndian(x uint64) []byte { return binary.LittleEndian.AppendUint64(nil, x) }
