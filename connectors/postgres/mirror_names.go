package postgres

import (
	"fmt"
	"regexp"
	"strings"

	"sluice/internal/column"
)

// PostgreSQL's limits. It cuts a longer name with no more than a notice.
const (
	longestName = 63
	mostColumns = 1600
)

const keyColumn = column.Reserved + "_key"

const namePattern = `("(?:[^"\x00]|"")+"|[^".\x00]+)`

var intoPattern = regexp.MustCompile(`^(?:` + namePattern + `\.)?` + namePattern + `$`)

// parseInto takes names as they are written, capitals included. One with a dot needs double quotes.
func parseInto(into string) (schema, table string, _ error) {
	names := intoPattern.FindStringSubmatch(into)
	if names == nil {
		return "", "", fmt.Errorf("into: write %.80q as table or schema.table", into)
	}
	for i, name := range names[1:] {
		if name != "" && name[0] == '"' {
			name = strings.ReplaceAll(name[1:len(name)-1], `""`, `"`)
		}
		if names[i+1] = name; len(name) > longestName {
			return "", "", fmt.Errorf("into: %.80q is longer than the %d bytes that PostgreSQL allows a name", name, longestName)
		}
	}
	if strings.HasPrefix(names[2], column.Reserved) {
		return "", "", fmt.Errorf("into: names that start with %s are reserved", column.Reserved)
	}
	return names[1], names[2], nil
}

func cutName(name string) string { return strings.ToValidUTF8(name[:min(len(name), longestName)], "") }

// mirrored is a column of a copy. Its type is spelled as format_type spells it.
type mirrored struct {
	name, sqlType string
	// formerly has the folded names that it had before.
	formerly []string
}

func (c mirrored) String() string { return quoteName(c.name) + " " + c.sqlType }

const (
	sqlText    = "text"
	sqlNumeric = "numeric"
	sqlDouble  = "double precision"
)

// sqlTypes has one type for all exact numbers, so that more digits need no change to a table.
var sqlTypes = map[column.Kind]string{
	column.Null: sqlText, column.Text: sqlText, column.Integer: sqlNumeric, column.Decimal: sqlNumeric, column.Double: sqlDouble,
	column.Boolean: "boolean", column.Date: "date", column.Timestamp: "timestamp with time zone", column.JSON: "jsonb",
}

// mirroredColumns returns the columns of a copy, with the key last.
func mirroredColumns(schema column.Schema) (all []mirrored, _ error) {
	if len(schema) >= mostColumns {
		return nil, fmt.Errorf("the table has %d columns, and PostgreSQL takes %d beside %s; export a view that selects fewer", len(schema), mostColumns-1, keyColumn)
	}
	taken := map[string]string{}
	for _, f := range schema {
		c := mirrored{name: cutName(f.Name), sqlType: sqlTypes[f.Type.Kind]}
		if c.name == "" || strings.Contains(c.name, "\x00") {
			return nil, fmt.Errorf("PostgreSQL cannot name a column %q; rename it", f.Name)
		}
		if other, clash := taken[c.name]; clash {
			return nil, fmt.Errorf("the columns %q and %q are alike in the %d bytes that PostgreSQL keeps of a name; rename one", other, f.Name, longestName)
		}
		for _, name := range f.AllNames() {
			c.formerly = append(c.formerly, cutName(name))
		}
		taken[c.name], all = f.Name, append(all, c)
	}
	return append(all, mirrored{name: keyColumn, sqlType: "bytea"}), nil
}
