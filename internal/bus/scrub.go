package bus

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	// blockSize is the size of the files in which JetStream keeps a stream with a limit for each subject.
	blockSize = 4 << 20
	// fillerID is no table's id.
	fillerID = "_filler"
)

// Scrub lets the bytes of purged messages leave the disk.
//
// A purge only marks messages. Their file goes once all in it are purged, which may not happen to
// the newest file until it is full, if requests to several datasets overlap. No call ends a file,
// and erasing one message rewrites the whole of it, so Scrub fills the file up and purges the filler.
func (b *Bus) Scrub(ctx context.Context) error {
	info, err := b.loadInbox(ctx)
	if err != nil {
		return fmt.Errorf("scrub the inbox: %w", err)
	}
	if info.State.Msgs == 0 {
		return nil
	}
	filler := make([]byte, min(b.MaxMessage(), blockSize))
	for sent := 0; sent < blockSize && err == nil; sent += len(filler) {
		_, err = b.Publish(ctx, fillerID, filler)
	}
	return errors.Join(err, b.purgeFiller(ctx))
}

func (b *Bus) purgeFiller(ctx context.Context) error {
	end, err := b.End(ctx)
	if err != nil {
		return err
	}
	return b.Purge(ctx, fillerID, end)
}

// SkipTo uses up the inbox's sequences through seq. If that takes long it fails, and the next call goes on.
func (b *Bus) SkipTo(ctx context.Context, seq uint64) error {
	b.log.Warn("JetStream's inbox is behind the store, as after a restore or a power cut; moving it on")
	began := time.Now()
	at, err := b.Publish(ctx, fillerID, nil)
	for err == nil && at.Seq < seq {
		if at, err = b.Publish(ctx, fillerID, nil); err == nil && time.Since(began) > giveUpAfter {
			err = fmt.Errorf("%w: the inbox is still behind the store; deleting the stream %s once it is empty is quicker", ErrUnavailable, inboxStream)
		}
	}
	return errors.Join(err, b.purgeFiller(ctx))
}
