package expr

import (
	"fmt"
	"strings"

	"sluice/internal/column"
)

// Quote spells a column's name for an expression.
func Quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// Literal spells text as a string in an expression.
func Literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// CastTo returns an expression that casts a frame's only column to text, number, boolean, date,
// timestamp or json. A JSON string loses its quotes first, and JSON's null is null.
func CastTo(from column.Type, to string) (*Expr, error) {
	source := "value"
	if from.Name() != to {
		if _, known := targets[to]; !known {
			return nil, fmt.Errorf("unknown type %q", clip(to))
		}
		if from == jsonType {
			source = "json_extract_string(value, '$')"
		}
		source = fmt.Sprintf("cast(%s as %s)", source, to)
	}
	e, err := Compile(source, column.Schema{{Name: "value", Type: from}})
	if err != nil {
		// Its place in a source that the user never wrote would only confuse.
		return nil, errCast(from, to)
	}
	return e, nil
}
