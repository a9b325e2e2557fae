package postgres

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"sluice/connectors"
	"sluice/internal/column"
)

// ledgerTable has a row for each copy in its schema, which changes in the transactions that change the copy.
const ledgerTable = column.Reserved + "_mirrors"

// fingerprint is of the table $1. It changes when that is truncated, or a column is altered.
const fingerprint = `(SELECT pg_relation_filenode($1::text::regclass) || ' ' || md5(string_agg(concat_ws(' ', attnum, attname, atttypid, atttypmod), ',' ORDER BY attnum))
	FROM pg_attribute WHERE attrelid = $1::text::regclass AND attnum > 0 AND NOT attisdropped AND attgenerated = '')`

// replica is the table that an export goes into, within a transaction that has it to itself.
type replica struct {
	*session
	target connectors.MirrorTarget
	// name and ledger are quoted, with their schema.
	name, ledger string
	// made says that an export made or adopted it.
	exists, hasLedger, made, empty bool
	// version is 0 unless it is the target's copy, as Sluice left it.
	version int64
}

func isTrue(value []byte) bool { return string(value) == "t" }

// lockReplica refuses a table that is somebody else's.
func lockReplica(ctx context.Context, s *session, target connectors.MirrorTarget) (*replica, error) {
	schema, table, err := parseInto(target.Into)
	if err != nil {
		return nil, err
	}
	if schema == "" {
		rows, err := s.ask(ctx, "SELECT current_schema()")
		if err != nil {
			return nil, err
		} else if schema = string(rows[0][0]); schema == "" {
			return nil, errors.New("the user's search_path has no schema; write into as schema.table")
		}
	}
	r := &replica{session: s, target: target, name: quoteName(schema) + "." + quoteName(table), ledger: quoteName(schema) + "." + ledgerTable}
	if err := r.lock(ctx, r.name); err != nil {
		return nil, err
	}
	rows, err := s.ask(ctx, `SELECT max(relkind::text) FILTER (WHERE relname = $2), bool_or(relname = $3) FROM pg_class
		WHERE relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = $1) AND relname IN ($2, $3)`, []byte(schema), []byte(table), []byte(ledgerTable))
	if err != nil {
		return nil, err
	}
	kind := string(rows[0][0])
	if r.exists, r.hasLedger = kind != "", isTrue(rows[0][1]); !r.exists {
		return r, nil
	} else if kind != "r" {
		return nil, errors.New("something that is not a plain table has that name; choose another")
	}
	// This holds off DROP and TRUNCATE, but neither readers nor vacuum.
	if err := s.run(ctx, "LOCK TABLE "+r.name+" IN ROW EXCLUSIVE MODE"); err != nil {
		return nil, err
	}
	return r, r.readLedger(ctx)
}

// lock takes a name until the transaction ends, whether or not a table has it.
func (r *replica) lock(ctx context.Context, name string) error {
	_, err := r.ask(ctx, "SELECT pg_advisory_xact_lock(hashtextextended($1, 0))", []byte("sluice "+name))
	return err
}

func (r *replica) readLedger(ctx context.Context) error {
	rows, err := r.ask(ctx, "SELECT NOT EXISTS (SELECT FROM "+r.name+")")
	if err != nil {
		return err
	}
	if r.empty, rows = isTrue(rows[0][0]), nil; r.hasLedger {
		rows, err = r.ask(ctx, "SELECT store, owner, export, source, version, empty, fingerprint = "+fingerprint+
			" FROM "+r.ledger+" WHERE mirror = $1::text::regclass", []byte(r.name))
	}
	if r.made = len(rows) > 0; err != nil || !r.made && r.empty {
		return err
	} else if !r.made {
		return errors.New("the table has rows, and Sluice did not make it; drop it, or choose another name")
	}
	row := rows[0]
	switch store, owner, export := string(row[0]), string(row[1]), string(row[2]); {
	case store != r.target.Store && !r.empty:
		return fmt.Errorf("the table belongs to the export %q of another Sluice; if that is gone, truncate the table", export)
	case store != r.target.Store:
	case owner != r.target.Owner:
		if live, err := r.target.Live(ctx, owner); err != nil || !live {
			return err
		}
		return fmt.Errorf("the table belongs to the export %q; delete that, or choose another name", export)
	case string(row[3]) == r.target.Source && isTrue(row[5]) == r.empty && isTrue(row[6]):
		r.version, err = strconv.ParseInt(string(row[4]), 10, 64)
	}
	return err
}

// note records that the table is the target's copy of a version.
func (r *replica) note(ctx context.Context, version int64) error {
	if !r.hasLedger {
		if err := r.lock(ctx, r.ledger); err != nil {
			return err
		}
		err := r.run(ctx, "CREATE TABLE IF NOT EXISTS "+r.ledger+` (mirror regclass PRIMARY KEY, store text NOT NULL, owner text NOT NULL,
			export text NOT NULL, source text NOT NULL, version bigint NOT NULL, empty boolean NOT NULL, fingerprint text NOT NULL)`)
		if err != nil {
			return err
		}
	} else if !r.made {
		if err := r.run(ctx, "DELETE FROM "+r.ledger+" WHERE NOT EXISTS (SELECT FROM pg_class WHERE oid = mirror)"); err != nil {
			return err
		}
	}
	t := r.target
	_, err := r.ask(ctx, "INSERT INTO "+r.ledger+" VALUES ($1::text::regclass, $2, $3, $4, $5, $6, NOT EXISTS (SELECT FROM "+r.name+"), "+fingerprint+`)
		ON CONFLICT (mirror) DO UPDATE SET (store, owner, export, source, version, empty, fingerprint) = ($2, $3, $4, $5, $6, excluded.empty, excluded.fingerprint)`,
		[]byte(r.name), []byte(t.Store), []byte(t.Owner), []byte(t.Export), []byte(t.Source), strconv.AppendInt(nil, version, 10))
	return err
}
