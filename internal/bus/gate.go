package bus

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"sync/atomic"

	"github.com/nats-io/nats-server/v2/server"
)

// ownReplyPrefix is outside _INBOX, to which subscribers may listen.
const ownReplyPrefix = "_SLUICE"

// eventsAccount keeps the events apart from the inbox. Permissions alone would not do: a client
// chooses the subjects that the server sends its replies and deliveries to.
const eventsAccount = "EVENTS"

// gate authenticates the embedded server's clients.
type gate struct {
	inboxToken, eventsToken string // never leave the process
	adminToken              string
	events                  atomic.Pointer[server.Account]
}

func newGate(adminToken string) *gate {
	return &gate{inboxToken: rand.Text(), eventsToken: rand.Text(), adminToken: adminToken}
}

// SubscriberToken returns the NATS token that reads events. It does not give away the admin token,
// and changes with it.
func SubscriberToken(adminToken string) string {
	mac := hmac.New(sha256.New, []byte(adminToken))
	mac.Write([]byte("sluice events"))
	return hex.EncodeToString(mac.Sum(nil)[:16])
}

// Check implements server.Authentication.
func (g *gate) Check(client server.ClientAuthentication) bool {
	switch token, events := client.GetOpts().Token, g.events.Load(); {
	case matches(token, g.inboxToken):
	case events == nil:
		return false
	case matches(token, g.eventsToken):
		client.RegisterUser(&server.User{Username: "announcer", Account: events})
	case g.adminToken != "" && (matches(token, g.adminToken) || matches(token, SubscriberToken(g.adminToken))):
		client.RegisterUser(&server.User{Username: "subscriber", Account: events, Permissions: subscriberPermissions()})
	default:
		return false
	}
	return true
}

func matches(given, want string) bool {
	return want != "" && subtle.ConstantTimeCompare([]byte(given), []byte(want)) == 1
}

// subscriberPermissions allow reading the events, in each way that clients do.
func subscriberPermissions() *server.Permissions {
	return &server.Permissions{
		Subscribe: &server.SubjectPermission{Allow: []string{eventsPrefix + ">", "_INBOX.>"}},
		Publish: &server.SubjectPermission{Allow: []string{
			"$JS.API.INFO",
			"$JS.API.STREAM.NAMES", // how clients find the stream of a subject
			"$JS.API.STREAM.INFO." + EventsStream,
			"$JS.API.STREAM.MSG.GET." + EventsStream,
			"$JS.API.DIRECT.GET." + EventsStream,
			"$JS.API.DIRECT.GET." + EventsStream + ".>",
			"$JS.API.CONSUMER.*." + EventsStream,
			"$JS.API.CONSUMER.*." + EventsStream + ".>",
			"$JS.API.CONSUMER.DURABLE.CREATE." + EventsStream + ".*",
			"$JS.API.CONSUMER.MSG.NEXT." + EventsStream + ".*",
			// Acknowledgements and flow control, without and with domain and account.
			"$JS.ACK." + EventsStream + ".>",
			"$JS.ACK.*.*." + EventsStream + ".>",
			"$JS.FC." + EventsStream + ".>",
			"$JS.FC.*.*." + EventsStream + ".>",
		}},
	}
}
