package refresh

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"sluice/config"
	"sluice/connectors"
	"sluice/internal/column"
	"sluice/internal/table"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type sourceRow struct{ id, key, edits int64 }

// keyForms write a key that rises with a number, and give the lookback that covers 50 of them.
var keyForms = map[string]struct {
	json     func(key int64) string
	lookback config.Lookback
}{
	"integer":     {func(k int64) string { return fmt.Sprint(k - 300) }, config.Lookback{Count: 50}},
	"beyond 2^53": {func(k int64) string { return fmt.Sprint(k + 1<<62) }, config.Lookback{Count: 50}},
	"quoted":      {func(k int64) string { return fmt.Sprintf(`"%d"`, k) }, config.Lookback{Count: 50}},
	"decimal":     {func(k int64) string { return fmt.Sprint(float64(k) / 8) }, config.Lookback{Count: 7}},
	"text":        {func(k int64) string { return fmt.Sprintf(`"INV-%d"`, k) }, config.Lookback{Count: 50}},
	"date":        {func(k int64) string { return time.Unix(k*3600, 0).UTC().Format(`"2006-01-02"`) }, config.Lookback{Time: 50 * time.Hour}},
	"epoch":       {func(k int64) string { return fmt.Sprint(16e11 + k*1000) }, config.Lookback{Time: 50 * time.Second}},
	"zoned, in ns": {func(k int64) string {
		return time.Unix(1e9+k/3, k%3*400).In(time.FixedZone("", 9*3600)).Format(`"` + time.RFC3339Nano + `"`)
	}, config.Lookback{Time: 17 * time.Second}},
}

// Rows come late, tie, change, vanish for a pull and arrive in any order, from a source that may
// give far more than it is asked for. Each lands once.
func TestEachRowLandsOnce(t *testing.T) {
	defer func(bytes int) { heldBytes = bytes }(heldBytes)
	for name, form := range keyForms {
		for seed := range uint64(20) {
			random := rand.New(rand.NewPCG(seed, 0))
			heldBytes, form.lookback.Value = 1<<(8+random.IntN(12)), "set"
			var rows []sourceRow
			var seen []byte
			var top int64
			mark, landed := table.Watermark{Key: "key"}, map[string]int{}
			for pull := range 12 {
				before, hidden := top, int64(-1)
				for range random.IntN(120) {
					top += random.Int64N(3)
					rows = append(rows, sourceRow{id: int64(len(rows)), key: max(before-45, top-random.Int64N(45), 0)})
				}
				for i := 0; i < 5 && len(rows) > 0; i++ {
					row := &rows[random.IntN(len(rows))]
					if row.edits++; landed[fmt.Sprint(row.id)] > 0 {
						hidden = row.id
					}
				}
				var documents [][]byte
				for _, row := range rows {
					if row.id != hidden {
						documents = append(documents, fmt.Appendf(nil, `{"id":%d,"key":%s,"edits":%d}`, row.id, form.json(row.key), row.edits))
					}
				}
				random.Shuffle(len(documents), func(i, j int) { documents[i], documents[j] = documents[j], documents[i] })

				land := func(rows connectors.Rows) error {
					for _, document := range rows.Documents {
						landed[string(field(document, "id"))]++
					}
					return nil
				}
				w, s := newWindow(mark, nil, form.lookback, time.Now()), newSieve(course{key: mark.Key, since: mark}, decodeSeen(seen), false)
				for some := range slices.Chunk(documents, 1+random.IntN(100)) {
					k := must(w.take(connectors.Rows{Documents: some, Len: len(some)}))
					must(0, land(must(s.sift(k))))
				}
				must(0, s.finish(land, func(what string, n int) { landed[what] += n }))
				var err error
				if mark, seen, err = w.finish(s.absent()); err != nil {
					t.Fatal(err)
				}
				for _, row := range rows {
					if n := landed[fmt.Sprint(row.id)]; n != 1 {
						t.Fatalf("%s keys, seed %d, pull %d: the row %+v has landed %d times; %+v", name, seed, pull, row, n, mark)
					}
				}
			}
			if kept := len(seen) / seenRowBytes; name != "text" && name != "beyond 2^53" && kept > 150 {
				t.Errorf("%s keys, seed %d: %d of %d rows are remembered", name, seed, kept, len(rows))
			}
		}
	}
}

func TestBoundIsSpelledLikeTheSourcesKeys(t *testing.T) {
	const from = "1600000000" // 2020-09-13 12:26:40 UTC
	for value, want := range map[string]string{
		"2020-09-13T12:31:40Z":            "2020-09-13T12:26:39Z",
		"2020-09-13 12:31:40.25":          "2020-09-13 12:26:39.00",
		"2020-09-13T21:31:40.123+09:00":   "2020-09-13T21:26:39.000+09:00",
		"2020-09-13T07:31:40.123456-0500": "2020-09-13T07:26:39.000000-0500",
	} {
		if got := boundOf(table.Watermark{Kind: column.Timestamp, Value: value, From: from}).Before; got != want {
			t.Errorf("after %s: got %s, want %s", value, got, want)
		}
	}
}
