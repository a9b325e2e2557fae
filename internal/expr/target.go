package expr

import (
	"fmt"
	"math"
	"strings"

	"sluice/internal/column"
)

// numberScale is the scale of text cast to number. It leaves room for the product of two such values.
const numberScale = 12

// target is what a cast converts to.
type target struct {
	name string
	typ  column.Type
	// digits and the bounds, where they are not zero, allow less than typ holds.
	digits      int
	least, most column.Int128
	lossless    bool // it fails where another would round
	try         bool // it gives null where another would fail
}

func targetOf(t column.Type) target { return target{name: t.String(), typ: t} }

func decimalTarget(digits, scale int) target {
	return target{name: fmt.Sprintf("decimal(%d,%d)", digits, scale), typ: column.DecimalOf(digits, scale), digits: digits}
}

func integerTarget(least, most int64) target {
	return target{typ: integerType, least: column.Int128From(least), most: column.Int128From(most)}
}

var targets = func() map[string]target {
	huge := column.DecimalOf(column.WideDigits, 0)
	byName := map[string]target{}
	for names, to := range map[string]target{
		"boolean bool logical":            {typ: booleanType},
		"tinyint int1":                    integerTarget(math.MinInt8, math.MaxInt8),
		"smallint int2 int16 short":       integerTarget(math.MinInt16, math.MaxInt16),
		"integer int int4 int32 signed":   integerTarget(math.MinInt32, math.MaxInt32),
		"bigint int8 int64 long":          {typ: integerType},
		"hugeint int128":                  {typ: huge},
		"utinyint":                        integerTarget(0, math.MaxUint8),
		"usmallint":                       integerTarget(0, math.MaxUint16),
		"uinteger":                        integerTarget(0, math.MaxUint32),
		"ubigint":                         {typ: huge, most: column.Int128{Lo: math.MaxUint64}},
		"decimal numeric dec":             decimalTarget(column.NarrowDigits, 3),
		"number":                          {typ: column.DecimalOf(column.WideDigits, numberScale), lossless: true},
		"double float8 float float4 real": {typ: doubleType},
		"date":                            {typ: dateType},
		"timestamp datetime timestamptz":  {typ: timestampType},
		"text varchar string char bpchar": {typ: textType},
		"json":                            {typ: jsonType},
	} {
		for to.name = range strings.FieldsSeq(names) {
			byName[to.name] = to
		}
	}
	return byName
}()

func (to target) bounded() bool { return to.digits != 0 || to.most != zero }

// fit returns x, which has the given scale, as an unscaled value of an exact target.
func (to target) fit(x column.Int128, scale int) (column.Int128, error) {
	y, ok := rescale(x, scale, int(to.typ.Scale), halfAway)
	switch {
	case !ok, !y.Fits(to.typ), to.digits != 0 && !hasDigits(y, to.digits),
		to.most != zero && (y.Cmp(to.least) < 0 || y.Cmp(to.most) > 0):
		return zero, to.failure(errRange)
	case to.lossless && compareExact(x, scale, y, int(to.typ.Scale)) != 0:
		return zero, to.failure(errDigitsLost)
	}
	return y, nil
}

var errDigitsLost = fmt.Errorf("it has more than %d digits after the point; cast it to DECIMAL(38, n) or DOUBLE", numberScale)

func (to target) failure(cause error) error {
	if to.try {
		return errNull
	}
	return cause
}
