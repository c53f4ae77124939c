package jolt

import (
	"slices"
	"strings"

	"millrace/lang/javastring"
	"millrace/lang/jsontree"
)

// A function gets at least one argument. It returns nil, and so changes nothing, for arguments that do not suit it.
type function func(r *run, args []*value) *value

var functions = map[string]function{
	"toLower":   onEach(onText(javastring.ToLower)),
	"toUpper":   onEach(onText(javastring.ToUpper)),
	"trim":      onEach(onText(javastring.Trim[string])),
	"concat":    onList(concat),
	"join":      led(jsontree.String, join),
	"split":     split,
	"substring": onList(substring),
	"leftPad":   led(jsontree.String, pad(true)),
	"rightPad":  led(jsontree.String, pad(false)),

	"min":            extreme(-1),
	"max":            extreme(1),
	"abs":            onEach(abs),
	"avg":            onList(average),
	"intSum":         onList(wholeSum(false)),
	"longSum":        onList(wholeSum(true)),
	"doubleSum":      onList(doubleSum),
	"intSubtract":    onList(subtract(javaInt)),
	"longSubtract":   onList(subtract(javaLong)),
	"doubleSubtract": onList(subtract(javaDouble)),
	"divide":         onList(divide),
	"divideAndRound": led(jsontree.Number, divideAndRound),

	"toInteger": onEach(toWhole(false)),
	"toLong":    onEach(toWhole(true)),
	"toDouble":  onEach(toDouble),
	"toBoolean": onEach(toBoolean),
	"toString":  onEach(func(r *run, v *value) *value { return jsontree.NewString(r.text(v)) }),

	"size":         size,
	"firstElement": onList(func(_ *run, items []*value) *value { return items[0] }),
	"lastElement":  onList(func(_ *run, items []*value) *value { return items[len(items)-1] }),
	"elementAt":    led(jsontree.Number, elementAt),
	"toList":       toList,
	"sort":         sortList,

	"squashNulls":            onWhole(func(r *run, v *value) *value { return r.squashNulls(v, -1) }),
	"recursivelySquashNulls": onWhole(func(r *run, v *value) *value { return r.squashNulls(v, 0) }),
	"squashDuplicates":       onWhole(squashDuplicates),

	"noop":      test(func(*value) bool { return false }),
	"isPresent": test(func(*value) bool { return true }),
	"notNull":   test(func(v *value) bool { return !isNull(v) }),
	"isNull":    test(isNull),
}

// onWhole takes several arguments as a list. It has no result for null or an empty list.
func onWhole(f func(*run, *value) *value) function {
	return func(r *run, args []*value) *value {
		v := args[0]
		if len(args) > 1 {
			v = jsontree.NewArray(args...)
		}
		if isNull(v) || v.Kind == jsontree.Array && len(v.Items) == 0 {
			return nil
		}
		return f(r, v)
	}
}

// onList is onWhole for a function of lists alone.
func onList(f function) function {
	return onWhole(func(r *run, v *value) *value {
		if v.Kind != jsontree.Array {
			return nil
		}
		return f(r, v.Items)
	})
}

// onEach is onWhole for a function of one value, which a list has applied to each element that it suits.
func onEach(f func(*run, *value) *value) function {
	return onWhole(func(r *run, v *value) *value { return r.each(v, f) })
}

func (r *run) each(v *value, f func(*run, *value) *value) *value {
	if v.Kind != jsontree.Array {
		return f(r, v)
	}
	r.charge(len(v.Items) * jsontree.ValueCost)
	results := slices.Clone(v.Items)
	for i, item := range results {
		if result := f(r, item); result != nil {
			results[i] = result
		}
	}
	return jsontree.NewArray(results...)
}

// lead splits arguments into a first one, of a kind, and the rest: one value, or several as a list. All may come in one list.
func lead(kind jsontree.Kind, args []*value) (first, rest *value) {
	if len(args) == 1 {
		args = args[0].Elements()
	}
	switch {
	case len(args) < 2 || args[0].Kind != kind:
		return nil, null
	case len(args) == 2:
		return args[0], args[1]
	}
	return args[0], jsontree.NewArray(args[1:]...)
}

// led is for a function of one setting and a list.
func led(kind jsontree.Kind, f func(r *run, first *value, items []*value) *value) function {
	return func(r *run, args []*value) *value {
		if first, rest := lead(kind, args); rest.Kind == jsontree.Array {
			return f(r, first, rest.Items)
		}
		return nil
	}
}

func test(passes func(*value) bool) function {
	return func(_ *run, args []*value) *value {
		if passes(args[0]) {
			return args[0]
		}
		return nil
	}
}

func toBoolean(_ *run, v *value) *value {
	if yes := strings.EqualFold(v.Text, "true"); yes || strings.EqualFold(v.Text, "false") {
		return jsontree.NewBool(yes)
	}
	return nil
}
