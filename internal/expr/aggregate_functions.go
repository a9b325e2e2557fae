package expr

import (
	"errors"
	"fmt"
	"strings"

	"sluice/internal/column"
)

type distinctUse uint8

const (
	distinctRefused distinctUse = iota
	distinctKept
	distinctDropped // it cannot change the answer
)

// aggregate is a function of many rows.
type aggregate struct {
	name        string // what a Call names it
	least, most int
	distinct    distinctUse
	ordered     bool // the order of the rows matters
	windowOnly  bool
	picks       int // -1 or 1: it takes its first argument from the row whose second is least or greatest
	// bind sets the call's type, and what else its arguments say.
	bind func(call *Call, args []*Expr) error
}

var aggregates = func() map[string]aggregate {
	spread := aggregate{least: 1, most: 1, bind: numeric(always(doubleType))}
	bound := aggregate{least: 1, most: 1, distinct: distinctDropped, bind: bindSame}
	end := aggregate{least: 1, most: 1, ordered: true, bind: bindSame}
	rank := aggregate{windowOnly: true, bind: giving(integerType)}
	fraction := aggregate{windowOnly: true, bind: giving(doubleType)}
	neighbour := aggregate{least: 1, most: 3, windowOnly: true, bind: bindNeighbour}
	byName := map[string]aggregate{}
	for names, a := range map[string]aggregate{
		"count":                           {most: 1, distinct: distinctKept, bind: giving(integerType)},
		"sum":                             {least: 1, most: 1, bind: numeric(sumType)},
		"avg mean":                        spread,
		"stddev stddev_samp":              spread,
		"stddev_pop":                      spread,
		"variance var_samp":               spread,
		"var_pop":                         spread,
		"min":                             bound,
		"max":                             bound,
		"median":                          {least: 1, most: 1, bind: bindMedian},
		"first first_value":               end,
		"last last_value":                 end,
		"arg_min min_by":                  {name: "first", least: 2, most: 2, ordered: true, picks: -1, bind: bindSame},
		"arg_max max_by":                  {name: "first", least: 2, most: 2, ordered: true, picks: 1, bind: bindSame},
		"string_agg group_concat listagg": {least: 1, most: 2, distinct: distinctKept, ordered: true, bind: bindStringAgg},
		"row_number":                      rank,
		"rank":                            rank,
		"dense_rank":                      rank,
		"percent_rank":                    fraction,
		"cume_dist":                       fraction,
		"ntile":                           {least: 1, most: 1, windowOnly: true, bind: bindTiles},
		"lag":                             neighbour,
		"lead":                            neighbour,
	} {
		for name := range strings.FieldsSeq(names) {
			if a.name == "" {
				a.name = name
			}
			byName[name] = a
		}
	}
	return byName
}()

func giving(t column.Type) func(*Call, []*Expr) error {
	return func(call *Call, _ []*Expr) error {
		call.Type = t
		return nil
	}
}

func bindSame(call *Call, args []*Expr) error {
	call.Type = args[0].Type()
	return nil
}

func numeric(result func(arg column.Type) column.Type) func(*Call, []*Expr) error {
	return func(call *Call, args []*Expr) error {
		t := args[0].Type()
		if !t.IsNumber() && t != nullType {
			return errNeeds(call.Func, "a number", t)
		}
		call.Type = result(t)
		return nil
	}
}

func always(t column.Type) func(column.Type) column.Type {
	return func(column.Type) column.Type { return t }
}

func sumType(t column.Type) column.Type {
	if t.IsExact() {
		return column.DecimalOf(column.WideDigits, int(t.Scale))
	}
	return t
}

// bindMedian gives a type that holds the midpoint of two values.
func bindMedian(call *Call, args []*Expr) error {
	switch t := args[0].Type(); {
	case t == nullType:
		call.Type = t
	case t.IsTime():
		call.Type = timestampType
	case t.Kind == column.Decimal && int(t.Precision) < column.WideDigits:
		call.Type = column.DecimalOf(int(t.Precision)+1, int(t.Scale)+1)
	case t.IsNumber():
		call.Type = doubleType
	default:
		return errNeeds(call.Func, "a number, a date or a timestamp", t)
	}
	return nil
}

func bindStringAgg(call *Call, args []*Expr) error {
	text, err := cast(args[0].root, targetOf(textType))
	if err != nil {
		return err
	}
	call.Arg, call.Type, call.Separator = args[0].converted(text), textType, ","
	if len(args) > 1 {
		call.Separator, err = constantText("the separator of string_agg", args[1].root)
	}
	return err
}

func bindTiles(call *Call, args []*Expr) error {
	count, ok := constantInteger(args[0])
	if !ok || count < 1 {
		return errors.New("ntile needs a constant whole number, 1 or more")
	}
	call.Arg, call.Type, call.Offset = nil, integerType, count
	return nil
}

func bindNeighbour(call *Call, args []*Expr) (err error) {
	call.Type, call.Offset = args[0].Type(), 1
	if len(args) > 1 {
		var ok bool
		if call.Offset, ok = constantInteger(args[1]); !ok || call.Offset < 0 {
			return fmt.Errorf("the offset of %s must be a constant whole number, 0 or more", call.Func)
		}
	}
	if len(args) < 3 {
		return nil
	}
	values := []*node{args[0].root, args[2].root}
	if call.Type, err = unify(call.Func, values); err != nil {
		return err
	}
	call.Arg, call.Default = args[0].converted(values[0]), args[2].converted(values[1])
	return nil
}

func constantInteger(e *Expr) (int64, bool) {
	if n := e.root; n.typ == integerType && n.value != nil && !n.isNull() {
		return n.value.Ints[0], true
	}
	return 0, false
}

// converted returns e with root, which is a cast of e's own.
func (e *Expr) converted(root *node) *Expr {
	return &Expr{root: root, columns: e.columns, bare: e.bare && root.typ == e.Type()}
}
