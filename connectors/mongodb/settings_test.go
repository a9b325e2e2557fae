package mongodb

import (
	"strings"
	"testing"
)

// Check connects to nothing.
func TestURLs(t *testing.T) {
	for url, want := range map[string]string{
		"mongodb://me@a:1,b:2/shop?replicaSet=r":              "",
		"mongodb+srv://me:old@cluster.example.invalid/shop":   "",
		"mongodb://me@a/shop?authMechanism=SCRAM-SHA-256":     "",
		"mongodb://me@a/?authMechanism=MONGODB-AWS":           "authMechanism must be",
		"mongodb://me@a/?w=1;%61uthMechanism=mongodb-oidc":    "authMechanism must be",
		"mongodb://me@a/?authMechanismProperties=ENVIRONMENT": "authMechanism must be",
		"mongodb://me@a/?tlsCAFile=ca.pem":                    "would read a file",
		"mongodb://me@a/?tls=perhaps":                         "invalid option",
		"mongodb://a/shop":                                    "needs a user",
		"mongodb://me:p@ss@a/shop":                            "percent-encoded",
	} {
		c := connection{URL: url, Password: "new"}
		if err := c.Check(); err == nil && (want != "" || c.database != "shop" || !strings.Contains(c.uri, "//me:new@")) || err != nil && (want == "" || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s gives %s, %v", url, c.uri, err)
		}
	}
}

func TestWritesAndBadQueriesAreRefused(t *testing.T) {
	for query, want := range map[string]string{
		`[{"$match": {}}, {"$out": "a"}]`: "$out writes",
		`[{"\u0024merge": "a"}]`:          "$merge writes",
		`[{"$match": {}, "$out": "a"}]`:   "one field",
		`[{"$changeStream": {}}]`:         "never ends",
		`{"_id": {"$oid": "12"}}`:         "Extended JSON",
		`7`:                               "give a filter",
	} {
		if err := (&source{Query: []byte(query)}).Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v", query, err)
		}
	}
}
