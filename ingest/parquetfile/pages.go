package parquetfile

import (
	"errors"
	"fmt"
	"hash/crc32"
	"math/bits"

	"github.com/parquet-go/parquet-go/format"

	"sluice/internal/column"
)

const maxPageHeader = 16 << 20

var errLargePage = fmt.Errorf("a page or dictionary declares more than %d MB; write the file with smaller pages", maxPage>>20)

// leaf reads one stored column, a page at a time.
type leaf struct {
	path           string
	maxDef, maxRep uint8
	physical       format.Type
	width          int
	unsigned       bool
	typ            column.Type
	convert        converter
	scratch        *column.Vector // for a value on its way into JSON

	source      *source
	codec       format.CompressionCodec
	offset, end int64 // the chunk's unread bytes
	unread      int64 // slots in its unread pages
	dictionary  values
	dictHeld    int
	page
}

// page is a run of slots, each of which holds a value if its definition level is the highest.
type page struct {
	count, slot int
	defs, reps  []uint8 // nil if all are zero
	values      values
	codes       []uint32 // positions in values, if they are a dictionary
	next        int      // the next value
	held        int
}

func (l *leaf) begin(s *source, chunk *format.ColumnChunk) error {
	meta := &chunk.MetaData
	switch {
	case len(chunk.EncryptedColumnMetadata) > 0:
		return errEncrypted
	case chunk.FilePath != "":
		return errors.New("its values are in another file; load that one")
	case meta.Type != l.physical:
		return damaged("its types disagree")
	}
	s.held -= l.held + l.dictHeld
	l.page, l.dictionary, l.dictHeld = page{}, values{}, 0
	l.source, l.codec, l.unread, l.offset = s, meta.Codec, meta.NumValues, meta.DataPageOffset
	if at := meta.DictionaryPageOffset; at > 0 && at < l.offset {
		l.offset = at
	}
	l.end = min(s.size, l.offset+meta.TotalCompressedSize)
	return nil
}

func (l *leaf) exhausted() bool { return l.slot == l.count && l.unread == 0 }

// load makes sure that there is a current slot.
func (l *leaf) load() error {
	for l.slot == l.count {
		if l.unread <= 0 {
			return damaged("there are fewer values than rows")
		}
		if err := l.readPage(); err != nil {
			return err
		}
	}
	return nil
}

// take returns the current slot's value, and moves on.
func (l *leaf) take() []byte {
	i := l.next
	if l.codes != nil {
		i = int(l.codes[i])
	}
	l.slot++
	l.next++
	return l.values.at(i)
}

// appendTo adds the next n slots of the current page.
func (l *leaf) appendTo(v *column.Vector, n int) error {
	for range n {
		if l.defs != nil && l.defs[l.slot] < l.maxDef {
			l.slot++
			v.AppendNull()
		} else if err := l.convert(v, l.take()); err != nil {
			return err
		}
	}
	return nil
}

// hold accounts for n more bytes, before they are allocated where their number is only declared.
func (l *leaf) hold(n int) error {
	if n < 0 {
		return damaged("a page has a negative size")
	}
	if n > maxPage {
		return errLargePage
	}
	l.held += n
	if l.source.held += n; l.source.held > maxHeld {
		return fmt.Errorf("the columns' pages take more than %d MB together; write smaller row groups", maxHeld>>20)
	}
	return nil
}

// readHeader reads more until the header is whole, since nothing gives its length.
func (l *leaf) readHeader() (*format.PageHeader, error) {
	for window := int64(1 << 10); ; window *= 4 {
		data, err := l.source.read(l.offset, min(window, l.end-l.offset))
		if err != nil {
			return nil, err
		}
		header := new(format.PageHeader)
		if n, err := unmarshal(data, header); err == nil {
			l.offset += int64(n)
			return header, nil
		}
		if window >= min(maxPageHeader, l.end-l.offset) {
			return nil, damaged("a page's header cannot be read")
		}
	}
}

func (l *leaf) readPage() error {
	l.source.held -= l.held
	l.page = page{}
	header, err := l.readHeader()
	if err != nil {
		return err
	}
	size := int(header.UncompressedPageSize)
	if err := l.hold(max(size, int(header.CompressedPageSize))); err != nil {
		return err
	}
	data, err := l.source.read(l.offset, int64(header.CompressedPageSize))
	if err != nil {
		return err
	}
	l.offset += int64(len(data))
	if header.CRC != 0 && uint32(header.CRC) != crc32.ChecksumIEEE(data) {
		return damaged("a page fails its checksum")
	}
	switch {
	case header.Type == format.DataPageV2 && header.DataPageHeaderV2.Valid:
		return l.readV2(&header.DataPageHeaderV2.V, data, size)
	case header.Type == format.IndexPage:
		return nil
	}
	if data, err = decompress(l.codec, data, size); err != nil {
		return err
	}
	switch {
	case header.Type == format.DataPage && header.DataPageHeader.Valid:
		return l.readV1(&header.DataPageHeader.V, data)
	case header.Type == format.DictionaryPage && header.DictionaryPageHeader.Valid:
		l.dictionary, err = l.plain(data, int(header.DictionaryPageHeader.V.NumValues))
		l.dictHeld, l.held = l.dictHeld+l.held, 0
		return err
	}
	return damaged("a page is of no known kind")
}

func (l *leaf) readV1(h *format.DataPageHeader, data []byte) error {
	if l.maxRep > 0 && h.RepetitionLevelEncoding != format.RLE || l.maxDef > 0 && h.DefinitionLevelEncoding != format.RLE {
		return errors.New("its nulls are in an obsolete encoding; write the file again with a newer program")
	}
	var reps, defs []byte
	if l.maxRep > 0 {
		reps, data = cutPrefixed(data)
	}
	if l.maxDef > 0 {
		defs, data = cutPrefixed(data)
	}
	return l.readSlots(int(h.NumValues), reps, defs, h.Encoding, data)
}

func (l *leaf) readV2(h *format.DataPageHeaderV2, data []byte, size int) (err error) {
	split := int(h.RepetitionLevelsByteLength)
	end := split + int(h.DefinitionLevelsByteLength)
	body := data[end:]
	if (h.IsCompressed.V || !h.IsCompressed.Valid) && len(body) > 0 {
		if body, err = decompress(l.codec, body, size-end); err != nil {
			return err
		}
	}
	return l.readSlots(int(h.NumValues), data[:split:split], data[split:end:end], h.Encoding, body)
}

func (l *leaf) readSlots(count int, reps, defs []byte, encoding format.Encoding, data []byte) (err error) {
	if count < 0 || int64(count) > l.unread {
		return damaged("a page has more values than its column")
	}
	l.count, l.unread = count, l.unread-int64(count)
	if l.reps, err = l.levels(reps, l.maxRep); err != nil {
		return err
	}
	if l.defs, err = l.levels(defs, l.maxDef); err != nil {
		return err
	}
	for _, def := range l.defs {
		if def > l.maxDef {
			return damaged("a level is out of range")
		} else if def < l.maxDef {
			count--
		}
	}
	if count == 0 {
		return nil
	}
	return l.decode(encoding, data, count)
}

func (l *leaf) levels(data []byte, highest uint8) ([]uint8, error) {
	if highest == 0 {
		return nil, nil
	}
	if err := l.hold(l.count); err != nil {
		return nil, err
	}
	return decodeRuns[uint8](data, bits.Len8(highest), l.count)
}
