package mysql

import (
	"fmt"
	"strings"
	"testing"

	"sluice/config"
	"sluice/connectors/sqlrows"
	"sluice/internal/column"
)

func TestURLs(t *testing.T) {
	for url, want := range map[string]string{
		"mysql://me:p%40ss@db/shop":                          "me p@ss db:3306 shop preferred false",
		"mariadb://me@[::1]:7/?ssl-mode=REQUIRED":            "me  [::1]:7  skip-verify false",
		"me:p@ss@tcp(db)/shop?multiStatements=true&tls=true": "me p@ss db:3306 shop true false",
		"mysql://me@db/shop?allowAllFiles=true":              "url: allowAllFiles",
		"mysql://me@db/shop?ssl-mode=maybe":                  "url: ssl-mode must be",
		"me@unix(/nowhere)/shop":                             "url: only TCP",
		"postgres://me@db/shop":                              "url: write mysql://",
		"mysql://me:p/ss@db/shop":                            "url: write mysql://",
	} {
		c := connection{URL: url, secrets: &config.Secrets{}}
		got := fmt.Sprint(c.Check())
		if p := c.parsed; p != nil {
			got = fmt.Sprintln(p.User, p.Passwd, p.Addr, p.DBName, p.TLSConfig, p.MultiStatements)
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s gives %s", url, got)
		}
	}
}

// MariaDB sends JSON as text, so no test on it comes this way.
func TestJSONOfMySQL(t *testing.T) {
	r := reading(sqlrows.Column{Type: "JSON"})
	v := column.New(r.Type)
	r.Add(v, []byte(`[1, 2]`))
	r.Add(v, []byte(`{"a": 1.50}`))
	if got := string(v.Bytes(0)) + " " + string(v.Bytes(1)); got != `[1,2] {"a":1.50}` || v.Type.Kind != column.JSON {
		t.Errorf("it is the %s %s", v.Type, got)
	}
}
