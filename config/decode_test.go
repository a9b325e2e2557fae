package config

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"
)

type trialSettings struct {
	URL     string            `key:"url" required:"true" secret:"url" doc:"where it is"`
	Token   string            `key:"token" secret:"true"`
	Mode    string            `key:"mode" choices:"fast,safe" default:"safe"`
	Wait    time.Duration     `key:"wait"`
	Headers map[string]string `key:"headers" secret:"true"`
	Body    json.RawMessage   `key:"body"`
	Paging  *trialPaging      `key:"paging"`
}

type trialPaging struct {
	Size int `key:"size" default:"10"`
}

func (p *trialPaging) Check() error {
	if p.Size > 100 {
		return errors.New("size is at most 100")
	}
	return nil
}

func trialConnection(t *testing.T, settings string) Connection {
	t.Helper()
	defs, err := Parse([]byte("connections:\n  c:\n    type: t\n    " + strings.ReplaceAll(settings, "\n", "\n    ")))
	if err != nil {
		t.Fatal(err)
	}
	return defs.Connections["c"]
}

func decodeTrial(c Connection) (s trialSettings, secrets *Secrets, err error) {
	secrets = &Secrets{Variable: func(name string) (string, bool) {
		return map[string]string{"SLUICE_SECRET_MY_KEY": "from env/1"}[name], true
	}}
	err = c.Options.Decode(&s, Decoding{Where: "c", Secrets: secrets, Anywhere: true})
	return s, secrets, err
}

const trialDocument = `url: https://me:p%40ss-word@host/x
token: ${secret:my-key}
wait: 2d
headers: {X-Api-Key: written-out, Accept: text/csv}
body: {n: 1.50, id: 007, list: [true, null]}
paging: {}`

func TestOptionsDecodeAlikeBeforeAndAfterTheyAreStored(t *testing.T) {
	want := trialSettings{
		URL: "https://me:p%40ss-word@host/x", Token: "from env/1", Mode: "safe", Wait: 48 * time.Hour, Paging: &trialPaging{10},
		Headers: map[string]string{"X-Api-Key": "written-out", "Accept": "text/csv"}, Body: []byte(`{"n":1.50,"id":"007","list":[true,null]}`),
	}
	written := Definitions{Connections: map[string]Connection{"c": trialConnection(t, trialDocument)}}
	var stored Definitions
	if err := stored.UnmarshalJSON([]byte(mustMarshal(t, written))); err != nil || mustMarshal(t, stored) != mustMarshal(t, written) {
		t.Fatalf("%v: %s", err, mustMarshal(t, stored))
	}
	for _, defs := range []Definitions{written, stored} {
		got, secrets, err := decodeTrial(defs.Connections["c"])
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v", got, err)
		}
		if text := secrets.Scrub("p@ss-word p%40ss-word from+env%2F1 written-out text/csv host"); text != "*** *** *** *** text/csv host" {
			t.Errorf("scrubbed to %q", text)
		}
	}
}

func TestMaskedOptionsCanBeAppliedAgain(t *testing.T) {
	c := trialConnection(t, trialDocument)
	masked := Connection{Type: c.Type, Options: c.Options.Masked(Describe(&trialSettings{}))}
	shown, _ := masked.MarshalJSON()
	if text := string(shown); strings.Count(text, Kept) != 2 || !strings.Contains(text, "${secret:my-key}") || !strings.Contains(text, "text/csv") {
		t.Errorf("shown as %s", shown)
	}
	if _, _, err := decodeTrial(masked); err == nil {
		t.Error("with nothing to keep, it is taken")
	}
	masked.Options = masked.Options.Keeping(c.Options)
	got, _ := masked.MarshalJSON()
	if want, _ := c.MarshalJSON(); string(got) != string(want) {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestOptionsAreReadStrictly(t *testing.T) {
	for settings, want := range map[string]string{
		"mode: fast":                      `line 2: c: missing "url"`,
		"url: x\nmoed: fast":              `line 5: c: unknown key "moed"; did you mean "mode"?`,
		"url: x\nmode: slow":              `line 5: c: mode: unknown value "slow"`,
		"url: x\nwait: soon":              `line 5: c: wait: expected a duration`,
		"url: x\npaging: {size: 101}":     `line 5: c: paging: size is at most 100`,
		"url: x\ntoken: ${secret:absent}": `line 5: c: token: the server has no variable SLUICE_SECRET_ABSENT`,
	} {
		if _, _, err := decodeTrial(trialConnection(t, settings)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q gave %v, want %s", settings, err, want)
		}
	}
}
