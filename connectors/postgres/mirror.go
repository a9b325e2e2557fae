package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"sluice/config"
	"sluice/connectors"
)

// beginWriting limits the wait for a lock, since readers queue behind an ALTER TABLE that waits.
const beginWriting = `BEGIN ISOLATION LEVEL READ COMMITTED READ WRITE; SET LOCAL lock_timeout = '10s'; SET LOCAL standard_conforming_strings = on`

// mirror is a client that also takes exports. For those it keeps one session until it is closed.
type mirror struct {
	*client
	session *session
}

func newMirror(env connectors.Env) connectors.Client {
	return &mirror{client: postgres.newClient(env).(*client)}
}

func (m *mirror) CheckExport(export config.Export) error {
	_, _, err := parseInto(export.Into.Value)
	return err
}

func (m *mirror) Close() {
	if m.session != nil {
		m.session.close(context.Background())
		m.session = nil
	}
}

// transact commits what work does to a copy, unless it fails.
func (m *mirror) transact(ctx context.Context, target connectors.MirrorTarget, work func(*replica) error) (err error) {
	defer func() {
		if err != nil {
			m.Close()
			err = fmt.Errorf("mirror into %s: %w", target.Into, withRemedy(err))
		}
	}()
	if m.session != nil {
		err = m.session.run(ctx, beginWriting)
	} else {
		writer := *m.client
		writer.begin = beginWriting
		if m.session, err = writer.open(ctx); err != nil {
			m.session = nil
		}
	}
	if err != nil {
		return err
	}
	m.session.busy = true
	r, err := lockReplica(ctx, m.session, target)
	if err == nil {
		err = work(r)
	}
	if err == nil {
		err = m.session.run(ctx, "COMMIT")
	}
	m.session.busy = err != nil && ctx.Err() != nil
	return err
}

func (m *mirror) Version(ctx context.Context, target connectors.MirrorTarget) (version int64, _ error) {
	err := m.transact(ctx, target, func(r *replica) error {
		version = r.version
		return nil
	})
	return version, err
}

func (m *mirror) Apply(ctx context.Context, target connectors.MirrorTarget, change connectors.MirrorChange) error {
	wanted, err := mirroredColumns(change.Columns)
	if err != nil {
		return fmt.Errorf("mirror into %s: %w", target.Into, err)
	}
	return m.transact(ctx, target, func(r *replica) (err error) {
		switch {
		case r.version == 0 && !change.Snapshot:
			return connectors.ErrOutOfStep
		case r.version != 0 && r.version != change.From:
			return fmt.Errorf("another process has taken it from version %d to %d", change.From, r.version)
		case !r.exists:
			err = r.create(ctx, wanted)
		case change.Snapshot:
			err = r.clear(ctx, wanted)
		default:
			err = r.alter(ctx, wanted, false)
		}
		if err != nil {
			return err
		}
		rows := newLoader(r, wanted)
		if err := rows.load(ctx, change); err != nil {
			return err
		}
		if change.Snapshot {
			if err := r.index(ctx); err != nil {
				return err
			}
		}
		return r.note(ctx, change.To)
	})
}

func (s *session) run(ctx context.Context, statements string) error {
	return s.within(ctx, func(ctx context.Context) error { return s.conn.Exec(ctx, statements).Close() })
}

// withRemedy adds what the server says only beside its error: the view that is in the way, or the
// column of a value that it refuses.
func withRemedy(err error) error {
	fault, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return err
	}
	if strings.Contains(fault.Detail, " depends on ") {
		// The server's hint is left out: it advises a CASCADE, which is not the user's to add.
		return fmt.Errorf("%s: %s; drop that, and make it again once the export has run", fault.Message, strings.ReplaceAll(fault.Detail, "\n", ", "))
	}
	if _, after, found := strings.Cut(fault.Where, ", column "); found {
		name, _, _ := strings.Cut(after, `: "`)
		return fmt.Errorf("column %q: %w", name, err)
	}
	return err
}
