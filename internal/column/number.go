package column

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"strconv"
)

// numeral is a number as it was spelled: digits × 10^-scale.
type numeral struct {
	negative bool
	whole    []byte
	fraction []byte
	scale    int
	exponent bool
}

// scanNumeral reads JSON's spelling of a number, or one that starts at its point. A plus sign and
// leading zeros mark phone numbers and codes, so they pass only if lenient.
func scanNumeral(b []byte, lenient bool) (n numeral, ok bool) {
	if len(b) > 0 && (b[0] == '-' || lenient && b[0] == '+') {
		n.negative, b = b[0] == '-', b[1:]
	}
	n.whole, b = CutDigits(b)
	if len(n.whole) > 1 && n.whole[0] == '0' && !lenient {
		return n, false
	}
	if len(b) > 0 && b[0] == '.' {
		if n.fraction, b = CutDigits(b[1:]); len(n.fraction) == 0 && !lenient {
			return n, false
		}
	}
	n.scale = len(n.fraction)
	if len(b) > 1 && b[0]|0x20 == 'e' {
		exponent, err := strconv.ParseInt(string(b[1:]), 10, 16)
		if err != nil {
			return n, false
		}
		n.scale, n.exponent, b = n.scale-int(exponent), true, nil
	}
	return n, len(b) == 0 && len(n.whole)+len(n.fraction) > 0
}

// CutDigits parts b after the digits that it starts with.
func CutDigits(b []byte) (digits, rest []byte) {
	i := 0
	for i < len(b) && b[i]-'0' <= 9 {
		i++
	}
	return b[:i], b[i:]
}

// significant returns the digits without zeros at either end, and the scale that goes with them.
func (n numeral) significant(buf []byte) (digits []byte, scale int) {
	all := bytes.TrimLeft(append(append(buf, n.whole...), n.fraction...), "0")
	if digits = bytes.TrimRight(all, "0"); len(digits) == 0 {
		return nil, 0
	}
	return digits, n.scale - (len(all) - len(digits))
}

// exact returns the unscaled value and its scale, if a decimal can hold it. Trailing zeros count
// toward the scale while they cost nothing, so that 19.90 leaves room for 19.99.
func (n numeral) exact() (x Int128, scale int, ok bool) {
	var buf [64]byte
	digits, least := n.significant(buf[:0])
	scale = max(least, 0)
	if n.scale > scale && max(len(digits)-least, 0)+n.scale <= NarrowDigits {
		scale = n.scale
	}
	if scale > WideDigits || len(digits)+scale-least > WideDigits {
		return x, 0, false
	}
	for len(digits) > 0 {
		group := digits[:min(len(digits), NarrowDigits)]
		var value int64
		for _, c := range group {
			value = value*10 + int64(c-'0')
		}
		x, _ = x.Mul(Pow10(len(group)))
		x, _ = x.Add(Int128From(value))
		digits = digits[len(group):]
	}
	x, _ = x.Mul(Pow10(scale - least))
	if n.negative {
		x = x.Neg()
	}
	return x, scale, true
}

// double returns the number spelled text as a double, if that prints back with the same digits.
func (n numeral) double(text []byte) (float64, bool) {
	if !n.exponent && n.scale == 0 && len(n.whole) > WideDigits {
		return 0, false // an id
	}
	f, err := strconv.ParseFloat(string(text), 64)
	if err != nil {
		return 0, false
	}
	var printed, a, b [64]byte
	back, _ := scanNumeral(strconv.AppendFloat(printed[:0], f, 'e', -1, 64), false)
	want, wantScale := n.significant(a[:0])
	got, gotScale := back.significant(b[:0])
	return f + 0, bytes.Equal(want, got) && wantScale == gotScale
}

// ParseExact reads a number into the narrowest exact type that holds it. It takes a plus sign,
// leading zeros and an exponent.
func ParseExact(text []byte) (Int128, Type, bool) {
	n, ok := scanNumeral(text, true)
	if !ok {
		return Int128{}, Type{}, false
	}
	x, scale, ok := n.exact()
	switch narrow := DecimalOf(NarrowDigits, scale); {
	case scale == 0 && x.IsInt64():
		return x, Of(Integer), ok
	case x.Fits(narrow):
		return x, narrow, ok
	}
	return x, DecimalOf(WideDigits, scale), ok
}

// parseScaled reads a number as an unscaled value of the exact type t, if no digit is lost.
func parseScaled(text []byte, t Type, lenient bool) (Int128, bool) {
	n, ok := scanNumeral(text, lenient)
	if !ok {
		return Int128{}, false
	}
	x, scale, ok := n.exact()
	if !ok || scale > int(t.Scale) {
		return x, false
	}
	x, ok = x.Mul(Pow10(int(t.Scale) - scale))
	return x, ok && x.Fits(t)
}

// parseShort is parseScaled for the usual case: digits, a point, and a result below 10^18.
// It is false for anything else, valid or not.
func parseShort(b []byte, scale int) (int64, bool) {
	const eachByte = 0x0101010101010101
	negative := len(b) > 1 && b[0] == '-'
	if negative {
		b = b[1:]
	}
	if uint(len(b)-1) > NarrowDigits || cap(b) < 8 {
		return 0, false
	}
	var x uint64
	point := len(b)
	// Eight bytes at a time, the odd ones first. Digits are moved to the word's end, behind zeros.
	for from, to := 0, (len(b)-1)&7+1; from < len(b); from, to = to, to+8 {
		digits := (binary.LittleEndian.Uint64(b[from:from+8]) ^ eachByte*'0') << (uint(from-to) * 8 & 63)
		worth := uint64(1e8)
		if others := (digits + eachByte*(0x80-10) | digits) & (eachByte * 0x80); others != 0 {
			at := uint(bits.TrailingZeros64(others)) & 56
			if others&(others-1) != 0 || byte(digits>>at) != '.'^'0' || point < len(b) {
				return 0, false
			}
			before := uint64(1)<<at - 1
			digits, worth, point = digits&before<<8|digits&(^before<<8), 1e7, to-8+int(at/8)
		}
		digits = (digits * (10<<8 + 1) >> 8) & 0x00ff00ff00ff00ff
		digits = (digits * (100<<16 + 1) >> 16) & 0x0000ffff0000ffff
		x = x*worth + digits*(10000<<32+1)>>32
	}
	missing := scale - max(len(b)-1-point, 0)
	if point == 0 || point == len(b)-1 || missing < 0 || point+scale > NarrowDigits || b[0] == '0' && point > 1 {
		return 0, false
	}
	if x *= powersOfTen[missing].Lo; negative {
		x = -x
	}
	return int64(x), true
}
