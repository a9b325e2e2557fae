package parquetfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

const (
	maxFooter = 64 << 20
	maxOpen   = 1 << 18 // structs of metadata that are announced and not yet read
)

// source is the file, and what its columns share.
type source struct {
	file io.ReaderAt
	size int64
	held int // bytes in current pages and dictionaries
}

func (s *source) read(offset, n int64) ([]byte, error) {
	if offset < 0 || n < 0 || n > s.size-offset {
		return nil, damaged("it refers to bytes past its end")
	}
	data := make([]byte, n)
	got, err := s.file.ReadAt(data, offset)
	switch {
	case got == len(data):
		return data, nil
	case errors.Is(err, io.EOF):
		return nil, errDamaged
	}
	return nil, fmt.Errorf("read the Parquet file: %w", err)
}

// footer returns the metadata, and its bytes.
func (s *source) footer() (*format.FileMetaData, []byte, error) {
	tail, err := s.read(s.size-8, 8)
	if err != nil {
		return nil, nil, err
	}
	length := int64(binary.LittleEndian.Uint32(tail))
	switch magic := string(tail[4:]); {
	case magic == "PARE":
		return nil, nil, errEncrypted
	case magic != "PAR1" || length > s.size-12:
		return nil, nil, damaged("it does not end with a footer")
	case length > maxFooter:
		return nil, nil, fmt.Errorf("the Parquet footer is over %d MB; write larger row groups", maxFooter>>20)
	}
	data, err := s.read(s.size-8-length, length)
	if err != nil {
		return nil, nil, err
	}
	meta := new(format.FileMetaData)
	if _, err := unmarshal(data, meta); err != nil {
		return nil, nil, damaged("its footer cannot be read")
	}
	return meta, data, nil
}

var errEncrypted = errors.New("the Parquet file is encrypted; write it again without encryption")

// unmarshal decodes the struct at the start of data, and returns its length.
func unmarshal(data []byte, into any) (int, error) {
	r := &boundedThrift{BytesReader: new(thrift.CompactProtocol).NewReaderFromBytes(data), size: len(data)}
	err := guard(func() error { return thrift.NewDecoder(r).Decode(into) })
	return r.BytesRead(), err
}

// boundedThrift refuses lengths and depths that the decoder would allocate or recurse for.
type boundedThrift struct {
	thrift.BytesReader
	size, open int
}

func (r *boundedThrift) ReadField() (thrift.Field, error) {
	field, err := r.BytesReader.ReadField()
	switch field.Type {
	case thrift.STRUCT:
		r.open++
	case thrift.STOP:
		r.open--
	}
	if r.open > maxOpen || field.Type == thrift.SET || field.Type == thrift.MAP {
		return field, errDamaged
	}
	return field, err
}

func (r *boundedThrift) ReadList() (thrift.List, error) {
	list, err := r.BytesReader.ReadList()
	n := int(list.Size)
	if list.Type == thrift.STRUCT {
		r.open += n
	}
	nested := list.Type == thrift.LIST || list.Type == thrift.SET || list.Type == thrift.MAP
	if nested || n < 0 || n > min(maxOpen, r.size-r.BytesRead()) || r.open > maxOpen {
		return list, errDamaged
	}
	return list, err
}

// Discard is how the decoder passes over a string that it has no field for. Without it, it stays in place.
func (r *boundedThrift) Discard(n int) (int, error) {
	return r.BytesReader.(interface{ Discard(int) (int, error) }).Discard(n)
}
