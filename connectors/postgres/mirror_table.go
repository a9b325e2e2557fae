package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"sluice/connectors"
	"sluice/internal/column"
)

func (r *replica) create(ctx context.Context, wanted []mirrored) error {
	var definitions []string
	for _, c := range wanted {
		definitions = append(definitions, c.String())
	}
	return r.run(ctx, "CREATE TABLE "+r.name+" ("+strings.Join(definitions, ", ")+")")
}

// clear readies the table for a snapshot. After a TRUNCATE, a transaction that began earlier would find it empty.
func (r *replica) clear(ctx context.Context, wanted []mirrored) error {
	if err := r.run(ctx, "DELETE FROM "+r.name); err != nil {
		return err
	}
	return r.alter(ctx, wanted, true)
}

// index comes after the first rows, which is quicker than before them.
func (r *replica) index(ctx context.Context) error {
	rows, err := r.ask(ctx, `SELECT bool_or(indisprimary), bool_or(attname = $2 AND indisunique AND indnatts = 1) FROM pg_index
		LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[0] WHERE indrelid = $1::text::regclass`, []byte(r.name), []byte(keyColumn))
	if err != nil || isTrue(rows[0][1]) {
		return err
	}
	kind := "PRIMARY KEY"
	if isTrue(rows[0][0]) {
		kind = "UNIQUE"
	}
	return r.run(ctx, "ALTER TABLE "+r.name+" ADD "+kind+" ("+keyColumn+")")
}

// columns leaves out generated ones, which only a user can have added.
func (r *replica) columns(ctx context.Context) (all []mirrored, _ error) {
	rows, err := r.ask(ctx, `SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute
		WHERE attrelid = $1::text::regclass AND attnum > 0 AND NOT attisdropped AND attgenerated = '' ORDER BY attnum`, []byte(r.name))
	for _, row := range rows {
		all = append(all, mirrored{name: string(row[0]), sqlType: string(row[1])})
	}
	return all, err
}

// alter gives the table the wanted columns. It renames and retypes in place, so that what users built on them stays.
func (r *replica) alter(ctx context.Context, wanted []mirrored, cleared bool) error {
	present, err := r.columns(ctx)
	if err != nil {
		return err
	}
	missing := map[string]mirrored{}
	for _, c := range wanted {
		missing[c.name] = c
	}
	var statements, actions []string
	retype := func(old, c mirrored, value string) {
		if delete(missing, c.name); old.sqlType != c.sqlType {
			actions = append(actions, fmt.Sprintf("ALTER %s TYPE %s USING %s", quoteName(c.name), c.sqlType, value))
		}
	}
	var spare []mirrored
	for _, old := range present {
		switch c, stays := missing[old.name]; {
		case !r.made && old.sqlType != c.sqlType:
			return fmt.Errorf("the column %s does not fit, and Sluice did not make the table; drop the table, or choose another name", old)
		case !stays && cleared:
			spare = append(spare, old)
		case stays && (cleared || old.sqlType == c.sqlType || old.sqlType == sqlText): // between snapshots, only text that was all null changes type
			retype(old, c, "NULL")
		case old.sqlType == sqlNumeric && c.sqlType == sqlDouble:
			retype(old, c, quoteName(c.name))
		default:
			return connectors.ErrOutOfStep
		}
	}
	for _, old := range spare {
		at := slices.IndexFunc(wanted, func(c mirrored) bool {
			_, free := missing[c.name]
			return free && slices.Contains(c.formerly, column.Fold(old.name))
		})
		if at < 0 {
			actions = append(actions, "DROP "+quoteName(old.name))
			continue
		}
		statements = append(statements, "ALTER TABLE "+r.name+" RENAME "+quoteName(old.name)+" TO "+quoteName(wanted[at].name))
		retype(old, wanted[at], "NULL")
	}
	for _, c := range wanted {
		if _, add := missing[c.name]; add {
			actions = append(actions, "ADD "+c.String())
		}
	}
	if actions != nil {
		statements = append(statements, "ALTER TABLE "+r.name+" "+strings.Join(actions, ", "))
	}
	if statements == nil {
		return nil
	}
	return r.run(ctx, strings.Join(statements, "; "))
}
