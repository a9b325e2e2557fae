package schema

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"sluice/config"
	"sluice/connectors"
	"sluice/connectors/builtin"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func builtinSchema() *node {
	return Definitions(connectors.Registry{Connectors: builtin.All()}.Describe())
}

// validator checks YAML against the schema as it is published.
func validator(t *testing.T) func(document string) error {
	published, err := json.Marshal(builtinSchema())
	check(t, err)
	var root node
	check(t, json.Unmarshal(published, &root))
	resolved, err := root.Resolve(nil)
	check(t, err)
	return func(document string) error {
		var value any
		check(t, yaml.Unmarshal([]byte(document), &value))
		asJSON, err := json.Marshal(value)
		check(t, err)
		check(t, json.Unmarshal(asJSON, &value))
		return resolved.Validate(value)
	}
}

var (
	fenced     = regexp.MustCompile("(?s)```(?:yaml|json)\n(.*?)```")
	scriptBody = regexp.MustCompile(`(?m)^(apply|views|refuse)\b.*\n((?:  .*\n)+)`)
)

// documentsIn also puts each fragment in the places where it might belong.
func documentsIn(path, content string) (documents []string) {
	switch filepath.Ext(path) {
	case ".yaml":
		return []string{content}
	case ".md":
		for _, block := range fenced.FindAllStringSubmatch(content, -1) {
			documents = append(documents, block[1])
			for _, above := range []string{"connections:", "datasets:", "views:", "datasets:\n d:", "views:\n v:\n  from: d\n  steps:", "views:\n v:\n  from: d\n  steps:\n  - join:\n      with: e"} {
				documents = append(documents, above+strings.ReplaceAll("\n"+block[1], "\n", "\n      "))
			}
		}
	case ".txt":
		for _, body := range scriptBody.FindAllStringSubmatch(content, -1) {
			if body[1] == "views" {
				body[2] = "views:\n" + body[2]
			}
			documents = append(documents, body[2])
		}
	}
	return documents
}

func TestEveryExampleValidates(t *testing.T) {
	validate, repository := validator(t), os.DirFS("../..")
	for _, root := range []string{"README.md", "docs", "examples", "e2e/testdata"} {
		found := 0
		check(t, fs.WalkDir(repository, root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			content, err := fs.ReadFile(repository, path)
			for _, document := range documentsIn(path, string(content)) {
				if _, refused := config.Parse([]byte(document)); refused == nil {
					found++
					if err := validate(document); err != nil {
						t.Errorf("%s: %v\n%s", path, err, document)
					}
				}
			}
			return err
		}))
		if t.Logf("%s has %d documents", root, found); found == 0 {
			t.Fail()
		}
	}
}

func withStep(step string) string { return "views: {v: {from: d, steps: [" + step + "]}}" }

func TestShortFormsValidate(t *testing.T) {
	validate := validator(t)
	for _, document := range []string{
		"datasets: {d: }",
		"datasets: {d: {webhook: , batch_info: id, cell_editing: 'true'}}",
		"datasets: {d: {webhook: {verify: github, secret: '${secret:a}', rate_limit: 10}}}",
		"datasets: {d: {read: {null_values: [NULL, -1], recipe: [{drop_matching: total}, {drop_rows: [1, 7-9]}]}}}",
		"datasets: {d: {source: {connection: api, paging: none}}}",
		"datasets: {d: {source: {connection: api, paging: {cursor_path: next}}}}",
		"connections: {db: {type: postgres, url: '${secret:db}'}}",
		"subscriptions: {s: {table: d, url: '${secret:url}', secret: [a, b], headers: {X-Team: 7}}}",
		withStep("{dedupe: }, {dedupe: [a]}, {unpivot: [a, b]}, {explode: a}, {check: a > 1}, {send_to: e}, {set: {a: null, b: 1}}"),
		withStep("{join: {with: e, keys: a}}, {lookup: {with: e, value: b, keys: {left: a, below: 1, unit: day}}}"),
	} {
		_, err := config.Parse([]byte(document))
		if check(t, err); validate(document) != nil {
			t.Errorf("%s: %v", document, validate(document))
		}
	}
}

func TestMistakesFail(t *testing.T) {
	validate := validator(t)
	// Each has the right word and then a wrong one, so that nothing else can be what fails.
	pair := regexp.MustCompile(`<(.*)\|(.*)>`)
	for _, document := range []string{
		"<datasets|dataset>: {d: {}}",
		"datasets: {<d|a b>: {}}",
		"datasets: {d: {<webhook|webhok>: {}}}",
		"datasets: {d: {update: <add|append>}}",
		"datasets: {d: {cell_editing: <true|maybe>}}",
		"datasets: {d: {batch_info: [<id|size>]}}",
		"datasets: {d: {webhook: {rate_limit: <1|0>}}}",
		"datasets: {d: {source: {connection: db, <query|qeury>: t}}}",
		"datasets: {d: {source: {connection: api, paging: <link|links>}}}",
		"datasets: {d: {source: {connection: api, paging: {<next|nxt>: a}}}}",
		"connections: {c: {type: <files|file>}}",
		"connections: {c: {type: files, <path|bucket>: a}}",
		"subscriptions: {s: {table: d<, url: u|>}}",
		"exports: {x: {table: d, connection: c, path: a, format: <csv|tsv>}}",
		withStep("{<filter|fliter>: a}"),
		withStep("{filter: a<|, limit: 1>}"),
		withStep("{join: {with: e, keys: [{left: a, <right|rigth>: b}]}}"),
		withStep("{check: {expr: a, on_fail: <warn|ignore>}}"),
	} {
		if err := validate(pair.ReplaceAllString(document, "$1")); err != nil {
			t.Errorf("%s: the right one fails: %v", document, err)
		}
		if validate(pair.ReplaceAllString(document, "$2")) == nil {
			t.Errorf("%s: the wrong one passes", document)
		}
	}
}
