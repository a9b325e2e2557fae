package mongodb

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"sluice/internal/outbound"
)

// findTime is how long the driver may look for a server, unless the URL says.
const findTime = 5 * time.Second

type connection struct {
	URL      string `key:"url" required:"true" secret:"url" doc:"mongodb://user:password@host:27017/database, or mongodb+srv://"`
	Password string `key:"password" secret:"true" doc:"the password, in place of one in the url"`

	uri, database string
}

// urlParts are the scheme, the user, the password with its colon, the hosts, the database and the options.
// Package url cannot read a list of hosts.
var urlParts = regexp.MustCompile(`^(mongodb(?:\+srv)?://)(?:([^:@/?]*)(:[^@/?]*)?@)?([^@/?]+)(?:/([^?@]*))?(?:\?([^@]*))?$`)

// Check judges the options before the driver sees them, because it opens files as it parses.
func (c *connection) Check() (err error) {
	parts := urlParts.FindStringSubmatch(c.URL)
	if parts != nil {
		c.database, err = url.PathUnescape(parts[5])
	}
	if parts == nil || err != nil {
		return errors.New("url: write mongodb://user:password@host:27017/database, with signs in the password percent-encoded")
	}
	for _, option := range strings.FieldsFunc(parts[6], func(r rune) bool { return r == '&' || r == ';' }) {
		name, value, _ := strings.Cut(option, "=")
		name, _ = url.QueryUnescape(name)
		value, _ = url.QueryUnescape(value)
		switch lower := strings.ToLower(name); {
		case lower == "authmechanism" && !slices.Contains([]string{"SCRAM-SHA-1", "SCRAM-SHA-256", "PLAIN"}, strings.ToUpper(value)), lower == "authmechanismproperties":
			return errors.New("url: authMechanism must be SCRAM-SHA-256, SCRAM-SHA-1 or PLAIN, with no properties: the others use this server's own credentials")
		case strings.HasSuffix(lower, "file"):
			return fmt.Errorf("url: %s would read a file on this server; leave it out, and name a private authority in the variable SSL_CERT_FILE", name)
		}
	}
	if c.uri = c.URL; c.Password != "" {
		if parts[2] == "" {
			return errors.New("url: a password needs a user, as in mongodb://user@host/database")
		}
		password := strings.ReplaceAll(url.QueryEscape(c.Password), "+", "%20")
		c.uri = parts[1] + parts[2] + ":" + password + c.URL[len(parts[1])+len(parts[2])+len(parts[3]):]
	}
	if parts[1] == "mongodb://" { // to parse the other kind is to ask DNS
		if err := c.options().Validate(); err != nil {
			return fmt.Errorf("url: %w", err)
		}
	}
	return nil
}

func (c *connection) options() *options.ClientOptions {
	return options.Client().SetAppName("sluice").SetServerSelectionTimeout(findTime).SetConnectTimeout(findTime).ApplyURI(c.uri).
		SetDialer(dialer{}).SetHTTPClient(&http.Client{Transport: outbound.Transport}).SetServerMonitoringMode(options.ServerMonitoringModePoll)
}

type dialer struct{}

func (dialer) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	if network != "tcp" {
		return nil, errors.New("only TCP is allowed")
	}
	return outbound.Dialer.DialContext(ctx, network, address)
}

type source struct {
	Resource string          `key:"resource" required:"true" doc:"the collection or view"`
	Database string          `key:"database" doc:"its database, in place of the one in the url"`
	Query    json.RawMessage `key:"query" doc:"a filter, or a list of aggregation stages, in Extended JSON"`
	Timeout  time.Duration   `key:"timeout" default:"30m" doc:"how long the server may send nothing before the pull fails; 0s for no limit"`

	stages     bson.A
	aggregates bool
}

func (s *source) Check() error {
	if s.Query == nil {
		return nil
	}
	var holder struct{ Query any }
	if err := bson.UnmarshalExtJSON(fmt.Appendf(nil, `{"query":%s}`, s.Query), false, &holder); err != nil {
		return fmt.Errorf("query: it is not Extended JSON: %w", err)
	}
	if s.stages, s.aggregates = holder.Query.(bson.A); !s.aggregates {
		if _, ok := holder.Query.(bson.D); !ok {
			return errors.New(`query: give a filter, such as {"status": "paid"}, or a list of stages`)
		}
		s.stages = bson.A{bson.D{{Key: "$match", Value: holder.Query}}}
	}
	// The server allows these three in no nested pipeline.
	for _, stage := range s.stages {
		fields, _ := stage.(bson.D)
		if len(fields) != 1 {
			return errors.New(`query: a stage has one field, as in {"$match": {"status": "paid"}}`)
		}
		switch name := fields[0].Key; name {
		case "$out", "$merge":
			return fmt.Errorf("query: %s writes, and a source is only read", name)
		case "$changeStream":
			return errors.New("query: $changeStream never ends; use a key_column")
		}
	}
	return nil
}
