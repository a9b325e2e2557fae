package mysql

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"

	"github.com/go-sql-driver/mysql"

	"sluice/config"
)

type connection struct {
	URL      string `key:"url" required:"true" secret:"url" doc:"mysql://user:password@host:3306/database, or user:password@tcp(host:3306)/database; add ?tls=true to insist on a checked certificate"`
	Password string `key:"password" secret:"true" doc:"the password, in place of one in the url"`

	secrets *config.Secrets
	parsed  *mysql.Config
}

// A parser's own message is not passed on, since it may quote part of a password.
var errURL = errors.New("url: write mysql://user:password@host:3306/database, with signs in the password percent-encoded, and the driver's options after a ?")

// sslModes turns the ssl-mode of MySQL's own clients into the driver's tls.
var sslModes = map[string]string{"disabled": "false", "preferred": "preferred", "required": "skip-verify", "verify_ca": "true", "verify_identity": "true"}

func (c *connection) Check() error {
	p, err := parse(c.URL)
	if err != nil {
		return err
	}
	c.secrets.Note(p.Passwd)
	switch {
	case p.Net != "tcp":
		return errors.New("url: only TCP is allowed, as in user:password@tcp(host:3306)/database")
	case p.AllowAllFiles:
		return errors.New("url: allowAllFiles would let the database read this server's files; leave it out")
	}
	for _, name := range []string{"ssl-mode", "sslmode", "sslMode"} {
		if mode, given := p.Params[name]; given {
			if p.TLSConfig = sslModes[strings.ToLower(mode)]; p.TLSConfig == "" {
				return fmt.Errorf("url: %s must be DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY", name)
			}
			p.TLS, p.AllowFallbackToPlaintext = nil, false
			delete(p.Params, name)
		}
	}
	p.Passwd, p.TLSConfig, p.Logger = cmp.Or(c.Password, p.Passwd), cmp.Or(p.TLSConfig, "preferred"), &mysql.NopLogger{}
	// An application's DSN often has these. Parsing times would turn 2020-00-00 into a day of 2019.
	p.MultiStatements, p.InterpolateParams, p.ParseTime, p.ColumnsWithAlias, p.ReadTimeout = false, false, false, false, 0
	c.parsed = p
	return p.Apply(mysql.TinyInt1IsBool(false))
}

func parse(text string) (*mysql.Config, error) {
	scheme, rest, _ := strings.Cut(text, "://")
	if scheme != "mysql" && scheme != "mariadb" {
		if p, err := mysql.ParseDSN(text); err == nil && (rest == "" || strings.Contains(text, "@tcp(")) && text != "" {
			return p, nil
		}
		return nil, errURL
	}
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" {
		return nil, errURL
	}
	address := net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "3306"))
	p, err := mysql.ParseDSN("tcp(" + address + ")/?" + strings.ReplaceAll(u.RawQuery, "/", "%2F"))
	if err != nil {
		return nil, errURL
	}
	p.User, p.DBName = u.User.Username(), strings.TrimPrefix(u.Path, "/")
	p.Passwd, _ = u.User.Password()
	return p, nil
}
