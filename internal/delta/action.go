package delta

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// action is a line of an entry, or a row of a checkpoint. One field is set.
type action struct {
	Info     *commitInfo  `json:"commitInfo,omitempty" parquet:"-"`
	Protocol *protocol    `json:"protocol,omitempty" parquet:"protocol,optional"`
	Metadata *metadata    `json:"metaData,omitempty" parquet:"metaData,optional"`
	Txn      *transaction `json:"txn,omitempty" parquet:"txn,optional"`
	Add      *add         `json:"add,omitempty" parquet:"add,optional"`
	Remove   *remove      `json:"remove,omitempty" parquet:"remove,optional"`
}

// commitInfo is free-form to other programs. The last entry's spares a start from replaying the log.
type commitInfo struct {
	Timestamp int64  `json:"timestamp"`
	Operation string `json:"operation"`
	Engine    string `json:"engineInfo"`
	Nonce     string `json:"txnId"`
	Files     int    `json:"sluiceFiles"` // live afterwards
	// Outdated is the latest Delta version that took away a file or a schema: only the log before it
	// can hold a deleted row's values.
	Outdated int64 `json:"sluiceOutdated"`
}

type protocol struct {
	Reader         int32    `json:"minReaderVersion" parquet:"minReaderVersion"`
	Writer         int32    `json:"minWriterVersion" parquet:"minWriterVersion"`
	WriterFeatures []string `json:"writerFeatures" parquet:"writerFeatures,list"`
}

// readOnly names a writer feature that no other program has, so they all must refuse to write.
var readOnly = &protocol{Reader: 1, Writer: 7, WriterFeatures: []string{"sluiceManaged"}}

type metadata struct {
	ID            string            `json:"id" parquet:"id"`
	Name          string            `json:"name" parquet:"name"`
	Format        format            `json:"format" parquet:"format"`
	Schema        string            `json:"schemaString" parquet:"schemaString"`
	Partitions    []string          `json:"partitionColumns" parquet:"partitionColumns,list"`
	Configuration map[string]string `json:"configuration" parquet:"configuration"`
}

type format struct {
	Provider string            `json:"provider" parquet:"provider"`
	Options  map[string]string `json:"options" parquet:"options"`
}

// transaction says which of the table's versions a Delta version shows.
type transaction struct {
	App     string `json:"appId" parquet:"appId"`
	Version int64  `json:"version" parquet:"version"`
}

const appID = "sluice"

type add struct {
	Path       string            `json:"path" parquet:"path"`
	Partitions map[string]string `json:"partitionValues" parquet:"partitionValues"`
	Size       int64             `json:"size" parquet:"size"`
	Modified   int64             `json:"modificationTime" parquet:"modificationTime"`
	DataChange bool              `json:"dataChange" parquet:"dataChange"`
	Stats      string            `json:"stats" parquet:"stats"`
}

// remove has no statistics, which would outlive the rows.
type remove struct {
	Path       string `json:"path" parquet:"path"`
	Deleted    int64  `json:"deletionTimestamp" parquet:"deletionTimestamp"`
	DataChange bool   `json:"dataChange" parquet:"dataChange"`
}

// entry is a commit's actions: its commitInfo, its transaction, and then the rest.
type entry []action

func (e entry) info() commitInfo { return *e[0].Info }
func (e entry) position() int64  { return e[1].Txn.Version }

func (e entry) encode() []byte {
	var data bytes.Buffer
	lines := json.NewEncoder(&data)
	for _, a := range e {
		_ = lines.Encode(a) // nothing in an action can fail
	}
	return data.Bytes()
}

var errDamaged = errors.New("the Delta log is damaged")

func decodeEntry(data []byte) (e entry, _ error) {
	for lines := json.NewDecoder(bytes.NewReader(data)); ; {
		var a action
		if err := lines.Decode(&a); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, fmt.Errorf("%w: %w", errDamaged, err)
		}
		e = append(e, a)
	}
	if len(e) < 2 || e[0].Info == nil || e[1].Txn == nil || e[1].Txn.App != appID {
		return nil, fmt.Errorf("%w: an entry is not Sluice's", errDamaged)
	}
	return e, nil
}
