package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// session is a connection, within a transaction. A source's is read-only, and never committed.
type session struct {
	conn    *pgconn.PgConn
	timeout time.Duration
	// busy says that the server may still be at work on a command.
	busy bool
}

// farewell bounds each of cancelling and closing.
const farewell = 2 * time.Second

func (c *client) open(ctx context.Context) (*session, error) {
	a, err := parseAddress(c.connection.URL)
	if err != nil {
		return nil, err
	}
	a["password"] = cmp.Or(c.connection.Password, a["password"])
	c.env.Secrets.Note(a["password"])
	c.env.Secrets.Note(a["sslpassword"])
	config, err := a.config(c.port)
	if err != nil {
		return nil, err
	}
	s := &session{timeout: c.connection.Timeout}
	err = s.within(ctx, func(ctx context.Context) (err error) {
		if s.conn, err = pgconn.ConnectConfig(ctx, config); err != nil {
			return errors.New(withoutRepeats(err.Error()))
		}
		if _, err = s.conn.Exec(ctx, c.begin).ReadAll(); err != nil {
			s.close(ctx)
			return fmt.Errorf("begin a transaction: %w", err)
		}
		return nil
	})
	return s, err
}

// withoutRepeats makes one line of the driver's report, which has a line for each try, with and without TLS.
func withoutRepeats(report string) string {
	var out strings.Builder
	for line := range strings.Lines(report) {
		if line = strings.TrimSpace(line); !strings.Contains(out.String(), line) {
			out.WriteString(line + "; ")
		}
	}
	return strings.Replace(strings.TrimSuffix(out.String(), "; "), ":; ", ": ", 1)
}

func (s *session) close(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), farewell)
	defer cancel()
	if s.busy {
		// A server that is not sending would not notice that the connection is gone.
		_ = s.conn.CancelRequest(ctx)
	} else {
		_, _ = s.conn.Exec(ctx, "ROLLBACK").ReadAll()
	}
	_ = s.conn.Close(ctx)
}

// within bounds a short exchange by the timeout.
func (s *session) within(ctx context.Context, exchange func(context.Context) error) error {
	bounded, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	err := exchange(bounded)
	if err != nil && bounded.Err() != nil {
		return cmp.Or(ctx.Err(), s.silence())
	}
	return explained(err)
}

func (s *session) silence() error {
	return fmt.Errorf("the server sent nothing for %s; if the query needs that long, raise the connection's timeout", s.timeout)
}

// explained adds the server's hint to its error.
func explained(err error) error {
	if fault, ok := errors.AsType[*pgconn.PgError](err); ok && fault.Hint != "" {
		return fmt.Errorf("%w; %s", err, fault.Hint)
	}
	return err
}

// ask returns a small result, as text.
func (s *session) ask(ctx context.Context, query string, parameters ...[]byte) (rows [][][]byte, _ error) {
	err := s.within(ctx, func(ctx context.Context) error {
		result := s.conn.ExecParams(ctx, query, parameters, nil, nil, nil).Read()
		rows = result.Rows
		return result.Err
	})
	return rows, err
}

// describe has the server parse a query by itself. That proves it one whole statement, which cannot
// reach outside the brackets that it is then put in. It also locks the query's tables, so their types stay.
func (s *session) describe(ctx context.Context, query string) ([]pgconn.FieldDescription, error) {
	var described *pgconn.StatementDescription
	err := s.within(ctx, func(ctx context.Context) (err error) {
		described, err = s.conn.Prepare(ctx, "", query, nil)
		return err
	})
	switch {
	case err != nil:
		return nil, err
	case len(described.ParamOIDs) > 0:
		return nil, errors.New("it must have no parameters such as $1; key_column adds the condition on the watermark")
	case len(described.Fields) == 0:
		return nil, errors.New("it returns no columns")
	}
	return described.Fields, nil
}
