package parquetfile

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/parquet-go/parquet-go/format"
)

// values are plain bytes: of one width, or between offsets.
type values struct {
	data    []byte
	width   int
	offsets []uint32
	count   int
	longest int
}

func (v *values) at(i int) []byte {
	if v.width > 0 {
		return v.data[i*v.width : (i+1)*v.width]
	}
	return v.data[v.offsets[i]:v.offsets[i+1]]
}

// endValue closes the value that was just appended to data.
func (v *values) endValue() {
	v.longest = max(v.longest, len(v.data)-int(v.offsets[v.count]))
	v.offsets, v.count = append(v.offsets, uint32(len(v.data))), v.count+1
}

func (l *leaf) fixed(data []byte, n int) values {
	return values{data: slices.Clip(data), width: l.width, count: n, longest: l.width}
}

var errValues = damaged("a page's values cannot be decoded")

// cutPrefixed splits off the bytes that follow their four-byte length.
func cutPrefixed(data []byte) (head, rest []byte) {
	end := 4 + int(binary.LittleEndian.Uint32(data))
	rest = data[end:]
	return data[4:end:end], rest
}

// decode sets the page's n values.
func (l *leaf) decode(encoding format.Encoding, data []byte, n int) (err error) {
	switch {
	case encoding == format.Plain:
		l.values, err = l.plain(data, n)
	case encoding == format.RLEDictionary || encoding == format.PlainDictionary: //nolint:staticcheck // many writers still use it
		err = l.decodeCodes(data, n)
	case encoding == format.RLE && l.physical == format.Boolean:
		if err = l.hold(n); err == nil {
			data, _ = cutPrefixed(data)
			data, err = decodeRuns[uint8](data, 1, n)
			l.values = l.fixed(data, n)
		}
	case encoding == format.ByteStreamSplit && l.width > 0:
		if len(data) != n*l.width {
			return errValues
		}
		l.values = l.fixed(make([]byte, len(data)), n)
		for stream := range l.width {
			for i, b := range data[stream*n:][:n] {
				l.values.data[i*l.width+stream] = b
			}
		}
	case encoding == format.DeltaBinaryPacked && (l.physical == format.Int32 || l.physical == format.Int64):
		l.values, _, err = l.deltas(data, n, l.width)
	case encoding == format.DeltaLengthByteArray || encoding == format.DeltaByteArray:
		err = l.decodeDeltaBytes(data, n, encoding == format.DeltaByteArray)
	default:
		err = fmt.Errorf("the encoding %s is not supported for its type", encoding)
	}
	return err
}

func (l *leaf) plain(data []byte, n int) (values, error) {
	switch {
	case n < 0:
	case l.physical == format.Boolean && n <= 8*len(data):
		if err := l.hold(n); err != nil {
			return values{}, err
		}
		flags := make([]byte, n)
		for i := range flags {
			flags[i] = data[i/8] >> (i % 8) & 1
		}
		return l.fixed(flags, n), nil
	case l.width > 0 && n*l.width <= len(data):
		return l.fixed(data, n), nil
	case l.width == 0 && 4*n <= len(data):
		if err := l.hold(4 * n); err != nil {
			return values{}, err
		}
		v := values{data: data[:0], offsets: make([]uint32, 1, n+1)} // closes up in place
		for range n {
			var value []byte
			value, data = cutPrefixed(data)
			v.data = append(v.data, value...)
			v.endValue()
		}
		return v, nil
	}
	return values{}, errValues
}

func (l *leaf) decodeCodes(data []byte, n int) (err error) {
	if err := l.hold(4 * n); err != nil {
		return err
	}
	if l.codes, err = decodeRuns[uint32](data[1:], int(data[0]), n); err != nil {
		return err
	}
	if l.values = l.dictionary; int(slices.Max(l.codes)) >= l.values.count {
		return damaged("a value is not in its dictionary")
	}
	return nil
}

// decodeDeltaBytes reads byte strings that follow their lengths, and may share a prefix with the one before.
func (l *leaf) decodeDeltaBytes(data []byte, n int, prefixed bool) (err error) {
	var prefixes values
	if prefixed {
		if prefixes, data, err = l.deltas(data, n, 4); err != nil {
			return err
		}
	}
	lengths, data, err := l.deltas(data, n, 4)
	if err != nil {
		return err
	}
	total := len(data)
	for i := range prefixes.count {
		total += int(unsigned(prefixes.at(i)))
	}
	if err := l.hold(total + 4*n); err != nil {
		return err
	}
	l.values = values{data: make([]byte, 0, total), offsets: make([]uint32, 1, n+1)}
	v := &l.values
	var previous []byte
	for i := range n {
		if prefixed {
			v.data = append(v.data, previous[:unsigned(prefixes.at(i))]...)
		}
		length := unsigned(lengths.at(i))
		v.data, data = append(v.data, data[:length]...), data[length:]
		v.endValue()
		if previous = slices.Clip(v.at(i)); l.width > 0 && len(previous) != l.width {
			return errValues
		}
	}
	return nil
}
