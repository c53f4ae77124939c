package xmltree

import (
	"cmp"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"millrace/lang/unwind"
)

var yes, no = []item{true}, []item{false}

func boolean(b bool) []item {
	if b {
		return yes
	}
	return no
}

func isTrue(items []item) bool {
	if len(items) == 0 {
		return false
	}
	if _, ok := items[0].(*Node); ok {
		return true
	}
	switch v := only(items); {
	case isNumber(v):
		return toDouble(v) != 0 && !math.IsNaN(toDouble(v))
	case v == true || v == false:
		return v == true
	default:
		return textOf(v) != ""
	}
}

// only returns a sequence's one item, or nil if it is empty.
func only(items []item) item {
	if len(items) > 1 {
		unwind.Fail("one value is needed where there are %d. To take the first, write it like (path)[1]", len(items))
	}
	if len(items) == 0 {
		return nil
	}
	return items[0]
}

// atom returns a node's text, and any other item as it is.
func (e *evaluation) atom(v item) item {
	n, ok := v.(*Node)
	if !ok {
		return v
	}
	text, visited := n.value()
	e.visit(visited + len(text)/64)
	return untyped(text)
}

func (e *evaluation) atoms(items []item) []item {
	values, size := make([]item, len(items)), 0
	for i, v := range items {
		values[i] = e.atom(v)
		e.grow(&size, cost(values[i]))
	}
	return values
}

func textOf(v item) (text string) {
	switch v := v.(type) {
	case *Node:
		text, _ = v.value()
	case string:
		text = v
	case untyped:
		text = string(v)
	case bool:
		text = strconv.FormatBool(v)
	case int:
		text = strconv.Itoa(v)
	case *big.Rat:
		digits, _ := v.FloatPrec()
		text = v.FloatString(digits)
	case float64:
		text = spellDouble(v)
	}
	return text
}

func spellDouble(f float64) string {
	switch size := math.Abs(f); {
	case math.IsInf(f, 1):
		return "INF"
	case math.IsInf(f, -1):
		return "-INF"
	case f == 0 || size >= 1e-6 && size < 1e6 || math.IsNaN(f):
		return strconv.FormatFloat(f, 'f', -1, 64)
	}
	digits, exponent, _ := strings.Cut(strconv.FormatFloat(f, 'e', -1, 64), "e")
	if !strings.Contains(digits, ".") {
		digits += ".0"
	}
	power, _ := strconv.Atoi(exponent)
	return digits + "E" + strconv.Itoa(power)
}

func isNumber(v item) bool {
	switch v.(type) {
	case int, *big.Rat, float64:
		return true
	}
	return false
}

const spaces = " \t\r\n"

var double = regexp.MustCompile(`^[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?$`)

// parseDouble returns NaN for text that is no number.
func parseDouble(text string) float64 {
	if text = strings.Trim(text, spaces); !double.MatchString(text) && text != "INF" && text != "-INF" {
		return math.NaN()
	}
	f, _ := strconv.ParseFloat(text, 64) // out of range is infinity
	return f
}

// toDouble takes a number, or a node's text that spells one.
func toDouble(v item) (f float64) {
	switch v := v.(type) {
	case int:
		return float64(v)
	case float64:
		return v
	case *big.Rat:
		f, _ = v.Float64()
		return f
	case untyped:
		if f = parseDouble(string(v)); !math.IsNaN(f) || v == "NaN" {
			return f
		}
	}
	unwind.Fail("a number is needed where there is %.40q", textOf(v))
	return 0
}

// exact returns nil for anything but an exact number.
func exact(v item) *big.Rat {
	if n, ok := v.(int); ok {
		return big.NewRat(int64(n), 1)
	}
	r, _ := v.(*big.Rat)
	return r
}

const maxDigits = 1000

// parseExact returns nil for text that is no decimal.
func parseExact(text string) *big.Rat {
	if text = strings.Trim(text, spaces); len(text) > maxDigits || !double.MatchString(text) || strings.ContainsAny(text, "eE") {
		return nil
	}
	r, _ := new(big.Rat).SetString(text)
	return r
}

func narrow(r *big.Rat) item {
	if r.IsInt() && r.Num().BitLen() < 32 {
		return int(r.Num().Int64())
	}
	return r
}

func truncate(r *big.Rat) *big.Rat { return new(big.Rat).SetInt(new(big.Int).Quo(r.Num(), r.Denom())) }

func arithmetic(operator string, left, right expr) expr {
	return func(e *evaluation, at focus) []item {
		a, b := e.atom(only(left(e, at))), e.atom(only(right(e, at)))
		if a == nil || b == nil {
			return nil
		}
		return []item{calculate(operator, a, b)}
	}
}

func calculate(operator string, a, b item) item {
	if x, y := exact(a), exact(b); x != nil && y != nil {
		return narrow(calculateExactly(operator, x, y))
	}
	switch x, y := toDouble(a), toDouble(b); operator {
	case "+":
		return x + y
	case "-":
		return x - y
	case "*":
		return x * y
	case "div":
		return x / y
	case "mod":
		return math.Mod(x, y)
	default:
		return cast(true, x/y)
	}
}

func calculateExactly(operator string, x, y *big.Rat) *big.Rat {
	const quotientDigits = 18
	z := new(big.Rat)
	switch {
	case operator == "+":
		return z.Add(x, y)
	case operator == "-":
		return z.Sub(x, y)
	case operator == "*":
		return z.Mul(x, y)
	case y.Sign() == 0:
		unwind.Fail("it divides by zero")
	case operator == "idiv":
		return truncate(z.Quo(x, y))
	case operator == "mod":
		return z.Sub(x, z.Mul(y, truncate(z.Quo(x, y))))
	}
	digits, ends := z.Quo(x, y).FloatPrec()
	if !ends {
		digits = quotientDigits
	}
	z.SetString(z.FloatString(digits))
	return z
}

// cast is xs:integer, or else xs:decimal.
func cast(integer bool, v item) item {
	r := exact(v)
	if f, ok := v.(float64); ok {
		r = new(big.Rat).SetFloat64(f)
	} else if text := textOf(v); r == nil && (!integer || !strings.Contains(text, ".")) {
		r = parseExact(text)
	}
	if r == nil {
		unwind.Fail("%.40q cannot be taken as an exact number of that type", textOf(v))
	}
	if integer {
		r = truncate(r)
	}
	return narrow(r)
}

func logic(operator string, left, right expr) expr {
	return func(e *evaluation, at focus) []item {
		if first := isTrue(left(e, at)); first == (operator == "or") {
			return boolean(first)
		}
		return boolean(isTrue(right(e, at)))
	}
}

// unordered is the order of NaN and anything.
const unordered = 2

var orders = map[string][]int{
	"=": {0}, "!=": {-1, 1, unordered}, "<": {-1}, "<=": {-1, 0}, ">": {1}, ">=": {0, 1},
	"eq": {0}, "ne": {-1, 1, unordered}, "lt": {-1}, "le": {-1, 0}, "gt": {1}, "ge": {0, 1},
}

// comparison is true if it holds for some pair. The operators that are words take single values, and a node's text as a string.
func comparison(operator string, left, right expr) expr {
	wanted, ofValues := orders[operator], operator[0] >= 'a'
	return func(e *evaluation, at focus) []item {
		as, bs := e.atoms(left(e, at)), e.atoms(right(e, at))
		if ofValues {
			a, b := only(as), only(bs)
			if a == nil || b == nil {
				return nil
			}
			return boolean(slices.Contains(wanted, compare(asString(a), asString(b))))
		}
		for _, a := range as {
			e.visit(len(bs))
			if slices.ContainsFunc(bs, func(b item) bool { return slices.Contains(wanted, compare(a, b)) }) {
				return yes
			}
		}
		return no
	}
}

func asString(v item) item {
	if text, ok := v.(untyped); ok {
		return string(text)
	}
	return v
}

func compare(a, b item) int {
	_, aIsBool := a.(bool)
	_, bIsBool := b.(bool)
	switch {
	case aIsBool || bIsBool:
		return cmp.Compare(bit(a), bit(b))
	case !isNumber(a) && !isNumber(b):
		return strings.Compare(textOf(a), textOf(b))
	}
	x, y := toDouble(a), toDouble(b)
	switch {
	case math.IsNaN(x) || math.IsNaN(y):
		return unordered
	case x != y || math.Abs(x) < 1e15 && x == math.Trunc(x):
		return cmp.Compare(x, y)
	}
	// Two long ids may be one double.
	if x, y := allDigits(a), allDigits(b); x != nil && y != nil {
		return x.Cmp(y)
	}
	return 0
}

func allDigits(v item) *big.Rat {
	if text, ok := v.(untyped); ok {
		return parseExact(string(text))
	}
	return exact(v)
}

func bit(v item) int {
	i := slices.Index([]item{false, true, untyped("false"), untyped("true"), untyped("0"), untyped("1")}, v)
	if i < 0 {
		unwind.Fail("true or false is needed where there is %.40q", textOf(v))
	}
	return i % 2
}
