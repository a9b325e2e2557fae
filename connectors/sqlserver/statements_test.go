package sqlserver

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"sluice/connectors"
	"sluice/connectors/sqlrows"
)

func TestWrap(t *testing.T) {
	for query, want := range map[string]string{
		"select * from t where a = 1 or b = 2; -- end":                 "SELECT * FROM (select * from t where a = 1 or b = 2) AS q WHERE K",
		"select * from t -- why\norder by offset":                      "SELECT * FROM (select * from t) AS q WHERE K",
		"select rank() over (order by a) r, [order] from t":            "SELECT * FROM (select rank() over (order by a) r, [order] from t) AS q WHERE K",
		"select top (5) * from t order by a":                           "SELECT * FROM (select top (5) * from t order by a) AS q WHERE K",
		"select * from t order by a offset 5 rows":                     "SELECT * FROM (select * from t order by a offset 5 rows) AS q WHERE K",
		"select top 1 a from t union select b from u order by 1":       "SELECT * FROM (select top 1 a from t union select b from u) AS q WHERE K",
		"select * from t with (nolock) order by a option (maxdop 1)":   "SELECT * FROM (select * from t with (nolock)) AS q WHERE K option (maxdop 1)",
		";with a (n) as (select 1), b as (select 2 m) select * from a": "with a (n) as (select 1), b as (select 2 m) SELECT * FROM (select * from a) AS q WHERE K",
	} {
		q, err := sqlrows.TransactSQL.Parse(query)
		if err != nil {
			t.Fatal(err)
		}
		if got := wrap(q, sqlrows.Select{Where: "K"}); got != want {
			t.Errorf("%s gives %s", query, got)
		}
	}
}

func TestBoundsHaveTheTypeOfTheKey(t *testing.T) {
	at := time.Date(1800, 5, 1, 12, 0, 45, 0, time.UTC)
	for _, c := range []struct {
		kind  string
		bound connectors.Bound
		want  string
	}{
		{"DATETIME", connectors.Bound{Time: at}, `k >= CAST(@p1 AS DATETIME) "1800-05-01T12:00:45"`},
		{"SMALLDATETIME", connectors.Bound{Time: at.AddDate(200, 0, 0)}, `k >= CAST(@p1 AS SMALLDATETIME) "2000-05-01T12:00:00"`},
		{"SMALLDATETIME", connectors.Bound{Time: at}, " <nil>"},
		{"DECIMAL", connectors.Bound{Text: "-99"}, `k >= CAST(@p1 AS DECIMAL(4, 2)) "-99"`},
		{"DECIMAL", connectors.Bound{Text: "-999"}, " <nil>"},
		{"VARCHAR", connectors.Bound{Text: "a"}, `k >= CAST(@p1 AS VARCHAR(8000)) "a"`},
		{"NVARCHAR", connectors.Bound{Text: "a"}, `k >= @p1 "a"`},
	} {
		condition, parameter := from("k", sqlrows.Column{Type: c.kind, Precision: 4, Scale: 2}, c.bound)
		if got := fmt.Sprintf("%s %#v", condition, parameter); got != c.want {
			t.Errorf("%s gives %s", c.kind, got)
		}
	}
}

func TestURLsThatAreRefused(t *testing.T) {
	for url, want := range map[string]string{
		"sqlserver://me@db?FedAuth=ActiveDirectoryDefault": `"fedauth" is not allowed`,
		"sqlserver://me@db?authenticator=krb5":             `"authenticator" is not allowed`,
		"sqlserver://me@db?certificate=ca.pem":             `"certificate" is not allowed`,
		"sqlserver://me@db?database=a;encrypt=true":        "put &",
		"sqlserver://me@db:1433/shop":                      "?database=NAME",
		"sqlserver://db?database=shop":                     "user:password",
		"server=db;user id=me":                             "user:password",
	} {
		if err := (&connection{URL: url}).Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v", url, err)
		}
	}
}
