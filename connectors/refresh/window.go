package refresh

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/tidwall/gjson"

	"sluice/config"
	"sluice/connectors"
	"sluice/internal/column"
	"sluice/internal/table"
)

// The lookback of a source that sets none.
const (
	usualTime  = 5 * time.Minute
	usualCount = 1000
)

// mostSeen bounds the rows within a lookback.
const mostSeen = 10_000_000

// heldBytes is how much of them is held before it is hashed: in a long pull, most are soon left behind.
var heldBytes = 32 << 20

// window follows the highest key of a pull, and gathers the rows within the lookback behind it.
type window struct {
	keying
	primary  [][]string // see identify
	mark     table.Watermark
	old      limit
	lookback config.Lookback
	now      float64
	// perSecond is set once the keys are known to be times since 1970, written as numbers.
	perSecond float64

	highest float64
	from    float64
	held    []keyed
	// bytes is the size of held, and pruneAt the size at which it is next gone through.
	bytes, pruneAt int
	seen           []seenRow
	rows, keys     int
}

func newWindow(mark table.Watermark, primary [][]string, lookback config.Lookback, now time.Time) *window {
	w := &window{
		name: mark.Key, kind: mark.Kind, primary: primary, mark: mark, old: limitOf(mark), lookback: lookback,
		now: float64(now.UnixMicro()) / 1e6, highest: math.Inf(-1), pruneAt: heldBytes,
	}
	if w.from = w.old.at; mark.Value != "" && mark.Kind != column.Text {
		value, _ := column.Cells{Data: []byte(mark.Value), Cells: []column.Cell{column.NewCell(0, len(mark.Value), column.Loose)}}.Infer(column.Type{})
		if at := places(value)[0]; !math.IsInf(at, 1) {
			w.highest = at
		}
	}
	return w
}

// reach returns the lookback in ids or seconds.
func (w *window) reach() (float64, error) {
	switch l, timed := w.lookback, column.Of(w.kind).IsTime(); {
	case l.Value == "" && timed:
		return usualTime.Seconds(), nil
	case l.Value == "":
		return max(usualCount, usualTime.Seconds()*w.perSecond), nil
	case w.perSecond > 0:
		return l.Time.Seconds() * w.perSecond, nil
	case timed && l.Count > 0:
		return 0, fmt.Errorf("the key_column %q holds times, so give lookback a unit, as in 5m", w.name)
	case !timed && l.Time > 0:
		return 0, fmt.Errorf("the key_column %q holds no times, so lookback must be a count, as in 1000", w.name)
	default:
		return l.Time.Seconds() + float64(l.Count), nil
	}
}

var timeName = regexp.MustCompile(`(?i:time|date|created|updated|modified|(^|[._])(at|ts)$)|[a-z]At$`)

// findEpoch takes number keys for times if their name or their lookback says so, and one lies
// between 2001 and now in seconds or a thousandth, millionth or billionth of that.
func (w *window) findEpoch(keys ...float64) {
	if w.perSecond > 0 || w.kind != column.Integer || w.lookback.Time == 0 && (w.lookback.Value != "" || !timeName.MatchString(w.name)) {
		return
	}
	for _, at := range keys {
		for unit := 1.0; unit <= 1e9; unit *= 1000 {
			if at >= 1e9*unit && at <= (w.now+secondsPerDay)*unit {
				w.perSecond = unit
				return
			}
		}
	}
}

func (w *window) take(rows connectors.Rows) (k keyed, err error) {
	if w.rows == 0 && rows.Len > 0 {
		if w.identity, err = identify(rows, w.primary); err != nil {
			return k, err
		}
		w.mark.Identity, w.mark.Shape = joinNames(w.identity), shape(rows)
	}
	if k, err = w.of(rows); err != nil {
		return k, err
	}
	w.findEpoch(w.highest)
	w.findEpoch(k.at...)
	reach, err := w.reach()
	if err != nil && w.kind != column.Null && k.Len > 0 {
		return k, err
	}
	// A key in the future does not move the watermark, or all that comes until then would be missed.
	top, ceiling := -1, math.MaxFloat64
	if k.key.Type.IsTime() {
		ceiling = w.now
	} else if w.perSecond > 0 {
		ceiling = w.now * w.perSecond
	}
	for row, at := range k.at {
		if at > w.highest && at <= ceiling {
			top, w.highest = row, at
		}
		if !k.key.IsNull(row) {
			w.keys++
		}
	}
	if w.rows += k.Len; top >= 0 {
		from := math.Floor(w.highest - reach)
		if w.mark.Value = k.text(top); w.kind == column.Date {
			from = math.Floor(from/secondsPerDay) * secondsPerDay
		} else if math.Abs(from) >= 1<<53 {
			from = math.Nextafter(from, math.Inf(-1))
		}
		w.from = max(w.from, from) // never back: what lies before has been forgotten
	}
	w.hold(k.where(func(row int) bool { return w.covers(k.at[row]) && (w.kind != column.Text || w.old.admits(k, row)) }))
	if w.bytes > w.pruneAt {
		err = w.prune(false)
	} else {
		err = nil
	}
	return k, err
}

// covers allows for a number that rounds another way once its column has more decimals.
func (w *window) covers(at float64) bool { return at >= w.from-math.Abs(w.from)*1e-15 }

func (w *window) hold(k keyed) {
	if k.Len > 0 {
		w.held, w.bytes = append(w.held, k), w.bytes+sizeOf(k.Rows)
	}
}

// prune lets go of the rows that have been left behind, and hashes the rest if they are many or final.
func (w *window) prune(final bool) error {
	held, within := w.held, func(k keyed, row int) bool { return w.covers(k.at[row]) }
	if w.kind == column.Text {
		within = w.lastTexts()
	}
	w.held, w.bytes = nil, 0
	for _, k := range held {
		w.hold(k.where(func(row int) bool { return within(k, row) }))
	}
	if w.kind == column.Text && !final {
		w.pruneAt = max(heldBytes, 2*w.bytes)
		return nil
	}
	if !final && w.bytes < heldBytes/2 {
		return nil
	}
	w.seen = slices.DeleteFunc(w.seen, func(s seenRow) bool { return !w.covers(s.at) })
	for _, k := range w.held {
		hash := k.hasher()
		for row := range k.Len {
			w.seen = append(w.seen, hash(row))
		}
	}
	if w.held, w.bytes = nil, 0; len(w.seen) > mostSeen {
		return fmt.Errorf("over %d rows lie within the lookback of %q, or have no value for it; choose a finer key_column, or a shorter lookback", mostSeen, w.name)
	}
	return nil
}

// lastTexts moves the watermark to the last of the held keys, which are text, and its lookback as
// many keys behind. It picks the rows from there on, and as many again: the source may take keys
// that are spelled differently for equal.
func (w *window) lastTexts() func(k keyed, row int) bool {
	var keys []string
	place, sorted := map[string]int{}, true
	for _, k := range w.held {
		sorted = k.Filtered
		for row := range k.Len {
			if key := k.key.Bytes(row); !k.key.IsNull(row) && place[string(key)] == 0 {
				keys = append(keys, string(key))
				place[string(key)] = len(keys)
			}
		}
	}
	if !sorted {
		slices.SortFunc(keys, compareText)
		for i, key := range keys {
			place[key] = i + 1
		}
	}
	reach, _ := w.reach()
	first := len(keys) - 1 - int(reach)
	if last := len(keys) - 1; last >= 0 && (sorted || compareText(keys[last], w.mark.Value) > 0) {
		if w.mark.Value = keys[last]; first >= 0 {
			w.mark.From = keys[first]
		}
	}
	return func(k keyed, row int) bool {
		return k.key.IsNull(row) || place[string(k.key.Bytes(row))] > first-usualCount
	}
}

// finish returns the new watermark and the rows within its lookback, among them those of carried that still are.
func (w *window) finish(carried []seenRow) (table.Watermark, []byte, error) {
	if w.kind == column.Null && w.rows > 0 && w.keys == 0 && len(w.held) > 0 && w.held[0].Names == nil && !w.exists() {
		var names []string
		for name := range gjson.ParseBytes(w.held[0].Documents[0]).ForEach {
			names = append(names, name.Str)
		}
		return w.mark, nil, fmt.Errorf("no record has a field %q for the key_column%s", w.name, config.Hint(w.name, names))
	}
	w.seen = append(w.seen, carried...)
	err := w.prune(true)
	if w.mark.Kind = w.kind; !math.IsInf(w.from, -1) {
		w.mark.From = strconv.FormatFloat(w.from, 'f', 0, 64)
	}
	return w.mark, encodeSeen(w.seen), err
}

// exists reports whether any held document has the key's field, if only as null.
func (w *window) exists() bool {
	return slices.ContainsFunc(w.held, func(k keyed) bool {
		return slices.ContainsFunc(k.Documents, func(document []byte) bool { return field(document, w.name) != nil })
	})
}
