package webhook

import (
	"net/http"
	"strings"

	"sluice/config"
)

// sender is how one service signs its requests and names its deliveries. Header names are canonical.
type sender struct {
	// headers are the names that the signature may come under.
	headers  []string
	encoding string
	// claim takes apart the value of that header.
	claim     func(value string, header http.Header) claim
	idPath    string
	idHeaders []string
}

// claim is what a request says of itself.
type claim struct {
	// signatures are parted by separator. Only those that start with tag count.
	signatures, separator, tag string
	before                     string // is signed ahead of the body
	timed                      bool
	time                       string // seconds since 1970
}

func tagged(tag string) func(string, http.Header) claim {
	return func(value string, _ http.Header) claim { return claim{signatures: value, separator: ",", tag: tag} }
}

var standardIDs = []string{"Webhook-Id", "Svix-Id"}

var senders = map[string]sender{
	config.VerifyGitHub: {
		headers: []string{"X-Hub-Signature-256"}, encoding: "hex", claim: tagged("sha256="),
		idHeaders: []string{"X-Github-Delivery"},
	},
	config.VerifyShopify: {
		headers: []string{"X-Shopify-Hmac-Sha256", "Shopify-Hmac-Sha256"}, encoding: "base64", claim: tagged(""),
		// The event's id comes last, since different webhooks about one event share it.
		idHeaders: []string{"X-Shopify-Webhook-Id", "Shopify-Webhook-Id", "X-Shopify-Event-Id"},
	},
	config.VerifyStripe: {
		headers: []string{"Stripe-Signature"}, encoding: "hex", idPath: "id",
		claim: func(value string, _ http.Header) claim {
			c := claim{signatures: value, separator: ",", tag: "v1=", timed: true}
			for item := range strings.SplitSeq(value, ",") {
				if time, ok := strings.CutPrefix(strings.TrimSpace(item), "t="); ok {
					c.time = time
				}
			}
			c.before = c.time + "."
			return c
		},
	},
	config.VerifySlack: {
		headers: []string{"X-Slack-Signature"}, encoding: "hex", idPath: "event_id",
		claim: func(value string, header http.Header) claim {
			time := first(header, "X-Slack-Request-Timestamp")
			return claim{signatures: value, separator: ",", tag: "v0=", before: "v0:" + time + ":", timed: true, time: time}
		},
	},
	config.VerifyStandard: {
		headers: []string{"Webhook-Signature", "Svix-Signature"}, encoding: "base64", idHeaders: standardIDs,
		claim: func(value string, header http.Header) claim {
			id, time := first(header, standardIDs...), first(header, "Webhook-Timestamp", "Svix-Timestamp")
			return claim{signatures: value, separator: " ", tag: "v1,", before: id + "." + time + ".", timed: true, time: time}
		},
	},
}

// generalSender signs the body alone. With no prefix set, the algorithm's name and = may come first.
func generalSender(w *config.Webhook, algorithm string) sender {
	optional := algorithm + "="
	return sender{
		headers: []string{http.CanonicalHeaderKey(w.Header)}, encoding: w.Encoding,
		claim: func(value string, _ http.Header) claim {
			c := claim{signatures: value, separator: ",", tag: w.Prefix}
			if w.Prefix == "" && strings.HasPrefix(value, optional) {
				c.tag = optional
			}
			if strings.Contains(c.tag, ",") {
				c.separator = " "
			}
			return c
		},
	}
}
