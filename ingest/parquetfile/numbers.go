package parquetfile

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/big"
	"strconv"

	"sluice/internal/column"
)

const maxDigits = 1000

var errDigits = damaged("a decimal has more digits than its type")

func appendUnsigned(v *column.Vector, raw []byte) error {
	v.AppendExact(column.Int128{Lo: unsigned(raw)})
	return nil
}

func appendFloat64(v *column.Vector, raw []byte) error {
	v.AppendFloat(math.Float64frombits(unsigned(raw)))
	return nil
}

// appendFloat32 goes by the shortest digits, so that 0.1 does not become 0.10000000149.
func appendFloat32(v *column.Vector, raw []byte) error {
	var buf [24]byte
	digits := strconv.AppendFloat(buf[:0], float64(math.Float32frombits(uint32(unsigned(raw)))), 'e', -1, 32)
	x, err := strconv.ParseFloat(string(digits), 64)
	v.AppendFloat(x)
	return err
}

func appendFloat16(v *column.Vector, raw []byte) error {
	half := binary.LittleEndian.Uint16(raw)
	exponent, fraction := int(half>>10&31), float64(half&1023)
	x := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		x = math.Ldexp(fraction, -24)
	case exponent == 31 && fraction == 0:
		x = math.Inf(1)
	case exponent == 31:
		x = math.NaN()
	}
	v.AppendFloat(math.Copysign(x, float64(int16(half))))
	return nil
}

// decimals are stored as little-endian integers, or as big-endian bytes.
func decimals(precision, scale int, integer bool) (column.Type, converter) {
	if precision < 1 || precision > maxDigits || scale < 0 || scale > precision || integer && precision > column.WideDigits {
		return text, nil
	}
	if precision > column.WideDigits {
		return text, func(v *column.Vector, raw []byte) error { return appendLongDecimal(v, raw, scale) }
	}
	t := column.DecimalOf(precision, scale)
	return t, func(v *column.Vector, raw []byte) error {
		var x column.Int128
		ok := true
		if integer {
			x = column.Int128From(signed(raw))
		} else {
			x, ok = bigEndian(raw)
		}
		if !ok || !x.Fits(t) {
			return errDigits
		}
		v.AppendExact(x)
		return nil
	}
}

func bigEndian(raw []byte) (x column.Int128, fits bool) {
	if len(raw) > 0 {
		x = column.Int128From(int64(int8(raw[0]) >> 7))
	}
	for _, b := range raw {
		if x.Hi>>55 != x.Hi>>63 {
			return x, false
		}
		x = column.Int128{Hi: x.Hi<<8 | int64(x.Lo>>56), Lo: x.Lo<<8 | uint64(b)}
	}
	return x, true
}

func appendLongDecimal(v *column.Vector, raw []byte, scale int) error {
	if len(raw) > maxDigits {
		return errDigits
	}
	x := new(big.Int).SetBytes(raw)
	if len(raw) > 0 && raw[0] >= 0x80 {
		x.Sub(x, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
	}
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
	digits := []byte(new(big.Rat).SetFrac(x, unit).FloatString(scale))
	if scale > 0 {
		digits = bytes.TrimSuffix(bytes.TrimRight(digits, "0"), []byte("."))
	}
	v.AppendBytes(digits)
	return nil
}
