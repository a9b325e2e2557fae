package bus

import (
	"context"
	"errors"
	"fmt"
)

// Probe returns why JetStream cannot take requests, or nil. It mends the embedded server, which
// refuses all writes for good once one has failed. Calls must not overlap.
func (b *Bus) Probe(ctx context.Context) error {
	if b.embedded != nil && b.embedded.broken() {
		if err := b.embedded.restart(); err != nil {
			return fmt.Errorf("%w: %w", ErrUnavailable, err)
		}
	}
	if !b.unwritable.Swap(false) {
		_, err := b.End(ctx)
		return err
	}
	_, err := b.Publish(ctx, fillerID, nil)
	if errors.Is(err, ErrFull) && b.embedded != nil {
		// It sets its limit by the room that the disk had at its start.
		return errors.Join(err, b.embedded.restart())
	} else if err != nil {
		return err
	}
	return b.purgeFiller(ctx)
}
