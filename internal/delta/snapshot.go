package delta

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"github.com/parquet-go/parquet-go"
)

// snapshot is what replaying the log up to a version gives.
type snapshot struct {
	version  int64
	metadata *metadata
	txn      *transaction
	files    map[string]*add
}

func emptySnapshot(version int64) *snapshot {
	return &snapshot{version: version, files: map[string]*add{}}
}

func (s *snapshot) apply(version int64, actions []action) {
	s.version = version
	for _, a := range actions {
		switch {
		case a.Metadata != nil:
			s.metadata = a.Metadata
		case a.Txn != nil:
			s.txn = a.Txn
		case a.Add != nil:
			s.files[a.Add.Path] = a.Add
		case a.Remove != nil:
			delete(s.files, a.Remove.Path)
		}
	}
}

// fixedRows is how many of a checkpoint's rows are not files.
const fixedRows = 3

// checkpoint leaves out tombstones: they serve only VACUUM, and Sluice deletes its own files.
func (s *snapshot) checkpoint() ([]byte, error) {
	rows := []action{{Protocol: readOnly}, {Metadata: s.metadata}, {Txn: s.txn}}
	for _, path := range slices.Sorted(maps.Keys(s.files)) {
		file := *s.files[path]
		file.DataChange = false
		rows = append(rows, action{Add: &file})
	}
	var data bytes.Buffer
	err := parquet.Write(&data, rows, parquet.Compression(&parquet.Snappy), parquet.DataPageVersion(1),
		parquet.DefaultEncodingFor(parquet.ByteArray, &parquet.Plain), parquet.SkipPageBounds("add", "stats"))
	return data.Bytes(), err
}

func decodeCheckpoint(data []byte) (rows []action, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v", errDamaged, cause)
		}
	}()
	if rows, err = parquet.Read[action](bytes.NewReader(data), int64(len(data))); err != nil {
		return nil, fmt.Errorf("%w: %w", errDamaged, err)
	}
	return rows, nil
}
