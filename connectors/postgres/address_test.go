package postgres_test

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sluice/connectors"
	"sluice/internal/testenv"
)

func ask(t *testing.T, url, query string) (string, error) {
	got, err := frames(t.Context(), newClient("postgres", url, query), connectors.Request{})
	return strings.Join(lines(got), " "), err
}

func TestAddresses(t *testing.T) {
	t.Parallel()
	db := testenv.Postgres(t)
	db.Run("CREATE ROLE " + db.Name + ` LOGIN PASSWORD 'p@/ +''\'`)
	host, port, _ := strings.Cut(db.Server.Address, ":")
	fill := strings.NewReplacer("HOST", host, "PORT", port, "NAME", db.Name, "CLOSED", closedPort(t), "FOLDER", t.TempDir()).Replace
	for _, url := range []string{
		`postgresql://NAME:p@%2F%20+'%5C@HOST:PORT/NAME?options=-c%20search_path%3Dshop`,
		`postgres://NAME:p%40%2F%20+'%5C@HOST:CLOSED,HOST:PORT?search_path=shop`,
		`postgres://?host=HOST&port=PORT&user=NAME&password=p%40%2F%20+'%5C&dbname=NAME&search_path=shop`,
		`host=HOST port = PORT user=NAME password='p@/ +\'\\' search_path=shop client_encoding=LATIN1 sslmode=''`,
	} {
		got, err := ask(t, fill(url), "select current_database(), current_setting('search_path'), chr(233)")
		equal(t, fmt.Sprint(url, err), got, db.Name+"|shop|é")
	}
	for url, cause := range map[string]string{
		"postgres://NAME:top/secret@HOST:PORT":                  "%-escapes",
		"postgres://NAME:secret%zz@HOST:PORT":                   "%-escapes",
		"host=HOST user=NAME password=top secret":               "%-escapes",
		"postgres://HOST:PORT/NAME":                             "a host and a user",
		"user=NAME password=secret":                             "a host and a user",
		"postgres://NAME:secret@HOST:PORT?passfile=FOLDER":      "passfile is not allowed",
		"host=HOST user=NAME service=a servicefile=FOLDER":      "service is not allowed",
		"postgres://NAME:secret@HOST:PORT?sslrootcert=FOLDER":   "not a PEM file",
		"host=HOST user=NAME sslpassword=secret sslmode=verify": "sslmode is invalid",
	} {
		_, err := ask(t, fill(url), "select 1")
		if wantError(t, err, cause); strings.Contains(fmt.Sprint(err), "secret") {
			t.Errorf("the password is in %q", err)
		}
	}
}

func TestNothingComesFromTheEnvironment(t *testing.T) {
	db, home := testenv.Postgres(t), t.TempDir()
	check(t, os.Mkdir(filepath.Join(home, ".postgresql"), 0o700))
	for name, text := range map[string]string{
		".pgpass": "*:*:*:*:" + db.Server.Password, ".pg_service.conf": "[mine]\nwork_mem=77kB", ".postgresql/root.crt": "none",
		".postgresql/postgresql.crt": "none", ".postgresql/postgresql.key": "none",
	} {
		check(t, os.WriteFile(filepath.Join(home, name), []byte(text), 0o600))
	}
	for name := range strings.FieldsSeq(`HOST PORT DATABASE USER APPNAME CONNECT_TIMEOUT SSLMODE SSLKEY SSLCERT SSLCERTMODE SSLROOTCERT
		TARGETSESSIONATTRS TZ OPTIONS MINPROTOCOLVERSION MAXPROTOCOLVERSION CHANNELBINDING REQUIREAUTH`) {
		t.Setenv("PG"+name, "wrong")
	}
	t.Setenv("HOME", home)
	t.Setenv("PGSERVICE", "mine")
	t.Setenv("PGSSLNEGOTIATION", "direct")
	t.Setenv("PGPASSWORD", db.Server.Password)
	got, err := ask(t, strings.TrimSuffix(db.URL, "?sslmode=disable"), "select current_setting('work_mem'), current_setting('application_name')")
	check(t, err)
	equal(t, "settings", got, "4MB|sluice")
	_, err = ask(t, "postgres://admin@"+db.Server.Address+"/"+db.Name, "select 1")
	wantError(t, err, "password authentication failed")
}

func TestTLS(t *testing.T) {
	db := testenv.Postgres(t)
	lender := httptest.NewTLSServer(nil) // of a certificate for 127.0.0.1
	lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	check(t, err)
	check(t, db.Server.WriteFile("server.key", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	check(t, db.Server.WriteFile("server.crt", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})))
	db.Run("ALTER SYSTEM SET ssl = on")
	db.Run("SELECT pg_reload_conf()")
	eventually(t, db, "SELECT current_setting('ssl')::boolean")

	url := strings.Replace(db.URL, "disable", "verify-full", 1)
	got, err := frames(t.Context(), newClient("postgres", url+"&sslrootcert="+filepath.Join(db.Server.Data, "server.crt"),
		"select ssl, generate_series(1, 100000) from pg_stat_ssl where pid = pg_backend_pid()"), connectors.Request{})
	check(t, err)
	equal(t, "the last row", lines(got)[99999:], []string{"true|100000"})
	_, err = ask(t, url, "select 1")
	wantError(t, err, "certificate")
}
