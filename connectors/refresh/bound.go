package refresh

import (
	"cmp"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"

	"sluice/connectors"
	"sluice/internal/column"
	"sluice/internal/table"
)

// limit is a watermark's From. For numbers and times, that is a whole number of ids or seconds.
type limit struct {
	at   float64
	text string
}

func limitOf(mark table.Watermark) limit {
	if mark.Kind == column.Text || mark.From == "" {
		return limit{math.Inf(-1), mark.From}
	}
	at, _ := strconv.ParseFloat(mark.From, 64)
	return limit{at: at}
}

// admits reports whether a row is from the limit on.
func (l limit) admits(k keyed, row int) bool {
	if l.text == "" || k.Filtered || k.key.IsNull(row) {
		return k.at[row] >= l.at
	}
	return compareText(string(k.key.Bytes(row)), l.text) >= 0
}

// compareText orders keys such as INV-99 and INV-100 by their numbers, and those of one length by their bytes.
func compareText(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b)) }

// boundOf returns what a source is asked for, or nil for everything.
func boundOf(mark table.Watermark) *connectors.Bound {
	if mark.From == "" {
		return nil
	}
	b := &connectors.Bound{Kind: mark.Kind, Text: mark.From, Before: mark.From}
	switch mark.Kind {
	case column.Integer:
		before, _ := new(big.Int).SetString(mark.From, 10)
		if before.Sub(before, big.NewInt(1)); before.Sign() < 0 && !strings.HasPrefix(mark.Value, "-") {
			before.SetInt64(0) // services refuse an id below that
		}
		b.Before = before.String()
	case column.Date:
		b.Text, b.Time = "", time.Unix(int64(limitOf(mark).at), 0).UTC()
		b.Before = b.Time.AddDate(0, 0, -1).Format(time.DateOnly)
	case column.Timestamp:
		b.Text, b.Time = "", time.Unix(int64(limitOf(mark).at), 0).UTC()
		b.Before = spellLike(mark.Value, b.Time.Add(-time.Second))
	}
	return b
}

var timeParts = regexp.MustCompile(`^.{10}(.)\d\d:\d\d(:\d\d)?([.,]\d+)?(.*)$`)

// spellLike writes a time with the separator, precision and zone of a sample.
func spellLike(sample string, t time.Time) string {
	parts := timeParts.FindStringSubmatch(sample)
	if parts == nil {
		return t.Format(time.RFC3339)
	}
	zoned, _ := column.ParseTime([]byte(sample))
	local, _ := column.ParseTime([]byte(strings.TrimSuffix(sample, parts[4])))
	t = t.Add(time.Duration(local-zoned) * time.Microsecond)
	text := t.Format(time.DateOnly) + parts[1] + t.Format("15:04")
	if parts[2] != "" {
		text += t.Format(":05")
	}
	if fraction := parts[3]; fraction != "" {
		text += fraction[:1] + strings.Repeat("0", len(fraction)-1)
	}
	return text + parts[4]
}
