package config

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestEscapedSecretsAreScrubbed(t *testing.T) {
	var secrets Secrets
	secrets.Note(`a/b+"é<😀&`)
	for _, spelling := range []string{
		`a/b+"é<😀&`,
		`a\/b+\"\u00e9<\ud83d\ude00&`,
		`\u0061/b\u002B\u0022\u00E9\u003c\uD83D\uDE00\u0026`,
		`a/b+&quot;é&lt;😀&amp;`,
		`a&#x2F;b&#43;&#034;&eacute;&lt;&#128512;&amp;`,
		`a\/b+\u0026quot;é\u0026lt;😀\u0026amp;`,
		`a\\\/b+\\\"é<😀&`,
		`a\/b%2b%22%c3%a9%3c%f0%9f%98%80%26`,
	} {
		const before, after = `\n &lt; 5% key `, ` is \u0062ad &amp; `
		if got := secrets.Scrub(before + spelling + after + spelling); got != before+"***"+after+"***" {
			t.Errorf("%s was scrubbed to %s", spelling, got)
		}
	}
}

func TestCredentialNames(t *testing.T) {
	for want, names := range map[bool]string{
		true:  "X-Api-Key-V2 apikey2 apiKeyV2 APIKEYV2 token_v2 X-Secret-Value Authorization X-Auth-User PassWord pwd sig X-Amz-Signature api_keys[] Cookie",
		false: "Accept keyword author assignee token_type key_column passenger_count authSource limit",
	} {
		for name := range strings.FieldsSeq(names) {
			if isCredential(name) != want {
				t.Errorf("%s: want %v", name, want)
			}
		}
	}
}

type maskedSettings struct {
	URL      string            `key:"url" secret:"url"`
	Resource string            `key:"resource" secret:"query"`
	Headers  map[string]string `key:"headers" secret:"true"`
	Body     json.RawMessage   `key:"body" secret:"true"`
}

func TestWhatIsMasked(t *testing.T) {
	const same, hiddenURL = "", `url: "${kept}"`
	for written, want := range map[string]string{
		`url: "postgres://u:hunter2@${secret:host}/db"`:                         hiddenURL,
		`url: "https://h/${secret:path}?api_key=hunter2"`:                       hiddenURL,
		`url: "host=${secret:host} password='hunter2'"`:                         hiddenURL,
		`url: "u:hunter2@tcp(${secret:host})/db"`:                               hiddenURL,
		`url: "https://hunter2@h/"`:                                             hiddenURL,
		`url: "postgres://u:${secret:p}@h:${secret:port}/db"`:                   same,
		`url: "${secret:base}/v1?key=${secret:k}&a=1"`:                          same,
		`url: "postgres://user@h/db"`:                                           same,
		`headers: {X-Api-Key-V2: hunter2, Accept: text/csv}`:                    `headers: {X-Api-Key-V2: "${kept}", Accept: text/csv}`,
		`headers: {Cookie: "a=hunter2; b=${secret:b}"}`:                         `headers: {Cookie: "${kept}"}`,
		`headers: {Authorization: "Bearer ${secret:b}"}`:                        same,
		`resource: "x?a=%20&api_key=hunter%32&page_token=${cursor}"`:            `resource: "x?a=%20&api_key=${kept}&page_token=${cursor}"`,
		`body: {q: x, auth: {id: hunter2, on: true}, keys: [123456]}`:           `body: {q: x, auth: {id: "${kept}", on: true}, keys: ["${kept}"]}`,
		`body: '{"q": 1, "password": "hunter2"}'`:                               `body: "${kept}"`,
		`body: '{"q": 1, "password": "${secret:p}", "nextToken": "${cursor}"}'`: same,
	} {
		text := func(c Connection) string {
			return mustMarshal(t, Definitions{Connections: map[string]Connection{"c": c}})
		}
		decode := func(c Connection) (*Secrets, error) {
			secrets := &Secrets{Variable: func(string) (string, bool) { return "5432", true }}
			return secrets, c.Options.Decode(&maskedSettings{}, Decoding{Secrets: secrets})
		}
		c := trialConnection(t, written)
		shown := Connection{Type: c.Type, Options: c.Options.Masked(Describe(&maskedSettings{}))}
		if want == same {
			want = written
		} else if _, err := decode(shown); err == nil || !strings.Contains(err.Error(), "applied before") {
			t.Errorf("%s, with nothing to keep: %v", want, err)
		} else if secrets, err := decode(c); err != nil || secrets.Scrub("a=hunter2; b=") == "a=hunter2; b=" {
			t.Errorf("%s: its secret is not scrubbed; %v", written, err)
		}
		again := trialConnection(t, want)
		if text(shown) != text(again) {
			t.Errorf("%s is shown as %s", written, text(shown))
		}
		if again.Options = again.Options.Keeping(c.Options); text(again) != text(c) {
			t.Errorf("%s came back as %s", written, text(again))
		}
	}
}
