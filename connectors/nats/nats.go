// Package nats reads a subject of a JetStream stream. How far it has read is kept with the rows and
// not at the server, so each message lands once, and other consumers notice nothing.
package nats

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"sluice/config"
	"sluice/connectors"
	"sluice/internal/outbound"
	"sluice/internal/wire"
)

// Connector can be followed.
var Connector = connectors.Connector{
	Type: "nats", Summary: "The messages of a NATS JetStream subject", TestedAgainst: "nats-server 2.15, a single node, over TCP on loopback",
	New: func(env connectors.Env) connectors.Client { return &client{env: env} },
}

type connection struct {
	URL         string `key:"url" required:"true" secret:"url" doc:"the server, as nats://host:4222 or tls://host:4222; or several, with commas between"`
	Token       string `key:"token" secret:"true" doc:"a token"`
	Username    string `key:"username" doc:"a user"`
	Password    string `key:"password" secret:"true" doc:"that user's password"`
	Credentials string `key:"credentials" secret:"true" doc:"the text of a .creds file"`
}

func (c *connection) Check() error {
	if c.Credentials != "" && !strings.Contains(c.Credentials, "NKEY SEED") {
		return errors.New("credentials: give the text of a .creds file, not its name")
	}
	_, err := c.servers()
	return err
}

// servers refuses a URL that the client would quote in an error, or whose password it would take for a host.
func (c *connection) servers() (all []*url.URL, _ error) {
	for text := range strings.SplitSeq(c.URL, ",") {
		if text = strings.TrimSpace(text); !strings.Contains(text, "://") && !strings.Contains(text, "@") {
			text = "nats://" + text
		}
		u, err := url.Parse(text)
		if err != nil || u.Hostname() == "" || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
			return nil, errors.New("url: write it as nats://host:4222, and percent-encode any password")
		}
		all = append(all, u)
	}
	return all, nil
}

type source struct {
	Subject       string `key:"subject" required:"true" doc:"the subject, which may have the wildcards * and >"`
	Stream        string `key:"stream" doc:"the stream; by default the one that has the subject"`
	Start         string `key:"start" choices:"all,new" default:"all" doc:"whether the first pull takes the messages that are already there"`
	SubjectColumn string `key:"subject_column" doc:"a column for each message's subject"`
	TimeColumn    string `key:"time_column" doc:"a column for the time at which the stream stored each message"`
}

var validSubject = regexp.MustCompile(`^((\*|[^\s.*>]+)\.)*(\*|>|[^\s.*>]+)$`)

func (s *source) Check() error {
	switch {
	case !validSubject.MatchString(s.Subject):
		return fmt.Errorf("subject: %.60q is not valid; write words with dots between, where * stands for one and a final > for the rest", s.Subject)
	case s.Stream == inboxStream || strings.HasPrefix(s.Subject, inboxPrefix):
		return errInbox
	}
	return nil
}

type client struct {
	connection connection
	source     source
	env        connectors.Env
	js         jetstream.JetStream
}

func (c *client) Settings() (_, _ any) { return &c.connection, &c.source }

func (c *client) CheckSource(source config.Source) error {
	switch {
	case source.KeyColumn.Value != "":
		return errors.New(`a stream's own order tells what is new, so leave out "key_column"`)
	case source.Path.Value != "":
		return errors.New(`a nats connection has no files, so leave out "path"`)
	}
	return nil
}

func (c *client) Close() {
	if c.js != nil {
		c.js.Conn().Close()
	}
}

// connect leaves it to the next pull to mend a connection that is lost.
func (c *client) connect() error {
	if c.js != nil && !c.js.Conn().IsClosed() {
		return nil
	}
	servers, err := c.connection.servers()
	if err != nil {
		return err
	}
	var hosts []string
	for _, u := range servers {
		if _, has := u.User.Password(); !has {
			c.env.Secrets.Note(u.User.Username()) // a token
		}
		hosts = append(hosts, u.Host)
	}
	options := []nats.Option{
		nats.Name("sluice source"), nats.SetCustomDialer(outbound.Dialer), nats.SkipHostLookup(), nats.Timeout(outbound.Dialer.Timeout), nats.NoReconnect(),
		nats.Token(strings.TrimSpace(c.connection.Token)), nats.UserInfo(c.connection.Username, c.connection.Password),
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}), // the default prints; see explain
	}
	if c.connection.Credentials != "" {
		options = append(options, nats.UserCredentialBytes([]byte(c.connection.Credentials)))
	}
	conn, err := nats.Connect(c.connection.URL, options...)
	if err != nil {
		return fmt.Errorf("connect to %s: %w", strings.Join(hosts, ", "), err)
	}
	c.js, err = jetstream.New(conn)
	return err
}

// explain adds what the server said apart from any answer: a request that is not permitted only times out.
func (c *client) explain(err error) error {
	if err == nil || c.js == nil {
		return err
	}
	if last := c.js.Conn().LastError(); last != nil {
		return fmt.Errorf("%w (%w)", err, last)
	}
	if errors.Is(err, nats.ErrNoResponders) {
		return fmt.Errorf("%w; is JetStream enabled for the account?", err)
	}
	return err
}

func (c *client) Test(ctx context.Context) error {
	if err := c.connect(); err != nil {
		return err
	}
	_, err := c.js.AccountInfo(ctx)
	return c.explain(err)
}

func (c *client) List(ctx context.Context) (found []wire.Pullable, _ error) {
	if err := c.connect(); err != nil {
		return nil, err
	}
	streams := c.js.ListStreams(ctx)
	for info := range streams.Info() {
		subjects := info.Config.Subjects
		if len(subjects) == 0 {
			subjects = []string{">"}
		}
		for _, subject := range subjects {
			if readable(info.Config) == nil && len(found) < connectors.MostListed {
				found = append(found, wire.Pullable{Name: info.Config.Name + " " + subject, Source: map[string]string{"stream": info.Config.Name, "subject": subject}})
			}
		}
	}
	return found, c.explain(streams.Err())
}
