package delta

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"sluice/internal/column"
)

func newMetadata(id, name string, columns column.Schema) *metadata {
	type field struct {
		Name     string   `json:"name"`
		Type     string   `json:"type"`
		Nullable bool     `json:"nullable"`
		Metadata struct{} `json:"metadata"`
	}
	fields := make([]field, len(columns))
	for i, c := range columns {
		fields[i] = field{Name: c.Name, Type: typeName(c.Type), Nullable: true}
	}
	list, _ := json.Marshal(fields)
	return &metadata{
		ID: uuidOf(id), Name: name, Schema: `{"type":"struct","fields":` + string(list) + `}`,
		Format: format{"parquet", map[string]string{}}, Partitions: []string{}, Configuration: map[string]string{},
	}
}

func typeName(t column.Type) string {
	switch t.Kind {
	case column.Integer:
		return "long"
	case column.Null:
		return "integer" // how Polars reads Parquet's null type
	case column.Text:
		return "string"
	case column.JSON:
		return "binary" // Polars reads Parquet's JSON type as bytes, and refuses it for a string
	}
	return t.String() // Delta spells the rest as we do
}

// uuidOf gives every process the same id for a table.
func uuidOf(id string) string {
	b := sha256.Sum256([]byte(id))
	b[6], b[8] = b[6]&0x0f|0x80, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:16])
}
