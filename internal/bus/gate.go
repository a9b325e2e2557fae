package bus

import (
	"crypto/rand"
	"crypto/subtle"

	"github.com/nats-io/nats-server/v2/server"
)

// ownReplyPrefix is outside _INBOX, to which subscribers may listen: our
// replies carry the inbox's messages.
const ownReplyPrefix = "_SLUICE"

// gate authenticates the embedded server's clients.
type gate struct {
	ownToken        string // never leaves the process
	subscriberToken string
}

func newGate(subscriberToken string) *gate {
	return &gate{ownToken: rand.Text(), subscriberToken: subscriberToken}
}

// Check implements server.Authentication.
func (g *gate) Check(client server.ClientAuthentication) bool {
	switch token := client.GetOpts().Token; {
	case matches(token, g.ownToken):
		return true
	case matches(token, g.subscriberToken):
		client.RegisterUser(&server.User{Username: "subscriber", Permissions: subscriberPermissions()})
		return true
	}
	return false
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
			"$JS.API.STREAM.INFO." + eventsStream,
			"$JS.API.STREAM.MSG.GET." + eventsStream,
			"$JS.API.DIRECT.GET." + eventsStream,
			"$JS.API.DIRECT.GET." + eventsStream + ".>",
			"$JS.API.CONSUMER.*." + eventsStream,
			"$JS.API.CONSUMER.*." + eventsStream + ".>",
			"$JS.API.CONSUMER.DURABLE.CREATE." + eventsStream + ".*",
			"$JS.API.CONSUMER.MSG.NEXT." + eventsStream + ".*",
			// Acknowledgements and flow control, without and with domain and account.
			"$JS.ACK." + eventsStream + ".>",
			"$JS.ACK.*.*." + eventsStream + ".>",
			"$JS.FC." + eventsStream + ".>",
			"$JS.FC.*.*." + eventsStream + ".>",
		}},
	}
}
