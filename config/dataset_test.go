package config

import (
	"strings"
	"testing"
)

const datasetWithSettings = `datasets:
  a:
    update: merge
    primary_key: id
    version_column: at
    delete_when: op = 'D'
    columns: [{name: id, type: number, aliases: [ID, No.]}, {name: x, ignore: true}]
    require_all_columns: true
    on_new_columns: hold
    on_type_change: empty
    on_new_layout: hold
    read: {sheet: 2026}
    batch_info: [name, id]
    cell_editing: true
`

func withSettings(settings string) string { return "datasets: {a: {" + settings + "}}" }

func TestDatasetSettingsAreStored(t *testing.T) {
	const want = `{"datasets":{"a":{"update":"merge","primary_key":["id"],"version_column":"at","delete_when":"op = 'D'",` +
		`"columns":[{"name":"id","type":"number","aliases":["ID","No."]},{"name":"x","ignore":true}],"require_all_columns":true,` +
		`"on_new_columns":"hold","on_type_change":"empty","on_new_layout":"hold","read":{"sheet":"2026"},` +
		`"batch_info":["name","id"],"cell_editing":true}}}`
	if got := mustMarshal(t, mustParse(t, datasetWithSettings)); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

var storedReads = []struct{ read, want string }{
	{`delimiter: \t, skip_rows: 2, header: false`, `"delimiter":"\t","skip_rows":2,"header":false`},
	{`delimiter: space, decimal: comma`, `"delimiter":" ","decimal":","`},
	{`delimiter: "|", decimal: .`, `"delimiter":"|","decimal":"."`},
	{`encoding: Latin-1`, `"encoding":"latin1"`},
	{`encoding: CP-1252`, `"encoding":"cp1252"`},
	{`encoding: utf_16_be`, `"encoding":"utf-16be"`},
	{`encoding: ISO 8859 16`, `"encoding":"iso-8859-16"`},
	{`encoding: utf-8-sig`, `"encoding":"utf-8"`},
	{`date_formats: DD/MM/YYYY, null_values: NULL`, `"date_formats":["DD/MM/YYYY"],"null_values":["NULL"]`},
	{`null_values: [null, "", -1.0, N/A, "-"]`, `"null_values":["null","","-1.0","N/A","-"]`},
	{`recipe: [header_row: 3, drop_last: 2]`, `"recipe":[{"header_row":3},{"drop_last":2}]`},
	{
		`recipe: [drop_matching: ^Page, header_rows: [3, 4], drop_rows: [5, 7-9], drop_matching: {column: c, pattern: x+}, fill_down: c]`,
		`"recipe":[{"drop_matching":"^Page"},{"header_rows":[3,4]},{"drop_rows":[5,"7-9"]},` +
			`{"drop_matching":{"column":"c","pattern":"x+"}},{"fill_down":["c"]}]`,
	},
}

func TestReadSettingsAreStored(t *testing.T) {
	for _, test := range storedReads {
		want := `{"datasets":{"a":{"read":{` + test.want + `}}}}`
		if got := mustMarshal(t, mustParse(t, withSettings("read: {"+test.read+"}"))); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestDatasetSettingsAreRefused(t *testing.T) {
	for settings, want := range map[string]string{
		"update: merge":                  `missing "primary_key"`,
		"update: merge, primary_key: []": "primary_key: name at least one column",
		"update: merg, primary_key: id":  `update: unknown value "merg"; did you mean "merge"?`,
		"delete_when: gone":              `"delete_when" goes only with update: merge`,
		"batch_info: [id, id]":           `batch_info: "id" is named twice`,

		"update: merge, primary_key: id, columns: [{name: ID, ignore: true}]": `primary_key: column "id" is ignored`,
		"columns: [{name: a, aliases: b}, {name: B}]":                         `columns: column "B" repeats "b"`,
		"columns: [{name: a, aliases: c}, {name: b, aliases: c}]":             `columns: aliases: column "c" is named twice`,
		"columns: [{name: a, type: text, ignore: true}]":                      `columns: "ignore" does not go with "type"`,

		`read: {delimiter: '"'}`:        "read: delimiter: expected one ASCII character",
		"read: {delimiter: §}":          "read: delimiter: expected one ASCII character",
		"read: {encoding: iso-2022-kr}": "read: encoding: expected an encoding",
		"read: {decimal: x}":            "read: decimal: expected comma, point",
		"read: {date_formats: DD/MM}":   `read: date_formats: the date format "DD/MM" has no year`,

		"read: {recipe: [header_rows: [3, 5]]}":          "read: recipe: step 1: header_rows: name one row, or two adjacent",
		"read: {recipe: [header_row: 1, header_row: 2]}": "read: recipe: step 2: step 1 already names the header",
		"read: {recipe: [fill_down: a, header_row: 2]}":  "read: recipe: step 1: it names a column, so it must come after",
		"read: {recipe: [drop_rows: 9-7]}":               "read: recipe: step 1: drop_rows: expected a row's number",
		"read: {recipe: [drop_last: 1001]}":              "read: recipe: step 1: drop_last: 1001 is too many; the most is 1000",
		"read: {recipe: [drop_matching: '(']}":           "read: recipe: step 1: drop_matching: invalid regular expression: missing closing )",
	} {
		if got := faultsOf(t, withSettings(settings)); len(got) != 1 || !strings.HasPrefix(got.Error(), `line 1: dataset "a": `+want) {
			t.Errorf("%s\ngot  %v\nwant %s", settings, got, want)
		}
	}
}
