package expr

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"

	"sluice/config"
	"sluice/internal/column"
)

const unlimited = math.MaxInt

// function takes from least to most arguments.
type function struct {
	least, most int
	bind        bindFunc
}

var functions = merged(
	conditionalFunctions, textFunctions, characterFunctions, regexFunctions, mathFunctions, trigonometricFunctions,
	dateFunctions, spanFunctions, jsonFunctions, jsonBuilders,
)

func merged(families ...map[string]function) map[string]function {
	all := map[string]function{}
	for _, family := range families {
		maps.Copy(all, family)
	}
	return all
}

// clockWords are called without brackets.
var clockWords = []string{"current_date", "current_time", "current_timestamp", "localtime", "localtimestamp"}

var volatile = append([]string{
	"now", "today", "get_current_time", "get_current_timestamp", "transaction_timestamp", "current_localtime",
	"current_localtimestamp", "random", "uuid", "uuidv4", "uuidv7", "gen_random_uuid", "nextval",
}, clockWords...)

func errVolatile(name string) error {
	return fmt.Errorf("%s changes from run to run, and a view must equal its rebuild; use a column such as batch_Date, or a fixed value", name)
}

func findFunction(name string) (function, error) {
	if f, ok := functions[name]; ok {
		return f, nil
	}
	if slices.Contains(volatile, name) {
		return function{}, errVolatile(name)
	}
	names := slices.Concat(slices.Sorted(maps.Keys(aggregates)), slices.Sorted(maps.Keys(functions)), []string{"cast", "try_cast"})
	if nearest := config.Nearest(name, names); nearest != "" {
		return function{}, fmt.Errorf("unknown function %q; did you mean %q?", clip(name), nearest)
	}
	return function{}, fmt.Errorf("unknown function %q", clip(name))
}

func (f function) checkCount(name string, count int) error {
	want := fmt.Sprintf("%d to %d arguments", f.least, f.most)
	switch {
	case count >= f.least && count <= f.most:
		return nil
	case f.most == unlimited:
		want = fmt.Sprintf("%d or more arguments", f.least)
	case f.most == 0:
		want = "no arguments"
	case f.most == 1:
		want = "1 argument"
	case f.most == f.least:
		want = fmt.Sprintf("%d arguments", f.least)
	}
	return fmt.Errorf("%s takes %s, not %d", name, want, count)
}

// optional lets a call leave out the last n arguments.
func (f function) optional(n int) function {
	f.least -= n
	return f
}

// typed is a function whose arguments are brought to fixed types before bind sees them.
func typed(bind bindFunc, params ...column.Type) function {
	return function{len(params), len(params), func(name string, args []*node) (*node, error) {
		for i := range args {
			var err error
			if args[i], err = coerce(name, args[i], params[i]); err != nil {
				return nil, err
			}
		}
		return bind(name, args)
	}}
}

// plain is a function of fixed types that is null wherever an argument is.
func plain(result column.Type, k kernel, params ...column.Type) function {
	return typed(func(name string, args []*node) (*node, error) { return apply(name, result, k, args...), nil }, params...)
}

// constantText returns an argument that must be the same for all rows.
func constantText(what string, arg *node) (string, error) {
	if arg.value == nil {
		return "", fmt.Errorf("%s must be a constant", what)
	}
	return string(arg.value.AppendText(nil, 0)), nil
}

// prepare returns a way to get the parsed form of a text argument, such as a pattern. A constant
// is parsed now, and its error is the expression's; other values are remembered as they come.
func prepare[T any](args []*node, at int, parse func(string) (T, error)) (func(row) (T, error), error) {
	if arg := args[at]; arg.value != nil && !arg.isNull() {
		parsed, err := parse(string(arg.value.Bytes(0)))
		return func(row) (T, error) { return parsed, err }, err // constants are folded before err is looked at
	}
	const mostKept = 512
	var mu sync.Mutex
	kept := map[string]T{}
	return func(r row) (T, error) {
		mu.Lock()
		defer mu.Unlock()
		if parsed, ok := kept[string(r.text(at))]; ok {
			return parsed, nil
		}
		text := string(r.text(at))
		parsed, err := parse(text)
		if err == nil {
			if len(kept) == mostKept {
				clear(kept)
			}
			kept[text] = parsed
		}
		return parsed, err
	}, nil
}
