package mongodb_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"sluice/connectors"
	"sluice/connectors/connectortest"
	"sluice/connectors/mongodb"
	"sluice/internal/testenv"
)

type server struct {
	testenv.Database
	db    *mongo.Database
	names atomic.Int32
}

func TestMongoDB(t *testing.T) {
	s := &server{Database: testenv.MongoDB(t)}
	admin, err := mongo.Connect(options.Client().ApplyURI(s.url()))
	must(t, err)
	defer func() { _ = admin.Disconnect(context.Background()) }()
	s.db = admin.Database("test")
	t.Run("contract", s.contract)
	t.Run("every type", s.everyType)
	t.Run("kinds of key", s.keys)
	t.Run("keys that are refused", s.badKeys)
	t.Run("filters and pipelines", s.queries)
	t.Run("failure midway", s.failureMidway)
	t.Run("a query is stopped", s.stopped)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s *server) url() string {
	return fmt.Sprintf("mongodb://%s:%s@%s/test?authSource=admin", s.User, s.Password, s.Address)
}

func parse(t *testing.T, format string, args ...any) (document bson.D) {
	t.Helper()
	must(t, bson.UnmarshalExtJSON(fmt.Appendf(nil, format, args...), false, &document))
	return document
}

func (s *server) command(t *testing.T, database, format string, args ...any) bson.Raw {
	t.Helper()
	answer, err := s.db.Client().Database(database).RunCommand(t.Context(), parse(t, format, args...)).Raw()
	must(t, err)
	return answer
}

type collection struct {
	*mongo.Collection
	t *testing.T
}

func (s *server) collection(t *testing.T) collection {
	name := fmt.Sprint("c", s.names.Add(1))
	must(t, s.db.CreateCollection(t.Context(), name))
	return collection{s.db.Collection(name), t}
}

func (s *server) define(sluice *connectortest.Server, name, others string) {
	sluice.T.Helper()
	sluice.Define("connections: {c: {type: mongodb, url: %q}}\ndatasets: {d: {source: {connection: c, resource: %s, %s}}}", s.url(), name, others)
}

func (c collection) insert(documents ...string) {
	c.t.Helper()
	var all []bson.D
	for _, document := range documents {
		all = append(all, parse(c.t, "%s", document))
	}
	_, err := c.InsertMany(c.t.Context(), all)
	must(c.t, err)
}

func (c collection) Settings(edit int) string {
	return fmt.Sprintf("resource: %s, query: {id: {$gt: %d}}", c.Name(), -edit)
}

func (c collection) Delete(id int64) {
	_, err := c.DeleteOne(c.t.Context(), bson.M{"_id": id})
	must(c.t, err)
}

func (c collection) Put(rows ...connectortest.Row) {
	var writes []mongo.WriteModel
	for _, r := range rows {
		document := parse(c.t, `{"id": %d, "day": %q, "code": %q, "note": %q}`, r.ID, r.Day, r.Code, r.Note)
		if !r.At.IsZero() {
			document = append(document, bson.E{Key: "at", Value: r.At})
		}
		writes = append(writes, mongo.NewReplaceOneModel().SetFilter(bson.M{"_id": r.ID}).SetReplacement(document).SetUpsert(true))
	}
	_, err := c.BulkWrite(c.t.Context(), writes)
	must(c.t, err)
}

func (s *server) contract(t *testing.T) {
	s.command(t, "test", `{"createUser": "reader", "pwd": "p@ss +/word", "roles": ["read"]}`)
	wrong := `{type: mongodb, url: "mongodb://sluice:` + connectortest.Secret + `@%s/test?serverSelectionTimeoutMS=500"}`
	connectortest.Rows(t, connectortest.Fixture{
		Connection: fmt.Sprintf("{type: mongodb, url: %q}", s.url()),
		Rotated:    fmt.Sprintf(`{type: mongodb, url: "mongodb://reader@%s/test", password: "p@ss +/word"}`, s.Address),
		Wrong:      fmt.Sprintf(wrong, s.Address), Unreachable: fmt.Sprintf(wrong, testenv.ClosedPort(t)), Lists: true,
		NewSource: func(t *testing.T) connectortest.Source { return s.collection(t) },
	})
}

func (s *server) everyType(t *testing.T) {
	cases := [][2]string{
		{`{"$oid": "123456789012345678901234"}`, `"123456789012345678901234"`}, {`"a\"\n\u0000😀"`, `"a\"\n\u0000😀"`}, {`"00725"`, `"00725"`},
		{`-7`, `-7`}, {`{"$numberLong": "-9223372036854775807"}`, `-9223372036854775807`}, {`0.30000000000000004`, `0.30000000000000004`}, {`1e-300`, `1e-300`},
		{`{"$numberDecimal": "1234567890123456789012345678901.234"}`, `1234567890123456789012345678901.234`}, {`{"$numberDecimal": "1.5E+3"}`, `1500`},
		{`{"$numberDecimal": "1E+6000"}`, `"1E+6000"`},
		{`{"$numberDouble": "NaN"}`, `null`}, {`{"$numberDecimal": "-Infinity"}`, `null`}, {`{"$date": {"$numberLong": "253402300800000"}}`, `null`},
		{`{"$date": "9999-12-31T23:59:59.999Z"}`, `"9999-12-31T23:59:59.999Z"`}, {`{"$date": {"$numberLong": "-1"}}`, `"1969-12-31T23:59:59.999Z"`},
		{`true`, `true`}, {`null`, `null`}, {`{"$undefined": true}`, `null`},
		{`{"$binary": {"base64": "AP8=", "subType": "00"}}`, `"\\x00ff"`}, {`{"$uuid": "6f9619ff-8b86-d011-b42d-00c04fc964ff"}`, `"6f9619ff-8b86-d011-b42d-00c04fc964ff"`},
		{`{"$regularExpression": {"pattern": "a+", "options": "i"}}`, `"/a+/i"`}, {`{"$code": "f()"}`, `"f()"`}, {`{"$symbol": "s"}`, `"s"`},
		{`[{"$minKey": 1}, {"$maxKey": 1}, {}, [], {"$timestamp": {"t": 4294967295, "i": 2}}]`, `["MinKey","MaxKey",{},[],{"t":4294967295,"i":2}]`},
		{`[{"$code": "f()", "$scope": {"a": 1}}, {"$dbPointer": {"$ref": "c", "$id": {"$oid": "123456789012345678901234"}}}]`, `[{"code":"f()","scope":{"a":1}},{"$ref":"c","$id":"123456789012345678901234"}]`},
	}
	var fields []string
	for i, c := range cases {
		fields = append(fields, fmt.Sprintf(`"f%d": %s`, i, c[0]))
	}
	c, sluice := s.collection(t), connectortest.Start(t)
	_, err := c.InsertOne(t.Context(), bson.D{{Key: "in", Value: parse(t, "{%s}", strings.Join(fields, ","))}, {Key: "bad", Value: "a\xffb"}})
	must(t, err)
	s.define(sluice, c.Name(), "")
	warnings, row := sluice.Pull("d")[0].Warnings, sluice.All("d")[0]
	for i, c := range cases {
		if got := string(row[fmt.Sprint("in.f", i)]); got != c[1] {
			t.Errorf("%s arrives as %s", c[0], got)
		}
	}
	if len(warnings) != 4 || warnings[1] != `1 values of "f10" were NaN or infinite, and are null` || string(row["bad"]) != "\"a\uFFFDb\"" {
		t.Errorf("the warnings are %q, and bad text is %s", warnings, row["bad"])
	}
}

func (s *server) keys(t *testing.T) {
	at := func(n int) time.Time { return time.Date(2020, 1, 1, n, 0, 0, 0, time.UTC) }
	spell := func(format string) func(int) string { return func(n int) string { return fmt.Sprintf(format, n) } }
	for name, key := range map[string]func(n int) string{
		"ObjectId":  func(n int) string { return fmt.Sprintf(`{"$oid": "%08x%016x"}`, at(n).Unix(), 9999-n) },
		"date":      func(n int) string { return fmt.Sprintf(`{"$date": %q}`, at(n).Format(time.RFC3339)) },
		"timestamp": func(n int) string { return fmt.Sprintf(`{"$timestamp": {"t": %d, "i": 1}}`, at(n).Unix()) },
		"ISO string": func(n int) string {
			return `"` + at(n).In(time.FixedZone("", (12-n%2*23)*3600)).Format(time.RFC3339) + `"`
		},
		"decimal": spell(`{"$numberDecimal": "%d.5"}`), "text": spell(`"k%05d"`), "numeric string": spell(`"%d"`), "padded string": spell(`"%04d"`),
	} {
		t.Run(name, func(t *testing.T) {
			c, sluice := s.collection(t), connectortest.Start(t)
			s.command(t, "test", `{"createIndexes": %q, "indexes": [{"key": {"m.k": 1}, "name": "k"}]}`, c.Name())
			s.define(sluice, c.Name(), "key_column: m.k, lookback: 0")
			pull := func(want int64) {
				t.Helper()
				if sluice.Pull("d"); sluice.Describe("d").Rows != want {
					t.Fatalf("there are %d rows, not %d", sluice.Describe("d").Rows, want)
				}
			}
			var documents []string
			for n := 1; n <= 1002; n++ {
				documents = append(documents, `{"m": {"k": `+key(n)+`}}`)
			}
			c.insert(documents[:999]...)
			pull(999)
			c.insert(append(documents[999:], `{"m": {"k": null}}`, `{"m": 1}`, `{}`)...)
			pull(1005)
			examined := func() int64 {
				return s.command(t, "admin", `{"serverStatus": 1}`).Lookup("metrics", "queryExecutor", "scannedObjects").AsInt64()
			}
			before := examined()
			pull(1005)
			if n := examined() - before; n > 100 && name != "numeric string" && name != "padded string" {
				t.Errorf("an idle pull examined %d documents", n)
			}
		})
	}
}

func (s *server) badKeys(t *testing.T) {
	for _, c := range [][3]string{
		{`1`, `"soon"`, "mix of"}, {`"a"`, `2`, "mix of"}, {`1`, `true`, "type boolean"}, {`1`, `[5]`, "type array"},
		{`{"$date": "2020-01-01T00:00:00Z"}`, `5`, "mix of"},
	} {
		documents, sluice := s.collection(t), connectortest.Start(t)
		s.define(sluice, documents.Name(), "key_column: k")
		documents.insert(`{"k": ` + c[0] + `}`)
		sluice.Pull("d")
		documents.insert(`{"k": ` + c[1] + `}`)
		if cause := sluice.PullFails("d"); !strings.Contains(cause, c[2]) {
			t.Errorf("%s after %s gives %q", c[1], c[0], cause)
		}
	}
}

func (s *server) queries(t *testing.T) {
	c, sluice := s.collection(t), connectortest.Start(t)
	c.insert(`{"_id": 1, "at": {"$date": "2020-01-01T00:00:00Z"}}`, `{"_id": 2, "at": {"$date": "2021-01-01T00:00:00Z"}}`)
	for query, want := range map[string]string{
		`'{"at": {"$gt": {"$date": "2020-06-01T00:00:00Z"}}}'`: `[map[_id:2 at:"2021-01-01T00:00:00Z"]]`,
		`[{$group: {_id: 0, at: {$min: $at}}}]`:                `[map[_id:0 at:"2020-01-01T00:00:00Z"]]`,
		`{_id: 3}`:                                             `[]`,
	} {
		s.define(sluice, c.Name(), "query: "+query)
		if sluice.Pull("d"); fmt.Sprintf("%s", sluice.All("d")) != want {
			t.Errorf("%s gives %s", query, sluice.All("d"))
		}
	}
	s.define(sluice, c.Name()+"x", "")
	if cause := sluice.PullFails("d"); !strings.Contains(cause, "has no collection") {
		t.Errorf("a misspelt collection gives %q", cause)
	}
	sluice.Define(`connections: {bare: {type: mongodb, url: "mongodb://%s:%s@%s"}}`, s.User, s.Password, s.Address)
	if listed, err := sluice.ListConnection(t.Context(), "bare"); err != nil || listed[0].Name != "test."+listed[0].Source["resource"] || listed[0].Source["database"] != "test" {
		t.Errorf("with no database, the list is %v, %v", listed, err)
	}
	if preview, err := sluice.PreviewSource(t.Context(), "bare", []byte("{database: test, resource: "+c.Name()+"}"), 5); err != nil || len(preview.Rows) != 2 {
		t.Errorf("with the database in the source, the preview is %s, %v", preview.Rows, err)
	}
}

func (s *server) failureMidway(t *testing.T) {
	c, sluice := s.collection(t), connectortest.Start(t)
	c.insert(`{"n": 1}`)
	s.define(sluice, c.Name(), "")
	sluice.Pull("d")
	s.define(sluice, c.Name(), fmt.Sprintf("query: [{$set: {n: {$range: [-30000, 1]}}}, {$unwind: $n}, {$set: {pad: %s, m: {$divide: [1, $n]}}}]", strings.Repeat("x", 1000)))
	if cause := sluice.PullFails("d"); !strings.Contains(cause, "getMore") || sluice.Describe("d").Rows != 1 {
		t.Errorf("the cause is %q", cause)
	}
}

func (s *server) stopped(t *testing.T) {
	documents := s.collection(t)
	documents.insert(`{}`)
	const many = `{"$set": {"busy": {"$range": [0, 10000]}}}, {"$unwind": "$busy"}, `
	query := "[" + strings.Repeat(many, 3) + `{"$count": "n"}]`
	c := mongodb.Open(t, s.url(), documents.Name(), query, 0)
	await := func(want int) {
		for start := time.Now(); ; time.Sleep(10 * time.Millisecond) {
			running, err := s.command(t, "admin", `{"currentOp": 1, "command.aggregate": %q}`, documents.Name()).Lookup("inprog").Array().Values()
			if must(t, err); len(running) == want {
				return
			}
			if time.Since(start) > 20*time.Second {
				t.Fatalf("there never were %d such queries", want)
			}
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	done := make(chan error, 1)
	go func() { done <- c.Read(ctx, connectors.Request{}) }()
	await(1)
	if cancel(); !errors.Is(<-done, context.Canceled) {
		t.Error("a cancelled read gives another error")
	}
	await(0)
	c = mongodb.Open(t, s.url(), documents.Name(), query, time.Second)
	if err := c.Read(t.Context(), connectors.Request{}); err == nil || !strings.Contains(err.Error(), "sent nothing for 1s") {
		t.Errorf("a silent server gives %v", err)
	}
	await(0)
}
