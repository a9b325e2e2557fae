package dataset

import (
	"context"
	"fmt"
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
	Version int64        // zero while it has not been consumed
	Batch   *table.Batch // as that version left it; nil if the request brought nothing new
}

// Outcome finds the entry that consumed a request.
func (d *Dataset) Outcome(ctx context.Context, r Receipt) (Outcome, error) {
	head := d.Head()
	if head.Inbox[r.Stream] < r.Seq {
		return Outcome{}, nil
	}
	// Most receipts are recent: step back from the head in growing strides, then halve.
	before, consumed := int64(0), head.Version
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
	e, err := d.Entry(ctx, consumed)
	if err != nil {
		return Outcome{}, err
	}
	outcome := Outcome{Version: consumed}
	for _, b := range e.Dataset.Batches {
		if b.Held != nil && b.Held.Seq == r.Seq && b.Held.Index == r.Index {
			return Outcome{consumed, b}, nil
		}
		if b.ID == e.Dataset.Landed {
			outcome.Batch = b
		}
	}
	return outcome, nil
}
