package config

import (
	"encoding/json"
	"errors"
	"reflect"
	"testing"
)

func TestStoredForm(t *testing.T) {
	const want = `{"connections":{"drop":{"type":"files"}},"datasets":{` +
		`"customers":{"source":{"connection":"drop","path":"c-<yyyy>.csv"}},` +
		`"orders":{"update":"replace","columns":[{"name":"id","type":"number"},{"name":"note"}],"webhook":{"batch_window":"1m30s"}}},` +
		`"views":{"sales":{"from":"orders","steps":[{"filter":"status <> 'returned'"},` +
		`{"join":{"with":"customers","type":"left","keys":["day",{"left":"customer_id","right":"id"}],"columns":[],"prefix":"c_"}},` +
		`{"set":{"z":"1.50","a":"z * 2"}},{"rename":{"a":"b"}},{"drop":["z"]},{"select":["b","day"]},` +
		`{"aggregate":{"by":["day"],"columns":{"n":"count(*)"}}}]}}}`
	if got := mustMarshal(t, mustParse(t, fullDocument)); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestStoredDefinitionsHaveNoLinesAndMayBeEmpty(t *testing.T) {
	var defs Definitions
	if err := json.Unmarshal([]byte("{\"views\":\n{\"v\":{\"from\":\"t\"}}}"), &defs); err != nil {
		t.Fatal(err)
	}
	if got := defs.Views["v"]; !reflect.DeepEqual(got, View{From: Text{Value: "t"}}) {
		t.Errorf("got %+v", got)
	}
	if err := json.Unmarshal([]byte("{}"), &defs); err != nil || len(defs.Views) != 0 {
		t.Errorf("got %+v, %v", defs, err)
	}
}

// FuzzParse checks that whatever is accepted survives being stored, and being printed as YAML.
func FuzzParse(f *testing.F) {
	f.Add(fullDocument)
	f.Add(withStep(`select: ["a, b", "f(x", "y)", "! x", "~", " #", "<<", "? a", "\u2028", "\t\n"` + `]`))
	f.Add(withStep(`set: {"a: b": "x\n y ", "null": "! a", "-": "'"}`))
	for _, test := range accepted {
		f.Add(test.document)
	}
	for _, test := range storedSteps {
		f.Add(withStep(test.step))
	}
	f.Add(viewWithSettings)
	f.Add(datasetWithSettings)
	f.Add(scheduledDataset)
	for _, test := range storedReads {
		f.Add(withSettings("read: {" + test.read + "}"))
	}
	for _, test := range refused {
		f.Add(test.document)
	}
	f.Fuzz(func(t *testing.T, document string) {
		defs, err := Parse([]byte(document))
		if err != nil {
			if faults, _ := errors.AsType[Errors](err); len(faults) == 0 {
				t.Fatalf("%v is not an Errors", err)
			}
			return
		}
		stored := mustMarshal(t, defs)
		var loaded Definitions
		if err := json.Unmarshal([]byte(stored), &loaded); err != nil {
			t.Fatalf("%s\n%v", stored, err)
		}
		printed, err := FormatYAML([]byte(stored))
		if err != nil {
			t.Fatal(err)
		}
		for _, again := range []Definitions{loaded, mustParse(t, string(printed))} {
			if got := mustMarshal(t, again); got != stored {
				t.Fatalf("got  %s\nwant %s", got, stored)
			}
		}
	})
}
