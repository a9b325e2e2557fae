package pipeline

import (
	"fmt"
	"strings"

	"sluice/internal/column"
)

// describeRow prints one row of some columns for a message, such as: id = 7, name = "x".
func describeRow(schema column.Schema, positions []int, values []*column.Vector, row int) string {
	parts := make([]string, len(values))
	for i, v := range values {
		parts[i] = fmt.Sprintf("%s = %.60s", schema[positions[i]].Name, v.AppendJSON(nil, row))
	}
	return strings.Join(parts, ", ")
}

func counted(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
