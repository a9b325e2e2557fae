package xlsx

import (
	"errors"
	"fmt"
	"strconv"

	"sluice/ingest/unpack"
)

// Error says that the workbook is at fault. Errors of the file under it, and of emit, stay as they are.
type Error = unpack.Error

func refuse(format string, args ...any) error { return &Error{Message: fmt.Sprintf(format, args...)} }

func damaged(format string, args ...any) error {
	return refuse("the workbook is damaged (%s); open it in a spreadsheet and save it again as .xlsx", fmt.Sprintf(format, args...))
}

// at adds the place to a workbook's fault.
func at(place string, err error) error {
	if fault := (*Error)(nil); errors.As(err, &fault) {
		return refuse("%s: %s", place, fault.Message)
	}
	return err
}

// appendColumnName appends A for column 0, and so on.
func appendColumnName(dst []byte, column int) []byte {
	if column >= 26 {
		dst = appendColumnName(dst, column/26-1)
	}
	return append(dst, byte('A'+column%26))
}

func appendAddress(dst []byte, column, row int) []byte {
	return strconv.AppendInt(appendColumnName(dst, column), int64(row), 10)
}

// oddity is a kind of cell that deserves a warning.
type oddity int

const (
	unsavedFormula oddity = iota
	errorValue
	placeholder
	oddities
)

var oddityWarnings = [oddities]string{
	unsavedFormula: "a formula with no saved value, read as empty; open the workbook in a spreadsheet and save it again",
	errorValue:     "an error such as #DIV/0!, read as empty",
	placeholder:    "a formula saved as 0 that may never have been calculated; recalculate the workbook in a spreadsheet and save it again",
}

type tally struct {
	count int
	first string
}

// Warnings describes the doubtful cells in the tabs read so far.
func (w *Workbook) Warnings() []string {
	var warnings []string
	for _, tab := range w.tabs {
		for kind, t := range tab.odd {
			cells := fmt.Sprintf("%d cells, the first at %s, hold", t.count, t.first)
			if t.count == 1 {
				cells = fmt.Sprintf("1 cell, %s, holds", t.first)
			}
			if t.count > 0 {
				warnings = append(warnings, fmt.Sprintf("tab %q: %s %s", tab.Name, cells, oddityWarnings[kind]))
			}
		}
	}
	return warnings
}
