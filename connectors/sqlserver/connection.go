package sqlserver

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/microsoft/go-mssqldb/msdsn"

	"sluice/config"
)

type connection struct {
	URL      string `key:"url" required:"true" secret:"url" doc:"sqlserver://user:password@host:1433?database=NAME; add &encrypt=true to insist on TLS with a checked certificate"`
	Password string `key:"password" secret:"true" doc:"the password, in place of one in the url"`

	parsed msdsn.Config
}

// allowed are the driver's options that use no file or credentials of this machine, and change no value.
var allowed = []string{
	msdsn.Database, msdsn.Encrypt, msdsn.TrustServerCertificate, msdsn.HostNameInCertificate, msdsn.TLSMin,
	msdsn.AppName, msdsn.ApplicationIntent, msdsn.FailoverPartner, msdsn.FailOverPort, msdsn.PacketSize, msdsn.WorkstationID,
}

func (c *connection) Check() (err error) {
	u, err := url.Parse(c.URL)
	// With no user, the driver would log in as the Windows account that Sluice runs under.
	if err != nil || !strings.HasPrefix(c.URL, "sqlserver://") || u.Hostname() == "" || u.User.Username() == "" {
		return errors.New("url: write sqlserver://user:password@host:1433?database=NAME, with signs in the password percent-encoded")
	}
	options, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return errors.New("url: put & between the options")
	}
	for name := range options {
		if name = strings.ToLower(name); !slices.Contains(allowed, name) {
			return fmt.Errorf("url: the option %.40q is not allowed%s", name, config.Hint(name, allowed))
		}
	}
	if u.Port() != "" && strings.Trim(u.Path, "/") != "" {
		return errors.New("url: the path names an instance, which a port makes needless; for a database, write ?database=NAME")
	}
	if c.parsed, err = msdsn.Parse(c.URL); err != nil {
		return fmt.Errorf("url: %w", err)
	}
	c.parsed.Password = cmp.Or(c.Password, c.parsed.Password)
	c.parsed.AppName = cmp.Or(c.parsed.Parameters[msdsn.AppName], "sluice")
	c.parsed.Encoding.GuidConversion = true // the bytes come in the order in which they are printed
	return nil
}
