package postgres

import (
	"bytes"
	"encoding/binary"

	"sluice/internal/column"
)

// numericType returns the type of a numeric(p, s), or none where only the values can tell.
func numericType(modifier int32) column.Type {
	const offset = 4
	// The scale is 11 bits with a sign.
	digits, scale := int((modifier-offset)>>16), int((modifier-offset)<<21>>21)
	if scale < 0 {
		digits, scale = digits-scale, 0
	}
	switch {
	case modifier < offset || max(digits, scale) > column.WideDigits:
		return column.Type{}
	case scale == 0 && digits <= column.NarrowDigits:
		return column.Of(column.Integer)
	}
	return column.DecimalOf(digits, scale)
}

// The signs of a numeric. Any other is NaN or an infinity.
const (
	positive = 0x0000
	negative = 0x4000
)

// numeric reads a count of digits in base 10,000, the power of the first, a sign, the decimals to
// show, and those digits.
func (b *builder) numeric(x []byte) bool {
	word := binary.BigEndian.Uint16
	if len(x) < 8 || len(x) != 8+2*int(word(x)) {
		return false
	}
	weight, sign, shown, digits := int(int16(word(x[2:]))), word(x[4:]), int(word(x[6:])), x[8:]
	if sign != positive && sign != negative {
		b.lose()
		return true
	}
	if value, ok := b.short(digits, weight); ok {
		if sign == negative {
			value = -value
		}
		return b.whole(value)
	}
	if b.scratch = b.scratch[:0]; sign == negative {
		b.scratch = append(b.scratch, '-')
	}
	b.scratch = appendDigits(b.scratch, digits, weight, shown)
	b.numeral(b.scratch)
	return true
}

// short returns the usual value, unscaled: one that fits the column as it is, in 18 digits.
func (b *builder) short(digits []byte, weight int) (value int64, ok bool) {
	if len(digits) > 8 || !b.Type.IsExact() || b.High != nil {
		return 0, false
	}
	for i := 0; i+1 < len(digits); i += 2 {
		value = value*10000 + int64(digits[i])<<8 + int64(digits[i+1])
	}
	switch shift := int(b.Type.Scale) + 4*(weight+1) - 2*len(digits); {
	case shift < -3 || shift > column.NarrowDigits:
		return 0, false
	case shift < 0:
		unit := int64(column.Pow10(-shift).Lo)
		return value / unit, value%unit == 0
	default:
		return value * int64(column.Pow10(shift).Lo), value < int64(column.Pow10(column.NarrowDigits-shift).Lo)
	}
}

func appendDigits(dst, digits []byte, weight, shown int) []byte {
	four := func(dst []byte, place int) []byte {
		var d uint16
		if place >= 0 && 2*place < len(digits) {
			d = binary.BigEndian.Uint16(digits[2*place:])
		}
		return append(dst, byte('0'+d/1000%10), byte('0'+d/100%10), byte('0'+d/10%10), byte('0'+d%10))
	}
	start := len(dst)
	for place := 0; place <= weight; place++ {
		dst = four(dst, place)
	}
	if dst = append(dst[:start], bytes.TrimLeft(dst[start:], "0")...); len(dst) == start {
		dst = append(dst, '0')
	}
	if shown == 0 {
		return dst
	}
	dst = append(dst, '.')
	end := len(dst) + shown
	for place := weight + 1; len(dst) < end; place++ {
		dst = four(dst, place)
	}
	return dst[:end]
}

// numeral appends a number in decimal notation. A type that changes between frames has the source
// read again, so the column keeps its type from frame to frame, and widens only for a digit that
// counts. Then it takes the value's trailing zeros too, as room for the likes of it.
func (b *builder) numeral(text []byte) {
	bare := text
	if bytes.IndexByte(text, '.') >= 0 {
		bare = bytes.TrimSuffix(bytes.TrimRight(text, "0"), []byte("."))
	}
	x, own, exact := column.ParseExact(bare)
	if !exact && b.Type.Kind != column.Text {
		b.widen(column.Of(column.Text))
	}
	for b.Type.Kind != column.Text {
		if b.Type.IsExact() && own.Scale <= b.Type.Scale {
			if scaled, ok := x.Mul(column.Pow10(int(b.Type.Scale - own.Scale))); ok && scaled.Fits(b.Type) {
				b.AppendExact(scaled)
				return
			}
		}
		_, roomy, _ := column.ParseExact(text)
		if next := column.Widen(b.Type, roomy); next != b.Type {
			b.widen(next)
		} else {
			b.widen(next.Wider())
		}
	}
	b.AppendBytes(bare)
}

// widen goes on to the first type from t on that holds the values so far, though never to a double.
func (b *builder) widen(t column.Type) {
	for ; ; t = t.Wider() {
		if t.Kind == column.Double {
			continue
		}
		if converted, _ := column.Convert(&b.Vector, t); converted != nil {
			own := column.New(t)
			own.Append(converted)
			b.Vector = *own
			return
		}
	}
}
