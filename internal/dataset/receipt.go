package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"sluice/internal/table"
)

// Receipt names one request in one inbox message. The log can tell what became of it, so nothing
// is stored for it.
type Receipt struct {
	Table  string
	Stream string
	Seq    uint64
	Index  int
}

// AppendTo appends the form that senders get.
func (r Receipt) AppendTo(dst []byte) []byte {
	dst = append(append(dst, r.Table...), '.')
	dst = append(append(dst, r.Stream...), '.')
	dst = append(strconv.AppendUint(dst, r.Seq, 10), '.')
	return strconv.AppendInt(dst, int64(r.Index), 10)
}

// ParseReceipt reads what AppendTo wrote.
func ParseReceipt(text string) (r Receipt, ok bool) {
	_, err := fmt.Sscanf(strings.ReplaceAll(text, ".", " "), "%s %s %d %d", &r.Table, &r.Stream, &r.Seq, &r.Index)
	return r, err == nil && r.Seq > 0 && r.Index >= 0 && string(r.AppendTo(nil)) == text
}

// Outcome is what became of a request.
type Outcome struct {
	Version   int64        // zero while it has not been consumed
	Batch     *table.Batch // as that version left it; nil if the request brought nothing new
	Refused   string       // why a pull's rows did not land
	Duplicate bool
}

// Outcome finds the entry that consumed a request. Once that has been trimmed, it gives a later
// version, and a batch only if the request is still held.
func (d *Dataset) Outcome(ctx context.Context, r Receipt) (Outcome, error) {
	head := d.Head()
	if head.Inbox[r.Stream] < r.Seq {
		return Outcome{}, nil
	}
	outcome, err := d.search(ctx, r, head)
	if !errors.Is(err, table.ErrTooOld) {
		return outcome, err
	}
	for _, b := range head.Batches.Waiting(table.Pending) {
		if r.holds(b) {
			return Outcome{Version: d.Floor(), Batch: b}, nil
		}
	}
	return Outcome{Version: d.Floor()}, nil
}

func (r Receipt) holds(b *table.Batch) bool {
	return b.Held != nil && b.Held.Stream == r.Stream && b.Held.Seq == r.Seq && b.Held.Index == r.Index
}

// search gives table.ErrTooOld if the entry has been trimmed.
func (d *Dataset) search(ctx context.Context, r Receipt, head *table.State) (Outcome, error) {
	// Most receipts are recent: step back from the head in growing strides, then halve.
	floor := d.Floor()
	before, consumed := floor, head.Version
	for stride := int64(1); consumed-before > 1; stride = min(2*stride, head.Version) {
		probe := max(consumed-stride, (before+consumed)/2)
		e, err := d.Entry(ctx, probe)
		if err != nil {
			return Outcome{}, err
		}
		if e.Dataset.Inbox[r.Stream] >= r.Seq {
			consumed = probe
		} else {
			before = probe
		}
	}
	if before == floor {
		if s, err := d.At(ctx, floor); err != nil || s.Inbox[r.Stream] >= r.Seq {
			return Outcome{}, cmp.Or(err, table.ErrTooOld)
		}
	}
	e, err := d.Entry(ctx, consumed)
	if err != nil {
		return Outcome{}, err
	}
	if slices.Contains(e.Dataset.Duplicates, [2]uint64{r.Seq, uint64(r.Index)}) {
		return Outcome{Version: consumed, Duplicate: true}, nil
	}
	outcome := Outcome{Version: consumed, Refused: e.Dataset.Refused}
	for _, b := range e.Dataset.Batches {
		if r.holds(b) {
			return Outcome{Version: consumed, Batch: b}, nil
		}
		if b.ID == e.Dataset.Landed {
			outcome.Batch = b
		}
	}
	return outcome, nil
}
