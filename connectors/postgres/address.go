package postgres

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"sluice/internal/outbound"
)

// address is a connection string's settings, by libpq's names.
type address map[string]string

// No message quotes the string: in a malformed one, any part may be the password.
var errAddress = errors.New("url: write postgres://user:password@host:port/database, with %-escapes for any of @ / ? % in the password, or host=… user=…")

var (
	urlParts  = regexp.MustCompile(`^(?:postgres|postgresql|redshift)://(?:([^:/?]*)(?::([^/?]*))?@)?([^/?@]*)(?:/([^?]*))?(?:\?(.*))?$`)
	hostParts = regexp.MustCompile(`^(?:\[(.+)\]|([^:]*))(?::(\d*))?$`)
	keyValue  = regexp.MustCompile(`(?s)^([\w.]+)\s*=\s*(?:'((?:\\.|[^'\\])*)'|((?:\\.|[^'\s\\])(?:\\.|[^\s\\])*|$))\s*`)
	escaped   = regexp.MustCompile(`(?s)\\(.)`)
	keyName   = regexp.MustCompile(`^[\w.]+$`)
)

func parseAddress(text string) (address, error) {
	a, text := address{}, strings.TrimSpace(text)
	if parts := urlParts.FindStringSubmatch(text); parts != nil && !a.readURL(parts) || parts == nil && !a.readPairs(text) {
		return nil, errAddress
	}
	if name, given := a["dbname"]; given {
		a["database"] = name
		delete(a, "dbname")
	}
	if a["ssl"] == "true" {
		a["sslmode"] = cmp.Or(a["sslmode"], "require")
		delete(a, "ssl")
	}
	for _, key := range []string{"service", "servicefile", "passfile"} {
		if _, given := a[key]; given {
			return nil, fmt.Errorf("url: %s is not allowed, since it reads the server's own files; give the settings themselves", key)
		}
	}
	if strings.Contains(","+a["host"]+",", ",,") || a["user"] == "" {
		return nil, errors.New("url: it must name a host and a user, as in postgres://user:password@host/database")
	}
	return a, nil
}

func (a address) readURL(parts []string) bool {
	var hosts, ports []string
	for one := range strings.SplitSeq(parts[3], ",") {
		host := hostParts.FindStringSubmatch(one)
		if host == nil {
			return false
		}
		hosts, ports = append(hosts, host[1]+host[2]), append(ports, host[3])
	}
	a["user"], a["password"], a["database"] = parts[1], parts[2], parts[4]
	a["host"], a["port"] = strings.Join(hosts, ","), strings.Join(ports, ",")
	for pair := range strings.FieldsFuncSeq(parts[5], func(r rune) bool { return r == '&' }) {
		key, value, found := strings.Cut(pair, "=")
		if a[key] = value; !found || !keyName.MatchString(key) {
			return false
		}
	}
	for key, value := range a {
		var err error
		if a[key], err = url.PathUnescape(value); err != nil {
			return false
		}
	}
	return true
}

func (a address) readPairs(text string) bool {
	for text != "" {
		pair := keyValue.FindStringSubmatch(text)
		if pair == nil {
			return false
		}
		a[pair[1]], text = escaped.ReplaceAllString(pair[2]+pair[3], "$1"), text[len(pair[0]):]
	}
	return true
}

// unset has each setting that the driver would otherwise take from a PG variable or the home folder.
var unset = address{
	"database": "", "password": "", "passfile": "", "application_name": "sluice", "connect_timeout": "15",
	"sslmode": "", "sslkey": "", "sslcert": "", "sslcertmode": "allow", "sslsni": "", "sslrootcert": "", "sslpassword": "",
	"sslnegotiation": "", "target_session_attrs": "any", "timezone": "", "options": "",
	"min_protocol_version": "", "max_protocol_version": "", "channel_binding": "", "require_auth": "",
}

var quoteValue = strings.NewReplacer(`\`, `\\`, `'`, `\'`)

func (a address) config(usualPort string) (*pgconn.Config, error) {
	for _, key := range []string{"sslrootcert", "sslcert", "sslkey"} {
		// The driver would read a pipe or a device without end.
		if info, err := os.Stat(a[key]); err == nil && (!info.Mode().IsRegular() || info.Size() > 4<<20) {
			return nil, fmt.Errorf("url: %s is not a PEM file", key)
		}
	}
	all := maps.Clone(unset)
	maps.Copy(all, a)
	ports := strings.Split(a["port"], ",")
	for i := range ports {
		ports[i] = cmp.Or(ports[i], usualPort)
	}
	all["port"], all["client_encoding"] = strings.Join(ports, ","), "UTF8"
	var text strings.Builder
	for key, value := range all {
		fmt.Fprintf(&text, "%s='%s' ", key, quoteValue.Replace(value))
	}
	_ = os.Unsetenv("PGSERVICE") // the one variable that no setting overrides
	config, err := pgconn.ParseConfig(text.String())
	if fault, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
		fault.ConnString = ""
		return nil, errors.New("url: " + strings.TrimPrefix(fault.Error(), "cannot parse ``: "))
	} else if err != nil {
		return nil, err
	}
	maps.DeleteFunc(config.RuntimeParams, func(_, value string) bool { return value == "" })
	config.DialFunc = outbound.Dialer.DialContext
	return config, nil
}
