package xmltree

import (
	"maps"
	"math"
	"math/big"
	"slices"
	"strings"
	"unicode/utf8"

	"millrace/lang/javastring"
	"millrace/lang/unwind"
	"millrace/lang/xmlscan"
)

// invocation is one call of a function, with the values of its arguments.
type invocation struct {
	*evaluation
	focus
	args [][]item
}

func (c invocation) value(i int) item {
	if i >= len(c.args) {
		return nil
	}
	return c.atom(only(c.args[i]))
}

func (c invocation) text(i int) string { return textOf(c.value(i)) }

type function struct {
	least, most int  // arguments
	ofCurrent   bool // with no argument, it takes "."
	apply       func(c invocation) item
}

// A function's result is one item, a []item, or nil for none.
var functions = map[string]function{
	"true":     {0, 0, false, func(invocation) item { return true }},
	"false":    {0, 0, false, func(invocation) item { return false }},
	"position": {0, 0, false, func(c invocation) item { return c.position }},
	"last":     {0, 0, false, func(c invocation) item { return c.size }},

	"boolean":         {1, 1, false, func(c invocation) item { return isTrue(c.args[0]) }},
	"not":             {1, 1, false, func(c invocation) item { return !isTrue(c.args[0]) }},
	"exists":          {1, 1, false, func(c invocation) item { return len(c.args[0]) > 0 }},
	"empty":           {1, 1, false, func(c invocation) item { return len(c.args[0]) == 0 }},
	"count":           {1, 1, false, func(c invocation) item { return len(c.args[0]) }},
	"data":            {1, 1, true, func(c invocation) item { return c.atoms(c.args[0]) }},
	"distinct-values": {1, 1, false, distinctValues},

	"name":          {1, 1, true, ofName(xmlscan.Name.String)},
	"local-name":    {1, 1, true, ofName(func(n xmlscan.Name) string { return n.Local })},
	"namespace-uri": {1, 1, true, ofName(func(n xmlscan.Name) string { return n.Namespace })},
	"lang":          {1, 1, false, isInLanguage},

	"string":           {1, 1, true, func(c invocation) item { return c.text(0) }},
	"string-length":    {1, 1, true, func(c invocation) item { return utf8.RuneCountInString(c.text(0)) }},
	"normalize-space":  {1, 1, true, func(c invocation) item { return strings.Join(words(c.text(0)), " ") }},
	"upper-case":       {1, 1, false, func(c invocation) item { return javastring.ToUpper(c.text(0)) }},
	"lower-case":       {1, 1, false, func(c invocation) item { return javastring.ToLower(c.text(0)) }},
	"contains":         {2, 2, false, func(c invocation) item { return strings.Contains(c.text(0), c.text(1)) }},
	"starts-with":      {2, 2, false, func(c invocation) item { return strings.HasPrefix(c.text(0), c.text(1)) }},
	"ends-with":        {2, 2, false, func(c invocation) item { return strings.HasSuffix(c.text(0), c.text(1)) }},
	"substring-before": {2, 2, false, func(c invocation) item { return c.text(0)[:max(strings.Index(c.text(0), c.text(1)), 0)] }},
	"substring-after":  {2, 2, false, substringAfter},
	"substring":        {2, 3, false, substring},
	"translate":        {3, 3, false, translate},
	"concat":           {2, maxPath, false, concat},
	"string-join":      {1, 2, false, func(c invocation) item { return c.join(c.args[0], c.text(1)) }},
	"matches":          {2, 3, false, matches},
	"replace":          {3, 4, false, replace},
	"tokenize":         {1, 3, false, tokenizeText},

	"number":     {1, 1, true, number},
	"xs:integer": {1, 1, false, ofValue(func(v item) item { return cast(true, v) })},
	"xs:decimal": {1, 1, false, ofValue(func(v item) item { return cast(false, v) })},
	"sum":        {1, 1, false, sum},
	"avg":        {1, 1, false, average},
	"min":        {1, 1, false, extreme(-1)},
	"max":        {1, 1, false, extreme(1)},
	"abs":        {1, 1, false, ofNumber(math.Abs, func(r *big.Rat) *big.Rat { return r.Abs(r) })},
	"floor":      {1, 1, false, ofNumber(math.Floor, floor)},
	"ceiling":    {1, 1, false, ofNumber(math.Ceil, func(r *big.Rat) *big.Rat { return r.Neg(floor(r.Neg(r))) })},
	"round":      {1, 1, false, ofNumber(round, func(r *big.Rat) *big.Rat { return floor(r.Add(r, big.NewRat(1, 2))) })},
}

// Functions returns the names of the functions that an expression can call.
func Functions() []string { return slices.Sorted(maps.Keys(functions)) }

func call(name string, args []expr) expr {
	f, known := functions[name]
	if f.ofCurrent && len(args) == 0 {
		args = []expr{current}
	}
	if !known || len(args) < f.least || len(args) > f.most {
		unwind.Fail("Millrace has no XPath function %.40s that takes %d arguments", name, len(args))
	}
	return func(e *evaluation, at focus) []item {
		c := invocation{e, at, make([][]item, len(args))}
		for i, arg := range args {
			c.args[i] = arg(e, at)
		}
		switch result := f.apply(c).(type) {
		case nil:
			return nil
		case []item:
			return result
		default:
			return []item{result}
		}
	}
}

func distinctValues(c invocation) item {
	seen := map[string]bool{}
	return slices.DeleteFunc(c.atoms(c.args[0]), func(v item) bool {
		repeated := seen[textOf(v)]
		seen[textOf(v)] = true
		return repeated
	})
}

func ofName(part func(xmlscan.Name) string) func(invocation) item {
	return func(c invocation) item {
		if v := only(c.args[0]); v != nil {
			return part(asNode(v).name)
		}
		return ""
	}
}

func isInLanguage(c invocation) item {
	for n := asNode(c.item); n != nil; n = n.parent {
		for _, attr := range n.attrs {
			if attr.name.Namespace == xmlscan.XMLNamespace && attr.name.Local == "lang" {
				return strings.HasPrefix(strings.ToLower(attr.text)+"-", strings.ToLower(c.text(0))+"-")
			}
		}
	}
	return false
}

func number(c invocation) item {
	v := c.value(0)
	if _, ok := v.(bool); ok {
		return float64(bit(v))
	}
	return parseDouble(textOf(v))
}

func ofValue(f func(item) item) func(invocation) item {
	return func(c invocation) item {
		if v := c.value(0); v != nil {
			return f(v)
		}
		return nil
	}
}

// ofNumber applies a function to a double, or to a copy of an exact number.
func ofNumber(ofDouble func(float64) float64, ofExact func(*big.Rat) *big.Rat) func(invocation) item {
	return ofValue(func(v item) item {
		if r := exact(v); r != nil {
			return narrow(ofExact(new(big.Rat).Set(r)))
		}
		return ofDouble(toDouble(v))
	})
}

func floor(r *big.Rat) *big.Rat { return r.SetInt(new(big.Int).Div(r.Num(), r.Denom())) }

// round takes a half upwards.
func round(f float64) float64 {
	if f-math.Floor(f) >= 0.5 {
		return math.Ceil(f)
	}
	return math.Floor(f)
}

func sum(c invocation) item {
	var total item = 0
	for _, v := range c.args[0] {
		total = calculate("+", total, c.atom(v))
	}
	return total
}

func average(c invocation) item {
	if len(c.args[0]) == 0 {
		return nil
	}
	return calculate("div", sum(c), len(c.args[0]))
}

func extreme(sign int) func(invocation) item {
	return func(c invocation) (best item) {
		for _, v := range c.atoms(c.args[0]) {
			if _, ok := v.(untyped); ok {
				v = toDouble(v)
			}
			if compare(v, v) == unordered {
				return v
			}
			if best == nil || compare(v, best) == sign {
				best = v
			}
		}
		return best
	}
}
