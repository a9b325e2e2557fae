package bus

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"
)

const (
	inboxStream = "SLUICE_INBOX"
	inboxPrefix = "sluice.inbox."
	tableQuota  = 1_000_000 // messages
)

var (
	inboxSubjects   = regexp.MustCompile(`^sluice\.inbox\.([a-z0-9]{8})\.>$`)
	errForeignInbox = errors.New("stream " + inboxStream + " was not made by sluice: delete it, or use another nats account")
)

// inbox is what was last learned of the inbox stream.
//
// A recreated stream counts from 1 again, so a sequence means nothing without
// the stream's identity. The identity is part of every subject: a request made
// with a stale one matches nothing, and no check can race with a wipe.
type inbox struct {
	identity   string
	maxMessage int  // the operator's limit; not positive if there is none
	direct     bool // direct gets are allowed
	replicated bool
}

func inboxSubject(identity, tableID string) string {
	return inboxPrefix + identity + "." + tableID
}

// inboxConfig never lets the server drop a message: only Purge does.
func (b *Bus) inboxConfig() jetstream.StreamConfig {
	return jetstream.StreamConfig{
		Name:                 inboxStream,
		Description:          "What Sluice has accepted and not yet landed",
		Subjects:             []string{inboxSubject(strings.ToLower(rand.Text()[:8]), ">")},
		Storage:              jetstream.FileStorage,
		Replicas:             b.replicas,
		Retention:            jetstream.LimitsPolicy,
		Discard:              jetstream.DiscardNew,
		DiscardNewPerSubject: true,
		MaxMsgsPerSubject:    tableQuota,
		AllowDirect:          true,
		Duplicates:           6 * giveUpAfter, // ids cost memory, and only our own retries repeat one
	}
}

// loadInbox asks the server about the inbox, creating it if it has vanished.
func (b *Bus) loadInbox(ctx context.Context) (*jetstream.StreamInfo, error) {
	info, err := ensureStream(ctx, b.js, inboxStream, b.inboxConfig)
	if err != nil {
		return nil, err
	}
	identity := identityOf(info)
	if identity == "" {
		return nil, fmt.Errorf("subjects %v: %w", info.Config.Subjects, errForeignInbox)
	}
	old := b.inbox.Swap(&inbox{
		identity:   identity,
		maxMessage: int(info.Config.MaxMsgSize),
		direct:     info.Config.AllowDirect,
		replicated: info.Config.Replicas > 1,
	})
	if old != nil && old.identity != identity {
		b.log.Error("the inbox stream was replaced: requests that had not landed are lost",
			zap.String("old", old.identity), zap.String("new", identity))
	}
	return info, nil
}

func (b *Bus) repairInbox(ctx context.Context) error {
	_, err := b.loadInbox(ctx)
	return err
}

// identityOf returns "" for a stream that inboxConfig did not make.
func identityOf(info *jetstream.StreamInfo) string {
	match := inboxSubjects.FindStringSubmatch(strings.Join(info.Config.Subjects, " "))
	if match == nil {
		return ""
	}
	return match[1]
}

func (b *Bus) warnIfLossy(c jetstream.StreamConfig) {
	if c.Storage != jetstream.FileStorage || c.Retention != jetstream.LimitsPolicy || c.MaxAge > 0 ||
		c.Discard != jetstream.DiscardNew || c.MaxMsgsPerSubject > 0 && !c.DiscardNewPerSubject {
		b.log.Warn("stream " + inboxStream + " may drop accepted requests: " +
			"give it file storage, limits retention, no max age, and discard new (per subject too)")
	}
}
