package peers

import (
	"bytes"
	"context"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/crypto/chacha20poly1305"

	"sluice/internal/store"
)

// keyName is the object with the key that seals every frame. So whoever can reach NATS but not the
// store can neither read what processes say, nor speak as one.
const keyName = "peers/key"

const (
	kindHello   = "hello"
	kindBeat    = "beat"
	kindBye     = "bye"
	kindNotice  = "notice"
	kindRequest = "request"
	kindWorking = "working"
	kindCancel  = "cancel"
	kindReply   = "reply"
)

const (
	everyone = "all"
	queued   = 8192
	// frameRoom is the part of NATS's message limit that is kept for a frame's header and seal.
	frameRoom = 1024
)

type header struct {
	From string `json:"from"`
	// Place is where the sender's store is, and Since when it joined.
	Place string    `json:"place"`
	Since time.Time `json:"since"`
	// Seq rises with each frame, counting those to everyone apart from the others.
	Seq   uint64 `json:"seq"`
	Kind  string `json:"kind"`
	Offer Offer  `json:"offer,omitzero"`
	// A request or a reply may take several frames. Size is that of the whole.
	Call uint64 `json:"call,omitempty"`
	Size int    `json:"size,omitempty"`
}

type frame struct {
	header
	to   string
	body []byte
}

// link carries frames over core NATS: in order, and at most once.
type link struct {
	conn    *nats.Conn
	cipher  cipher.AEAD
	prefix  string
	outbox  chan frame
	dropped atomic.Bool // a frame to everyone was not sent
	place   string
	since   time.Time
	copied  atomic.Bool // see ErrCopy

	ctx     context.Context
	cancel  context.CancelFunc
	working sync.WaitGroup

	// These belong to the goroutine that listens.
	latest    map[route]uint64
	countedAt time.Time
}

type route struct{ from, subject string }

// ErrCopy stops the later of two processes whose stores are copies of each other. Their tables have the
// same ids, so each would take requests out of the other's inbox.
var ErrCopy = errors.New("a copy of this store, in another place, is already running on this NATS; give each its own NATS server or account")

// Join finds the other processes that have the same store, which is at a place. Leave must be called.
func (g *Group) Join(ctx context.Context, conn *nats.Conn, objects store.Store, place string) error {
	key, err := sharedKey(ctx, objects)
	if err != nil {
		return fmt.Errorf("find the other processes: %w", err)
	}
	scope := sha256.Sum256(key[:])
	l := &link{conn: conn, prefix: fmt.Sprintf("sluice.peers.%x.", scope[:6]), outbox: make(chan frame, queued), latest: map[route]uint64{}}
	l.place, l.since = store.Checksum([]byte(place)), time.Now().UTC()
	l.cipher, _ = chacha20poly1305.NewX(key[:])
	l.ctx, l.cancel = context.WithCancel(context.WithoutCancel(ctx))
	inbox := make(chan *nats.Msg, queued)
	for _, to := range []string{everyone, g.ID} {
		subscription, err := conn.ChanSubscribe(l.prefix+to, inbox)
		if err != nil {
			l.cancel()
			return fmt.Errorf("find the other processes: %w", err)
		}
		context.AfterFunc(l.ctx, func() { _ = subscription.Unsubscribe() })
	}
	g.link.Store(l)
	l.working.Go(func() { l.speak(g.ID) })
	l.working.Go(func() { g.listen(l, inbox) })
	g.beat(kindHello)
	select {
	case <-time.After(greeting):
	case <-ctx.Done():
	}
	if l.copied.Load() {
		return ErrCopy
	}
	return ctx.Err()
}

// Leave hands this process's work to the others at once, and ends the calls that it is answering.
func (g *Group) Leave() {
	if l := g.link.Load(); l != nil {
		l.cancel()
		l.working.Wait()
	}
}

func sharedKey(ctx context.Context, objects store.Store) ([sha256.Size]byte, error) {
	text, err := objects.Get(ctx, keyName)
	if errors.Is(err, store.ErrNotFound) {
		text = []byte(rand.Text() + rand.Text() + "\n")
		if err = objects.Create(ctx, keyName, text); errors.Is(err, store.ErrExists) {
			text, err = objects.Get(ctx, keyName)
		}
	}
	return sha256.Sum256(text), err
}

func (l *link) broadcast(f frame) {
	f.to = everyone
	select {
	case l.outbox <- f:
	default:
		l.dropped.Store(true)
	}
}

// send parts a body into frames that NATS takes.
func (l *link) send(ctx context.Context, to, kind string, call uint64, body []byte) {
	f := frame{header: header{Kind: kind, Call: call, Size: len(body)}, to: to}
	for most, more := max(int(l.conn.MaxPayload())-frameRoom, frameRoom), true; more; more = len(body) > 0 {
		n := min(len(body), most)
		f.body, body = body[:n], body[n:]
		select {
		case l.outbox <- f:
		case <-ctx.Done():
			return
		case <-l.ctx.Done():
			return
		}
	}
}

// signal sends a frame with no body, unless that would mean waiting.
func (l *link) signal(to, kind string, call uint64) {
	select {
	case l.outbox <- frame{header: header{Kind: kind, Call: call}, to: to}:
	default:
	}
}

func (l *link) speak(self string) {
	var broadcasts, others uint64
	publish := func(f frame) {
		count := &others
		if f.to == everyone {
			if count = &broadcasts; l.dropped.Swap(false) {
				broadcasts++
			}
		}
		*count++
		f.From, f.Place, f.Since, f.Seq = self, l.place, l.since, *count
		plain, _ := json.Marshal(f.header)
		nonce, subject := make([]byte, l.cipher.NonceSize()), l.prefix+f.to
		rand.Read(nonce)
		// A frame that is lost shows as a gap, or as silence.
		_ = l.conn.Publish(subject, l.cipher.Seal(nonce, nonce, append(append(plain, '\n'), f.body...), []byte(subject)))
	}
	for {
		select {
		case f := <-l.outbox:
			publish(f)
		case <-l.ctx.Done():
			for len(l.outbox) > 0 {
				publish(<-l.outbox)
			}
			publish(frame{header: header{Kind: kindBye}, to: everyone})
			_ = l.conn.FlushTimeout(time.Second)
			return
		}
	}
}

func (g *Group) listen(l *link, inbox <-chan *nats.Msg) {
	for tick := time.Tick(beatEvery); ; {
		select {
		case <-l.ctx.Done():
			return
		case <-tick:
			g.beat(kindBeat)
			g.tendCalls(l)
		case msg := <-inbox:
			f, sealed := l.open(msg)
			by := route{f.From, msg.Subject}
			latest := l.latest[by]
			if !sealed || f.Seq <= latest { // a repeat is someone's recording
				continue
			}
			l.latest[by] = f.Seq
			if f.Place != l.place {
				g.hearCopy(l, f)
			} else if g.receive(l, f); msg.Subject == l.prefix+everyone && f.Seq != latest+1 && f.From != g.ID {
				g.handlers.Missed()
			}
		}
	}
}

func (g *Group) hearCopy(l *link, f frame) {
	if f.Kind == kindHello {
		g.beat(kindBeat)
	} else if f.Since.Before(l.since) && !l.copied.Swap(true) {
		g.handlers.Usurping()
	}
}

func (l *link) open(msg *nats.Msg) (f frame, ok bool) {
	n := l.cipher.NonceSize()
	if len(msg.Data) < n {
		return f, false
	}
	plain, err := l.cipher.Open(nil, msg.Data[:n], msg.Data[n:], []byte(msg.Subject))
	head, body, _ := bytes.Cut(plain, []byte("\n"))
	f.body = body
	return f, err == nil && json.Unmarshal(head, &f.header) == nil
}
