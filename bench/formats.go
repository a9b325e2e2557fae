package main

import (
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"sluice/internal/client"
)

// pdfShare is how many times fewer rows a PDF has: 50,000 are a thousand pages.
const pdfShare = 10

// measureFormats uploads a file of each format and one a tenth of its size, and has openpyxl read the workbook.
func measureFormats(ctx context.Context, t *trial) error {
	rows := scaled(t.shape, asCSV, 5e5*t.size).rows
	t.report.work = fmt.Sprintf("upload %d and %d rows until landed (a PDF: 1 in %d of them), median of %d", rows/10, rows, pdfShare, t.runs)
	for _, format := range []string{"csv", "csv.gz", "ndjson", "parquet", "xlsx", "pdf"} {
		var sides []func() (time.Duration, error)
		var path string
		for _, n := range []int64{rows / 10, rows} {
			if format == "pdf" {
				n = max(n/pdfShare, 3)
			}
			g := generator{t.shape, n}
			file, err := t.saveAs(ctx, g, format)
			if err != nil {
				return fmt.Errorf("%s: %w", format, err)
			}
			path, sides = file, append(sides, func() (time.Duration, error) { return t.loadChecked(ctx, g, file) })
		}
		times, err := alternate(t.runs, sides...)
		if err != nil {
			return fmt.Errorf("%s: %w", format, err)
		}
		small, large := median(times[0]), median(times[1])
		t.report.judge(format, fmt.Sprintf("%s, %s; ratio %.1f×", showTime(small), showTime(large), large.Seconds()/small.Seconds()), "at most 12×", large <= 12*small)
		if format == "xlsx" {
			t.besideOpenpyxl(ctx, path, large)
		}
	}
	return t.judgeMemory(512 * megabyte)
}

func (t *trial) besideOpenpyxl(ctx context.Context, path string, ours time.Duration) {
	seconds, err := python(ctx, `
import sys, time, openpyxl
start = time.perf_counter()
for row in openpyxl.load_workbook(sys.argv[1], read_only=True, data_only=True).active.iter_rows(values_only=True):
    pass
print(f"{time.perf_counter() - start:.6f}")
`, path)
	theirs, _ := time.ParseDuration(seconds + "s")
	if err != nil {
		t.report.add("openpyxl", "not measured: no python3 with openpyxl is on PATH")
		return
	}
	t.report.judge("openpyxl", fmt.Sprintf("%s, once; %.1f× as long", showTime(theirs), theirs.Seconds()/ours.Seconds()), "2×", theirs >= 2*ours)
}

// loadChecked uploads a file to a new dataset, and compares what landed with the generator's rows.
func (t *trial) loadChecked(ctx context.Context, g generator, file string) (time.Duration, error) {
	dataset := fmt.Sprint("d", time.Now().UnixNano())
	if _, err := t.sluice.Apply(ctx, fmt.Sprintf("datasets: {%s: {}}", dataset)); err != nil {
		return 0, err
	}
	took, err := t.upload(ctx, dataset, file)
	if err != nil {
		return 0, err
	}
	table, err := t.table(ctx, dataset)
	if err != nil {
		return 0, err
	}
	source, err := g.file(ctx, t.inputs, asCSV)
	if err != nil {
		return 0, err
	}
	return took, t.duck.expectOrders(ctx, g.shape.fields[:pdfColumns], readParquet(table.Files...), readSource(g.shape, asCSV, source))
}

// saveAs returns the path of a file with the generator's rows.
func (t *trial) saveAs(ctx context.Context, g generator, name string) (path string, err error) {
	if f := format(name); f == asCSV || f == asNDJSON {
		return g.file(ctx, t.inputs, f)
	}
	path = t.path(fmt.Sprintf("%d.%s", g.rows, name))
	if name == "parquet" {
		source, err := g.file(ctx, t.inputs, asCSV)
		return path, errors.Join(err, t.duck.convert(ctx, g.shape, asCSV, source, path))
	}
	file, err := os.Create(path)
	if err != nil {
		return "", err
	}
	w := bufio.NewWriter(file)
	return path, errors.Join(t.write(ctx, w, g, name), w.Flush(), file.Close())
}

func (t *trial) write(ctx context.Context, w io.Writer, g generator, format string) error {
	switch format {
	case "pdf":
		return writePDF(w, g)
	case "xlsx":
		dataset := fmt.Sprint("workbook", g.rows)
		if err := t.loadNamed(ctx, dataset, g); err != nil {
			return err
		}
		return t.sluice.CopyRows(ctx, w, dataset, format, client.RowOptions{})
	}
	packed := gzip.NewWriter(w)
	return errors.Join(g.writeRange(ctx, packed, asCSV, 1, g.rows), packed.Close())
}
