package config

import (
	"strings"
	"testing"
)

func TestWebhookSettingsAreWrittenAsTheyAreRead(t *testing.T) {
	const document = `{"datasets":{"a":{"webhook":{"verify":"hmac","secret":["${secret:new}","old"],"header":"X-Proof","algorithm":"sha1",` +
		`"encoding":"hex","prefix":"v1=","headers":["Idempotency-Key","X-Author"],"records":"data.items","id":"header:X-Id","flatten":0,` +
		`"origins":["*","http://localhost:3000"],"batch_window":"5m"}}}}`
	definitions, err := Parse([]byte(document))
	if err != nil {
		t.Fatal(err)
	}
	if written, _ := definitions.MarshalJSON(); string(written) != document {
		t.Errorf("got %s", written)
	}
}

func TestWebhookSettingsThatAreRefused(t *testing.T) {
	for settings, want := range map[string]string{
		"secret: s":                                        `"secret" goes only with verify`,
		"verify: none, secret: s":                          `"secret" goes only with verify`,
		"verify: github":                                   `missing "secret"`,
		"verify: github, secret: []":                       "expected a secret",
		"verify: github, secret: ":                         "expected a secret",
		`verify: github, secret: [a, ""]`:                  "expected a secret",
		"verify: githbu, secret: s":                        `did you mean "github"`,
		"verify: hmac, secret: s":                          `missing "header"`,
		"verify: stripe, secret: s, header: X":             `"header" goes only with verify: header, hmac`,
		"verify: slack, secret: s, prefix: v0=":            `"prefix" goes only with verify: hmac`,
		"verify: header, secret: s, header: a b":           "expected a header's name",
		"headers: [Authorization]":                         "credential",
		"headers: [Cookie]":                                "credential",
		"headers: [X-Api-Key]":                             "credential",
		"headers: [X-Hub-Signature-256]":                   "signature",
		"headers: [X-Shopify-Hmac-Sha256]":                 "signature",
		"verify: header, secret: s, header: X, headers: x": "credential",
		"headers: [X-Topic, x-topic]":                      "twice",
		"records: data..items":                             "dotted path",
		`id: "header:"`:                                    "header's name",
		"flatten: -1":                                      "0 or more",
		"origins: [shop.example]":                          "an origin",
		`origins: ["https://shop.example/cart"]`:           "an origin",
	} {
		_, err := Parse([]byte("datasets: {a: {webhook: {" + settings + "}}}"))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", settings, err, want)
		}
	}
}
