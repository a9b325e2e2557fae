package bus

import (
	"context"
	"errors"
	"fmt"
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
	end, purgeErr := b.End(ctx)
	if purgeErr == nil {
		purgeErr = b.Purge(ctx, fillerID, end)
	}
	return errors.Join(err, purgeErr)
}
