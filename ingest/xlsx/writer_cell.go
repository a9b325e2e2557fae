package xlsx

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"sluice/internal/column"
)

// firstAgreedDay is 1 March 1900. Spreadsheets disagree on the serials before it.
const firstAgreedDay = falseLeapDay + 1 - epoch1900

// appendCell finishes a cell whose tag is open. What a spreadsheet would change is written as text.
func (w *Writer) appendCell(dst []byte, v *column.Vector, row int) []byte {
	if v.Type.IsTime() {
		if serial, style := serialOf(v, row); style != "" {
			w.scratch = strconv.AppendFloat(w.scratch[:0], serial, 'f', -1, 64)
			return appendValueCell(dst, w.scratch, style)
		}
	}
	if v.Type.Kind == column.Boolean {
		return appendValueCell(dst, strconv.AppendInt(w.scratch[:0], v.Ints[row], 10), ` t="b"`)
	}
	w.scratch = v.AppendText(w.scratch[:0], row)
	switch text := w.scratch; {
	case v.Type.IsExact() && significantDigits(text) <= doubleDigits,
		v.Type.Kind == column.Double && !math.IsNaN(v.Floats[row]) && !math.IsInf(v.Floats[row], 0):
		return appendValueCell(dst, text, "")
	case len(text) > 0 && strings.IndexByte("=+-@", text[0]) >= 0:
		return appendTextCell(dst, text, quotedStyle)
	}
	return appendTextCell(dst, w.scratch, "")
}

func significantDigits(number []byte) int {
	number = bytes.TrimLeft(number, "-0.")
	return len(number) - bytes.Count(number, []byte("."))
}

// serialOf returns no style for a day that a spreadsheet cannot hold.
func serialOf(v *column.Vector, row int) (serial float64, style string) {
	n := v.Ints[row]
	if v.Type.Kind == column.Date {
		if n < firstAgreedDay || n > lastDay {
			return 0, ""
		}
		return float64(n + epoch1900), dateStyle
	}
	if n < firstAgreedDay*column.MicrosPerDay || n > (lastDay+1)*column.MicrosPerDay-1000 {
		return 0, ""
	}
	if style = timestampStyle; n%1e6 != 0 {
		style = millisStyle
	}
	return float64(n+epoch1900*column.MicrosPerDay) / column.MicrosPerDay, style
}

func appendValueCell(dst, value []byte, attributes string) []byte {
	return append(append(append(append(dst, attributes...), "><v>"...), value...), "</v></c>"...)
}

// appendTextCell writes an inline string, which is never taken for a formula.
func appendTextCell(dst, text []byte, style string) []byte {
	dst = append(append(dst, style...), ` t="inlineStr"><is><t`...)
	if len(text) > 0 && (text[0] <= ' ' || text[len(text)-1] <= ' ' || bytes.IndexByte(text, '\n') >= 0) {
		dst = append(dst, ` xml:space="preserve"`...)
	}
	return append(appendEscaped(append(dst, '>'), text), "</t></is></c>"...)
}

// appendEscaped appends text as XML, with _xHHHH_ for what XML cannot hold.
func appendEscaped(dst, text []byte) []byte {
	for i, r := range string(text) {
		switch {
		case r == '&':
			dst = append(dst, "&amp;"...)
		case r == '<':
			dst = append(dst, "&lt;"...)
		case r == '>':
			dst = append(dst, "&gt;"...)
		case r == '\r':
			dst = append(dst, "&#13;"...)
		case r < ' ' && r != '\t' && r != '\n', r == 0xFFFE, r == 0xFFFF, r == '_' && startsEscape(text[i:]):
			dst = fmt.Appendf(dst, "_x%04X_", r)
		default:
			dst = utf8.AppendRune(dst, r)
		}
	}
	return dst
}

// startsEscape reports whether text could be read as an escape. The closing _ need not be there:
// it may come from escaping the next character.
func startsEscape(text []byte) bool {
	if len(text) < escapeLength || text[1] != 'x' {
		return false
	}
	_, ok := escaped(append(text[:escapeLength-1:escapeLength-1], '_'))
	return ok
}
