package parquetfile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderMaxMemory(maxPage))
})

// decompressors fill dst and no more, and return how much they wrote.
var decompressors = map[format.CompressionCodec]func(src, dst []byte) (int, error){
	format.Uncompressed: func(src, dst []byte) (int, error) { copy(dst, src); return len(src), nil },
	format.Lz4Raw:       lz4.UncompressBlock,
	format.Lz4:          hadoopLZ4,
	format.Brotli:       func(src, dst []byte) (int, error) { return drain(brotli.NewReader(bytes.NewReader(src)), dst) },
	format.Gzip: func(src, dst []byte) (int, error) {
		r, err := gzip.NewReader(bytes.NewReader(src))
		if err != nil {
			return 0, err
		}
		return drain(r, dst)
	},
	format.Snappy: func(src, dst []byte) (int, error) {
		if n, err := snappy.DecodedLen(src); err != nil || n != len(dst) {
			return 0, errDamaged
		}
		out, err := snappy.Decode(dst, src)
		return len(out), err
	},
	format.Zstd: func(src, dst []byte) (int, error) {
		decoder, err := zstdDecoder()
		if err != nil {
			return 0, err
		}
		out, err := decoder.DecodeAll(src, dst[:0])
		return copy(dst, out), err
	},
}

func decompress(codec format.CompressionCodec, src []byte, size int) ([]byte, error) {
	expand := decompressors[codec]
	if expand == nil {
		return nil, fmt.Errorf("%s compression is not supported; write the file with snappy or zstd", codec)
	}
	if codec == format.Uncompressed && len(src) == size {
		return src, nil
	}
	dst := make([]byte, size)
	if n, err := expand(src, dst); err != nil || n != size {
		return nil, damaged("a page cannot be decompressed")
	}
	return dst, nil
}

// drain reads to the stream's end, where its checksum is.
func drain(r io.Reader, dst []byte) (int, error) {
	n, err := io.ReadFull(r, dst)
	if err != nil {
		return n, err
	}
	extra, err := io.Copy(io.Discard, io.LimitReader(r, 1))
	return n + int(extra), err
}

// hadoopLZ4 reads blocks that each follow their two sizes. Some writers put one bare block under the same name.
func hadoopLZ4(src, dst []byte) (int, error) {
	rest, done := src, 0
	for len(rest) > 8 {
		want, length := int(binary.BigEndian.Uint32(rest)), int(binary.BigEndian.Uint32(rest[4:]))
		if length > len(rest)-8 {
			break
		}
		if n, err := lz4.UncompressBlock(rest[8:8+length], dst[done:]); err != nil || n != want {
			break
		}
		rest, done = rest[8+length:], done+want
	}
	if len(rest) == 0 {
		return done, nil
	}
	return lz4.UncompressBlock(src, dst)
}
