package ingest

import (
	"bytes"
	"fmt"
	"io"
	"testing"

	"sluice/config"
	"sluice/internal/dataset"
	"sluice/internal/table"
)

func TestAnOriginalOfSeveralPartsIsKeptWholeOrNotAtAll(t *testing.T) {
	file := []byte("id,note\n")
	for id := 0; len(file) < 9<<20; id++ {
		file = fmt.Appendf(file, "%d,the note of row %[1]d\n", id)
	}
	for name, c := range map[string]struct {
		content []byte
		size    int
		parts   int
	}{
		"of known size":   {file, len(file), 3},
		"of unknown size": {file, -1, 3},
		"cut short":       {file, len(file) + 1, 0},
		"refused":         {append(bytes.Clone(file), "1,2,3\n"...), len(file) + 6, 0},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, d := t.Context(), &Dataset{Dataset: dataset.New(newTable(t)), spool: t.TempDir()}
			d.definition.Store(&config.Dataset{})
			staged, err := d.stageStream(ctx, "a.csv", "", bytes.NewReader(c.content), int64(c.size), false)
			if stored := must(d.Store().List(ctx, d.Key(table.OriginalsFolder))); len(stored) != c.parts || (err == nil) != (c.parts > 0) {
				t.Fatalf("got %v, with %d parts in the store", err, len(stored))
			}
			if err == nil && !bytes.Equal(must(io.ReadAll(must(d.Original(ctx, &table.Batch{Original: staged.Original})))), file) {
				t.Error("the original differs from the file")
			}
		})
	}
}
