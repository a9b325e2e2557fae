package testenv

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"testing"
)

// MariaDB starts a server that lasts as long as the test.
func MariaDB(t testing.TB) Database {
	t.Helper()
	return databaseFor(t, "mariadbd", StartMariaDB)
}

// StartMariaDB starts a server in an empty folder, with the empty database "test". Its clock is
// Tokyo's and its character set latin1, so that a client which relies on either shows.
func StartMariaDB(ctx context.Context, dir string) (Database, error) {
	return startDatabase(ctx, dir, func(db Database, port string) (*exec.Cmd, error) {
		me, err := user.Current()
		if err != nil {
			return nil, err
		}
		common := []string{"--no-defaults", "--datadir=" + filepath.Join(dir, "data"), "--tmpdir=" + dir, "--user=" + me.Username,
			"--skip-name-resolve", "--innodb-flush-log-at-trx-commit=0"}
		if out, err := exec.CommandContext(ctx, "mariadb-install-db", append(common, "--skip-test-db")...).CombinedOutput(); err != nil {
			return nil, fmt.Errorf("mariadb-install-db: %w\n%s", err, out)
		}
		script := filepath.Join(dir, "init.sql")
		setup := fmt.Appendf(nil, "CREATE DATABASE test;\nGRANT ALL ON *.* TO %s IDENTIFIED BY '%s' WITH GRANT OPTION;\n", db.User, db.Password)
		return exec.Command("mariadbd", append(common, "--bind-address="+loopback, "--port="+port, "--socket=socket", "--init-file="+script,
			"--default-time-zone=+09:00", "--character-set-server=latin1", "--innodb-buffer-pool-size=512M")...), os.WriteFile(script, setup, 0o600)
	})
}
