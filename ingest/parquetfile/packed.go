package parquetfile

import "encoding/binary"

// unpack returns number i of those that are packed in data, width bits each.
func unpack(data []byte, i, width int) uint64 {
	at, shift := i*width/8, i*width%8
	if at+8 > len(data) {
		var padded [8]byte
		copy(padded[:], data[at:(i*width+width+7)/8])
		return binary.LittleEndian.Uint64(padded[:]) >> shift & (1<<width - 1)
	}
	x := binary.LittleEndian.Uint64(data[at:]) >> shift
	if shift+width > 64 {
		x |= uint64(data[at+8]) << (64 - shift)
	}
	return x & (1<<width - 1)
}

// decodeRuns reads n numbers from runs that are either repeated or bit-packed.
func decodeRuns[T uint8 | uint32](data []byte, width, n int) ([]T, error) {
	out := make([]T, n)
	for rest := out; len(rest) > 0; {
		header, used := binary.Uvarint(data)
		if used <= 0 || header >= 1<<33 || width > 32 {
			return nil, errValues
		}
		data = data[used:]
		count, size := int(header>>1), (width+7)/8
		if header&1 == 1 {
			count, size = count*8, count*width
		}
		run := rest[:min(count, len(rest))]
		if header&1 == 1 {
			for i := range run {
				run[i] = T(unpack(data, i, width))
			}
		} else if x := T(unpack(data, 0, size*8)); x != 0 {
			for i := range run {
				run[i] = x
			}
		}
		rest, data = rest[len(run):], data[min(size, len(data)):]
	}
	return out, nil
}

// deltas reads n delta-packed integers of width bytes, and returns what follows them.
func (l *leaf) deltas(data []byte, n, width int) (values, []byte, error) {
	if err := l.hold(n * width); err != nil {
		return values{}, nil, err
	}
	ok := true
	varint := func() uint64 {
		x, used := binary.Uvarint(data)
		ok, data = ok && used > 0, data[max(used, 0):]
		return x
	}
	zigzag := func() uint64 { x := varint(); return x>>1 ^ -(x & 1) }
	block, parts, total, x := varint(), varint(), varint(), zigzag()
	if !ok || total != uint64(n) || parts == 0 || block > 1<<24 || block < parts || block/parts%8 != 0 {
		return values{}, nil, errValues
	}
	// Each is written as eight bytes, and the next overwrites what is spare.
	out := make([]byte, n*width+8)
	binary.LittleEndian.PutUint64(out, x)
	for done, perPart := 1, int(block/parts); done < n; {
		least, widths := zigzag(), data
		data = data[parts:]
		for part := 0; part < int(parts) && done < n; part++ {
			bits := int(widths[part])
			if !ok || bits > 64 {
				return values{}, nil, errValues
			}
			for i := range min(perPart, n-done) {
				x += least + unpack(data, i, bits)
				binary.LittleEndian.PutUint64(out[done*width:], x)
				done++
			}
			data = data[min(perPart*bits/8, len(data)):]
		}
	}
	return values{data: out, width: width, count: n, longest: width}, data, nil
}
