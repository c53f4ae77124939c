package el

import (
	"hash/maphash"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"

	"millrace/lang/javastring"
	"millrace/lang/unwind"
)

// call is one use of a function. Its methods convert the arguments, of which the subject, if any, is number 0.
type call struct {
	position
	f    *Function
	args []*node

	compiler *compiler // to note what is looked up
}

func (c *call) build() *node {
	if c.f.node != nil {
		return c.f.node(c)
	}
	return &node{typ: c.f.Result, eval: c.f.build(c)}
}

func (c *call) fail(format string, args ...any) { c.position.fail(c.f.Name+"(): "+format, args...) }

func (c *call) check(err error) {
	if err != nil {
		c.fail("%w", err)
	}
}

func (c *call) has(i int) bool { return i < len(c.args) }

func (c *call) nameOf(i int) string {
	if c.f.Subject {
		if i == 0 {
			return "the subject"
		}
		i--
	}
	return "argument " + strconv.Itoa(i+1)
}

// refuse fails compilation if an argument has one of the types.
func (c *call) refuse(i int, wanted string, types ...Type) {
	for _, t := range types {
		if c.args[i].typ == t {
			c.fail("%s has type %s, and cannot be used as %s", c.nameOf(i), t, wanted)
		}
	}
}

// required makes a null argument an error.
func (c *call) required(i int, eval evalFunc) evalFunc {
	return func(e env) value {
		v := eval(e)
		if v.kind == kindNull {
			c.fail("%s is null; it may name a missing attribute, or not be of the right type", c.nameOf(i))
		}
		return v
	}
}

// converted applies convert to each result of n other than null; to a constant, once, unless that fails.
func converted(n *node, convert func(value) value) evalFunc {
	eval := func(e env) value {
		v := n.eval(e)
		if v.kind == kindNull {
			return null
		}
		return convert(v)
	}
	if n.constant {
		if v, err := attempt(eval, env{}); err == nil {
			return func(env) value { return v }
		}
	}
	return eval
}

func attempt(eval evalFunc, e env) (v value, err error) {
	defer unwind.Catch(&err)
	return eval(e), nil
}

func toText(n *node) evalFunc {
	if n.typ == Text {
		return n.eval
	}
	return converted(n, func(v value) value { return text(v.String()) })
}

func (c *call) text(i int) evalFunc { return toText(c.args[i]) }

// textOr is text for an optional argument.
func (c *call) textOr(i int, fallback value) evalFunc {
	if !c.has(i) {
		return func(env) value { return fallback }
	}
	return c.text(i)
}

func (c *call) requiredText(i int) evalFunc { return c.required(i, c.text(i)) }

func (c *call) boolean(i int) evalFunc {
	if c.refuse(i, "true or false", Whole, Decimal, Number, Date, Instant); c.args[i].typ == Boolean {
		return c.args[i].eval
	}
	return converted(c.args[i], func(v value) value { return boolean(v.isTrue()) })
}

// number yields a whole number or a decimal, and null for text that is neither.
func (c *call) number(i int) evalFunc {
	c.refuse(i, "a number", Boolean)
	return converted(c.args[i], func(v value) value {
		switch v.kind {
		case kindText:
			return c.parseNumber(javastring.Trim(v.s))
		case kindDate, kindInstant:
			return whole(v.n)
		}
		return v
	})
}

func (c *call) whole(i int) evalFunc {
	return converted(&node{eval: c.number(i), constant: c.args[i].constant}, func(v value) value { return whole(v.long()) })
}

var hexNumber = regexp.MustCompile(`^0[xX](?:([[:xdigit:]]+)|(?:[[:xdigit:]]+\.?[[:xdigit:]]*|\.[[:xdigit:]]+)[pP][-+]?\d+)$`)

func cutSign(s string) (sign, rest string) {
	if s != "" && (s[0] == '-' || s[0] == '+') {
		return s[:1], s[1:]
	}
	return "", s
}

func cutDigits(s string) (found bool, rest string) {
	n := 0
	for n < len(s) && isDigit(s[n]) {
		n++
	}
	return n > 0, s[n:]
}

// parseNumber follows NiFi, for which a decimal needs a digit after its point: "5." and "1e3" are not numbers.
func (c *call) parseNumber(s string) value {
	sign, body := cutSign(s)
	hasDigits, rest := cutDigits(body)
	switch {
	case hasDigits && rest == "":
		return c.parseWhole(s, 10)
	case body == "NaN":
		return decimal(math.NaN())
	case hasDigits && rest[0]|0x20 == 'x':
		m := hexNumber.FindStringSubmatch(body)
		if m == nil {
			return null
		}
		if m[1] != "" {
			return c.parseWhole(sign+m[1], 16)
		}
	case body != "Infinity" && !isFraction(rest):
		return null
	}
	f, _ := strconv.ParseFloat(s, 64) // out of range is infinity, as in Java
	return decimal(f)
}

// isFraction matches a point, digits and an optional exponent.
func isFraction(s string) bool {
	s, hasPoint := strings.CutPrefix(s, ".")
	ok, s := cutDigits(s)
	if ok && s != "" && s[0]|0x20 == 'e' {
		_, s = cutSign(s[1:])
		ok, s = cutDigits(s)
	}
	return hasPoint && ok && s == ""
}

func (c *call) parseWhole(s string, base int) value {
	n, err := strconv.ParseInt(s, base, 64)
	if err != nil {
		c.fail("%.40q is not a 64-bit whole number in base %d", s, base)
	}
	return whole(n)
}

// mapText builds a function of the subject's text alone, which gives ifNull for a null subject.
func mapText(ifNull value, f func(string) string) func(*call) evalFunc {
	return tryText(ifNull, func(s string) (string, error) { return f(s), nil })
}

func tryText(ifNull value, f func(string) (string, error)) func(*call) evalFunc {
	return func(c *call) evalFunc {
		return c.onText(ifNull, func(_ env, s string) value {
			out, err := f(s)
			c.check(err)
			return text(out)
		})
	}
}

// onText evaluates f on the subject's text, or gives ifNull without touching the arguments.
func (c *call) onText(ifNull value, f func(e env, s string) value) evalFunc {
	subject := c.text(0)
	return func(e env) value {
		s := subject(e)
		if s.kind == kindNull {
			return ifNull
		}
		v := f(e, s.s)
		c.checkSize(len(v.s))
		return v
	}
}

// prepared is the outcome of compiling an argument such as a pattern.
type prepared[T any] struct {
	source string
	value  T
	err    error
}

var cacheSeed = maphash.MakeSeed()

// cached remembers a few outcomes of compile, since an argument that varies mostly takes a few values.
func cached[T any](compile func(string) (T, error)) func(string) *prepared[T] {
	var slots [16]atomic.Pointer[prepared[T]]
	return func(source string) *prepared[T] {
		slot := &slots[maphash.String(cacheSeed, source)%uint64(len(slots))]
		if p := slot.Load(); p != nil && p.source == source {
			return p
		}
		p := &prepared[T]{source: strings.Clone(source)}
		if p.value, p.err = compile(p.source); len(source) <= 4096 {
			slot.Store(p)
		}
		return p
	}
}

// prepare compiles argument i, which may be absent: now if it is constant, and otherwise as it is evaluated.
// The function returns nil for null. With validate, a faulty literal makes the expression invalid.
func prepare[T any](c *call, i int, validate bool, compile func(string) (T, error)) func(env) *prepared[T] {
	arg := c.textOr(i, null)
	if c.has(i) && !c.args[i].constant {
		lookup := cached(compile)
		return func(e env) *prepared[T] {
			if v := arg(e); v.kind != kindNull {
				return lookup(v.s)
			}
			return nil
		}
	}
	var p *prepared[T]
	if v := arg(env{}); v.kind != kindNull {
		p = &prepared[T]{source: v.s}
		p.value, p.err = compile(v.s)
	}
	if validate && c.has(i) && c.args[i].literal {
		p.need(c, i)
	}
	return func(env) *prepared[T] { return p }
}

// need returns the compiled argument i, or fails.
func (p *prepared[T]) need(c *call, i int) T {
	if p == nil {
		c.fail("%s is null; it may name a missing attribute", c.nameOf(i))
	}
	c.check(p.err)
	return p.value
}
