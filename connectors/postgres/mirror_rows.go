package postgres

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"sluice/connectors"
	"sluice/internal/column"
)

// The most that one statement carries, give or take a row.
const (
	copyBytes   = 4 << 20
	deleteBytes = 256 << 10
)

// loader gathers rows into statements.
type loader struct {
	*replica
	columns []mirrored
	// keys is the start of an array, with that many removed keys; lines is added rows in COPY's text format.
	keys, lines, scratch []byte
	removed              int64
}

func newLoader(r *replica, columns []mirrored) *loader { return &loader{replica: r, columns: columns} }

func (l *loader) load(ctx context.Context, change connectors.MirrorChange) error {
	err := change.Rows(func(f column.Frame, removed bool) (err error) {
		for row := 0; row < f.Len && err == nil; row++ {
			if removed {
				l.remove(f, row)
			} else {
				err = l.add(f, row)
			}
			if err == nil && (len(l.keys) >= deleteBytes || len(l.lines) >= copyBytes) {
				err = l.flush(ctx)
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	return l.flush(ctx)
}

// appendKey stands a digest in for a long key, which an index would refuse. No key that is kept has a digest's length.
func (l *loader) appendKey(dst []byte, f column.Frame, row int) []byte {
	if l.scratch = column.AppendKey(l.scratch[:0], f.Key, row); len(l.scratch) >= sha256.Size {
		digest := sha256.Sum256(l.scratch)
		l.scratch = append(l.scratch[:0], digest[:]...)
	}
	return hex.AppendEncode(append(dst, `\\x`...), l.scratch)
}

func (l *loader) remove(f column.Frame, row int) {
	l.keys = l.appendKey(append(l.keys, ','), f, row)
	l.removed++
}

func (l *loader) add(f column.Frame, row int) error {
	for i, v := range f.Columns {
		switch {
		case v.IsNull(row):
			l.lines = append(l.lines, `\N`...)
		case !v.Type.IsBytes():
			l.lines = v.AppendText(l.lines, row)
		case bytes.IndexByte(v.Bytes(row), 0) >= 0:
			return fmt.Errorf("column %q has a NUL character, which PostgreSQL cannot store; export a view that replaces it", l.columns[i].name)
		default:
			l.lines = appendEscaped(l.lines, v.Bytes(row))
		}
		l.lines = append(l.lines, '\t')
	}
	l.lines = append(l.appendKey(l.lines, f, row), '\n')
	return nil
}

func appendEscaped(dst, text []byte) []byte {
	const special, letters = "\\\t\n\r", `\tnr`
	for {
		at := bytes.IndexAny(text, special)
		if at < 0 {
			return append(dst, text...)
		}
		dst = append(append(dst, text[:at]...), '\\', letters[strings.IndexByte(special, text[at])])
		text = text[at+1:]
	}
}

// flush deletes first, since a changed row comes back under its key.
func (l *loader) flush(ctx context.Context) error {
	defer func() { l.keys, l.lines, l.removed = l.keys[:0], l.lines[:0], 0 }()
	return l.within(ctx, func(ctx context.Context) error {
		if l.removed > 0 {
			l.keys[0] = '{'
			statement := "DELETE FROM " + l.name + " WHERE " + keyColumn + " = ANY ($1::bytea[])"
			if tag, err := l.conn.ExecParams(ctx, statement, [][]byte{append(l.keys, '}')}, nil, nil, nil).Close(); err != nil {
				return err
			} else if tag.RowsAffected() != l.removed {
				return connectors.ErrOutOfStep
			}
		}
		if len(l.lines) == 0 {
			return nil
		}
		var names []string
		for _, c := range l.columns {
			names = append(names, quoteName(c.name))
		}
		_, err := l.conn.CopyFrom(ctx, bytes.NewReader(l.lines), "COPY "+l.name+" ("+strings.Join(names, ", ")+") FROM STDIN")
		return err
	})
}
