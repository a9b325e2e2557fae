package ingest

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/url"
	"reflect"
	"strings"
	"testing"

	"sluice/config"
	"sluice/internal/dataset"
	"sluice/internal/table"
)

func FuzzRequestsSurviveTheInbox(f *testing.F) {
	f.Add([]byte("\x01a,b"), "rows", "paid", "id")
	f.Add([]byte("R\x00\x04\x02\x00\x00\x7f"), "", "", "")
	f.Fuzz(func(t *testing.T, body []byte, records, header, id string) {
		var stray, m message
		stray.Data = body
		_ = stray.parse() // it must not panic
		sent := []Request{
			{Body: []byte("{}")},
			{Body: []byte(`{"a":"1234567890"}`), ID: table.NewDeliveryID([]byte(id))},
			{Body: append([]byte{}, body...), Shape: &Shape{BodyForm, records, MaxDepth, [][2]string{{id, header}}}},
			{Body: append([]byte{}, body...), packed: true},
			{Body: append([]byte{}, body...), packed: true, ID: table.NewDeliveryID([]byte(id)), Shape: &Shape{Records: records}},
		}
		var requests Requests
		for _, r := range sent {
			requests.Add(r)
		}
		if m.Data = requests.data; m.parse() != nil || len(m.requests) != len(sent) {
			t.Fatalf("read %d requests", len(m.requests))
		}
		for i, r := range m.requests {
			if !reflect.DeepEqual(r.Request, sent[i]) {
				t.Errorf("sent %+v, read %+v", sent[i], r.Request)
			}
		}
	})
}

// countRows reads a request, which must give rows or a refusal.
func countRows(t *testing.T, r Request) (rows int, ok bool) {
	c, f, known := chunk{line: 1}, requestsFormat{}, newGuess(newRules(table.Layout{}, config.Dataset{}))
	err := f.add(&c, r)
	if err == nil {
		err = f.read(c, known, new(scratch), func(b block) error {
			rows += len(b.lines)
			_, err := typeBlock(b, known, true)
			return err
		})
	}
	if _, refused := errors.AsType[*dataset.Refusal](err); err != nil && !refused {
		t.Fatal(err)
	}
	return rows, err == nil
}

func FuzzFormsAgreeWithNetURL(f *testing.F) {
	for _, text := range []string{"a=1&A=2&a=x+y&&b", "=&%zz=1", "h=%00&h=1e3&h=&H=true", "_sluice=1.234,5"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		form, err := ParseForm(text)
		if err != nil {
			return
		}
		got := url.Values{}
		for _, field := range form {
			got[field.Name] = field.Values
		}
		if want, err := url.ParseQuery(strings.TrimSpace(text)); err == nil && !reflect.DeepEqual(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
		if rows, ok := countRows(t, Request{Body: []byte(text), Shape: &Shape{Format: BodyForm, Headers: [][2]string{{"H", "x"}}}}); ok && rows != 1 {
			t.Errorf("the form gave %d rows", rows)
		}
	})
}

func FuzzPathsAgreeWithEncodingJSON(f *testing.F) {
	for _, body := range []string{`{"a":{"b":"x\ny"}}`, `{"\u0061":{"c":[],"b":[{"n":1},{}]}}`, `{"a.b":{"h":1.50}}`, `[{"a":{"b":1}},{}]`, `{"a":{"b":[{},]}}`} {
		f.Add([]byte(body))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		shape := &Shape{Records: "a.b", Flatten: 1, Headers: [][2]string{{"H", "x"}}}
		ValueAt(body, "a.b") // it must not panic
		countRows(t, Request{Body: body, Shape: shape})

		// Written out again, it has no repeated keys, on which readers differ.
		var root map[string]any
		decoder := json.NewDecoder(bytes.NewReader(body))
		if decoder.UseNumber(); decoder.Decode(&root) != nil {
			return
		}
		delete(root, "a.b")
		if body = must(json.Marshal(root)); CheckJSON(body) != nil {
			return
		}
		inner, _ := root["a"].(map[string]any)
		wantID, wantRows := "", -1
		switch value := inner["b"].(type) {
		case string:
			wantID = value
		case json.Number:
			wantID = value.String()
		case map[string]any:
			wantRows = 1
		case []any:
			wantRows = len(value)
		}
		if id := ValueAt(body, "a.b"); string(id) != wantID {
			t.Errorf("the id in %s is %q", body, id)
		}
		if rows, ok := countRows(t, Request{Body: body, Shape: shape}); ok && rows != wantRows {
			t.Errorf("%s gave %d rows", body, rows)
		}
	})
}
