package main

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"sluice/internal/wire"
)

var (
	delimiterNames = map[string]string{",": "comma", ";": "semicolon", "\t": "tab", "|": "pipe", " ": "space"}
	formatNames    = map[string]string{"parquet": "Parquet"}
)

// formatReading says in one line how a file was read. It leaves out UTF-8, a header in row 1 and a decimal point.
func formatReading(read *wire.Reading) string {
	if read == nil {
		return ""
	}
	var facts []string
	add := func(notable bool, fact string) {
		if notable {
			facts = append(facts, fact)
		}
	}
	add(read.Format != "", cmp.Or(formatNames[read.Format], strings.ToUpper(read.Format)))
	add(read.Packed != "", read.Packed)
	sheet := "sheet " + strconv.Quote(read.Sheet)
	if len(read.Sheets) > 1 {
		sheet += fmt.Sprintf(" (one of %d)", len(read.Sheets))
	}
	add(read.Sheet != "", sheet)
	add(read.Encoding != "" && !strings.EqualFold(read.Encoding, "utf-8"), read.Encoding)
	add(read.Delimiter != "", cmp.Or(delimiterNames[read.Delimiter], "separated by "+strconv.Quote(read.Delimiter)))
	add(read.HeaderRow > 1, fmt.Sprintf("header in row %d", read.HeaderRow))
	add(read.Decimal == ",", "decimal comma")
	facts = append(facts, read.DateFormats...)
	add(read.Recipe, "recipe")
	return strings.Join(facts, " · ")
}

// previewFiles stops at the first file that is refused, as load does.
func (r remote) previewFiles(ctx context.Context, dataset string, files []string, options loadOptions) error {
	for i, path := range files {
		file := options.describe(path, len(files) == 1)
		preview, err := upload(ctx, r, r.api.PreviewFile, dataset, path, file)
		if err != nil {
			return blameFile(path, err)
		}
		if err := r.printFilePreview(file.Name, preview, i > 0); err != nil {
			return err
		}
	}
	return nil
}

func (r remote) printFilePreview(name string, preview wire.FilePreview, follows bool) error {
	if r.json {
		return r.printJSON(preview)
	}
	rows, err := formatSample(preview.Columns, preview.Rows)
	if err != nil {
		return err
	}
	heading := escape(name+": "+formatReading(preview.Read)) + "\n"
	if follows {
		heading = "\n" + heading
	}
	if preview.Read != nil && len(preview.Read.Sheets) > 1 {
		heading += detail("sheets: " + strings.Join(preview.Read.Sheets, ", "))
	}
	outcome := "it would not be held; nothing was loaded\n"
	if preview.Reason != "" {
		outcome = "it would be held; nothing was loaded\n" + detail(preview.Reason) + formatMapping(preview.Mapping)
	}
	defer r.warn(preview.Warnings)
	return r.print(fmt.Sprintf("%s\n%s\n%s(%s of %s)\n\n%s", heading, formatColumns(preview.Columns),
		rows, thousands(int64(len(preview.Rows))), counted(preview.RowCount, "row"), outcome))
}

// formatArrival gives the lines below a batch's own: how it was read and, if it is held, why and what to do.
func formatArrival(dataset string, batch wire.Batch) string {
	return detail(formatReading(batch.Read)) + formatHold(dataset, batch)
}

// detail indents and escapes each line of text.
func detail(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		out.WriteString("  " + escape(strings.TrimSuffix(line, "\n")) + "\n")
	}
	return out.String()
}
