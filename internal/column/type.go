// Package column holds typed vectors with nulls, and what is done to them everywhere:
// parsing, printing, converting, comparing and hashing.
package column

import (
	"fmt"
	"slices"
)

// Kind is how a column's values are stored.
type Kind uint8

// The kinds. Null is the kind of a column that has had no value yet; Binary is for row keys only.
const (
	Null Kind = iota
	Boolean
	Integer
	Decimal
	Double
	Date
	Timestamp
	Text
	JSON
	Binary
)

var kindNames = []string{"null", "boolean", "integer", "decimal", "double", "date", "timestamp", "text", "json", "binary"}

// A decimal has one of two precisions: what 64 bits hold, or what 128 do.
const (
	NarrowDigits = 18
	WideDigits   = 38
)

// Type is a kind, with a precision and a scale if it is Decimal. Types compare with ==.
type Type struct {
	Kind      Kind
	Precision uint8
	Scale     uint8
}

// Of returns the type of any kind but Decimal.
func Of(k Kind) Type { return Type{Kind: k} }

// DecimalOf returns the smallest decimal type for that many digits, scale of them after the point.
func DecimalOf(digits, scale int) Type {
	if max(digits, scale) <= NarrowDigits {
		return Type{Decimal, NarrowDigits, uint8(scale)}
	}
	return Type{Decimal, WideDigits, uint8(scale)}
}

// Declared returns the narrowest type that goes by one of the names that users write.
func Declared(name string) Type {
	for k := Boolean; k < Binary; k++ {
		if Of(k).Name() == name {
			return Of(k)
		}
	}
	return Type{}
}

// IsExact reports whether t is an integer or a decimal.
func (t Type) IsExact() bool { return t.Kind == Integer || t.Kind == Decimal }

// IsNumber reports whether t is exact or a double.
func (t Type) IsNumber() bool { return t.IsExact() || t.Kind == Double }

// IsTime reports whether t is a date or a timestamp.
func (t Type) IsTime() bool { return t.Kind == Date || t.Kind == Timestamp }

// IsBytes reports whether t's values are byte strings.
func (t Type) IsBytes() bool { return t.Kind >= Text }

// IsWide reports whether t's values may need 128 bits.
func (t Type) IsWide() bool { return t.Precision == WideDigits }

// Name is the type as users see it.
func (t Type) Name() string {
	if t.IsNumber() {
		return "number"
	}
	return kindNames[t.Kind]
}

func (t Type) String() string {
	if t.Kind == Decimal {
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	}
	return kindNames[t.Kind]
}

// MarshalText gives the spelling that logs store.
func (t Type) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (t *Type) UnmarshalText(text []byte) error {
	if k := slices.Index(kindNames, string(text)); k >= 0 && Kind(k) != Decimal {
		*t = Of(Kind(k))
		return nil
	}
	t.Kind = Decimal
	if _, err := fmt.Sscanf(string(text), "decimal(%d,%d)", &t.Precision, &t.Scale); err != nil {
		return fmt.Errorf("unknown column type %q", text)
	}
	return nil
}

// Widen returns the narrowest type that may hold the values of both a and b. Only the values can
// tell whether it does: where one does not fit, go on to Wider.
func Widen(a, b Type) Type {
	switch {
	case a == b || b.Kind == Null:
		return a
	case a.Kind == Null:
		return b
	case a.IsExact() && b.IsExact():
		return DecimalOf(int(max(a.Precision, b.Precision)), int(max(a.Scale, b.Scale)))
	case a.IsNumber() && b.IsNumber():
		return Of(Double)
	case a.IsTime() && b.IsTime():
		return Of(Timestamp)
	}
	return Of(Text)
}

// Wider returns the next type to try for a value that does not fit t. Text holds everything.
func (t Type) Wider() Type {
	switch {
	case t.IsWide():
		return Of(Double)
	case t.IsExact():
		return DecimalOf(WideDigits, int(t.Scale))
	}
	return Of(Text)
}
