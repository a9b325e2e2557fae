package peers

import (
	"context"
	"errors"
)

// ErrSilent says that a process stopped answering. It may have done what it was asked, in whole or in part.
var ErrSilent = errors.New("another Sluice process stopped answering")

// call is a request of this process's that waits for its reply.
type call struct {
	peer   string
	silent int
	reply  []byte
	done   chan error
}

type callID struct {
	peer string
	call uint64
}

// serving is another's request. Its cancel is nil until all of it has come.
type serving struct {
	request []byte
	silent  int
	cancel  context.CancelFunc
}

// Call has another process answer a request, for however long that takes it.
func (g *Group) Call(ctx context.Context, peer string, request []byte) ([]byte, error) {
	l, c := g.link.Load(), &call{peer: peer, done: make(chan error, 1)}
	g.mu.Lock()
	g.lastID++
	id, known := g.lastID, g.members[peer] != nil
	g.calls[id] = c
	g.mu.Unlock()
	defer func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		delete(g.calls, id)
	}()
	if !known {
		return nil, ErrSilent
	}
	l.send(ctx, peer, kindRequest, id, request)
	var err error
	select {
	case err = <-c.done:
	case <-ctx.Done():
		err = ctx.Err()
	case <-l.ctx.Done():
		err = ErrSilent
	}
	if err != nil {
		l.signal(peer, kindCancel, id) // one that was frozen must not act on it later
		return nil, err
	}
	return c.reply, nil
}

func (g *Group) answered(f frame) {
	g.mu.Lock()
	defer g.mu.Unlock()
	c := g.calls[f.Call]
	if c == nil || c.peer != f.From {
		return
	}
	if c.silent, c.reply = 0, append(c.reply, f.body...); f.Kind == kindReply && len(c.reply) == f.Size {
		delete(g.calls, f.Call)
		c.done <- nil
	}
}

func (g *Group) serve(l *link, f frame) {
	g.mu.Lock()
	defer g.mu.Unlock()
	id := callID{f.From, f.Call}
	s := g.serving[id]
	if f.Kind == kindCancel {
		if delete(g.serving, id); s != nil && s.cancel != nil {
			s.cancel()
		}
		return
	} else if s == nil {
		s = new(serving)
		g.serving[id] = s
	}
	if s.silent, s.request = 0, append(s.request, f.body...); len(s.request) != f.Size {
		return
	}
	ctx, cancel := context.WithCancel(l.ctx)
	s.cancel = cancel
	l.working.Go(func() {
		defer cancel()
		reply := g.handlers.Answer(ctx, s.request)
		if ctx.Err() == nil {
			l.send(ctx, f.From, kindReply, f.Call, reply)
		}
		g.mu.Lock()
		defer g.mu.Unlock()
		delete(g.serving, id)
	})
}

// tendCalls tells those who wait for this process that it is at work, and gives up on those who do not.
func (g *Group) tendCalls(l *link) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for id, s := range g.serving {
		if s.cancel != nil {
			s.silent = 0
			l.signal(id.peer, kindWorking, id.call)
		}
	}
	g.endCalls(func(_ string, silent *int) bool {
		*silent++
		return *silent > missedBeats
	})
}

// endCalls needs mu held.
func (g *Group) endCalls(over func(peer string, silent *int) bool) {
	for id, c := range g.calls {
		if over(c.peer, &c.silent) {
			delete(g.calls, id)
			c.done <- ErrSilent
		}
	}
	for id, s := range g.serving {
		if over(id.peer, &s.silent) {
			if delete(g.serving, id); s.cancel != nil {
				s.cancel()
			}
		}
	}
}
