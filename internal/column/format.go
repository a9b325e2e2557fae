package column

import (
	"bytes"
	"math"
	"strconv"
	"time"
)

// MicrosPerDay turns a date into a timestamp.
const MicrosPerDay = 86400_000_000

// AppendText appends row i as text, or nothing for a null.
func (v *Vector) AppendText(dst []byte, i int) []byte {
	if v.IsNull(i) {
		return dst
	}
	switch v.Type.Kind {
	case Boolean:
		return strconv.AppendBool(dst, v.Ints[i] != 0)
	case Integer:
		return strconv.AppendInt(dst, v.Ints[i], 10)
	case Decimal:
		return AppendDecimal(dst, v.Exact(i), int(v.Type.Scale))
	case Double:
		return appendDouble(dst, v.Floats[i])
	case Date:
		// The library is several times quicker at this layout than at time.DateOnly.
		dst = time.Unix(v.Ints[i]*86400, 0).UTC().AppendFormat(dst, time.RFC3339)
		return dst[:len(dst)-len("T00:00:00Z")]
	case Timestamp:
		return time.UnixMicro(v.Ints[i]).UTC().AppendFormat(dst, time.RFC3339Nano)
	}
	return append(dst, v.Bytes(i)...)
}

// AppendJSON appends row i as a JSON value. A number keeps every digit.
func (v *Vector) AppendJSON(dst []byte, i int) []byte {
	switch kind := v.Type.Kind; {
	case v.IsNull(i):
		return append(dst, "null"...)
	case kind == Text:
		return AppendQuoted(dst, v.Bytes(i))
	case v.Type.IsTime(), kind == Double && (math.IsNaN(v.Floats[i]) || math.IsInf(v.Floats[i], 0)):
		return append(v.AppendText(append(dst, '"'), i), '"')
	}
	return v.AppendText(dst, i)
}

// AppendQuoted appends UTF-8 text as a JSON string.
func AppendQuoted(dst, text []byte) []byte {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	done := 0
	for i, c := range text {
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		dst = append(dst, text[done:i]...)
		done = i + 1
		if short := bytes.IndexByte([]byte("\"\\\n\r\t"), c); short >= 0 {
			dst = append(dst, '\\', `"\nrt`[short])
		} else {
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		}
	}
	return append(append(dst, text[done:]...), '"')
}

// AppendDecimal appends x / 10^scale, without trailing zeros.
func AppendDecimal(dst []byte, x Int128, scale int) []byte {
	if x == (Int128{}) {
		return append(dst, '0')
	}
	if x.Hi < 0 {
		dst = append(dst, '-')
	}
	var buf [40]byte
	digits := x.appendDigits(buf[:0])
	for scale > 0 && digits[len(digits)-1] == '0' {
		digits, scale = digits[:len(digits)-1], scale-1
	}
	whole := len(digits) - scale
	if scale == 0 {
		return append(dst, digits...)
	}
	if whole > 0 {
		return append(append(append(dst, digits[:whole]...), '.'), digits[whole:]...)
	}
	dst = append(dst, "0."...)
	for range -whole {
		dst = append(dst, '0')
	}
	return append(dst, digits...)
}

func appendDouble(dst []byte, f float64) []byte {
	switch abs := math.Abs(f); {
	case f == 0:
		return append(dst, '0')
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case abs < 1e-38 || abs >= 1e38:
		// Between these an exact column could hold the same value, and must print the same.
		return strconv.AppendFloat(dst, f, 'e', -1, 64)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, 64)
}
