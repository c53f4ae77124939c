package sql

import (
	"slices"

	"millrace/record"
)

var outcomes = map[string][3]bool{ // if the left is less, equal or greater
	"=": {false, true, false}, "<>": {true, false, true}, "<": {true, false, false},
	"<=": {true, true, false}, ">": {false, false, true}, ">=": {false, true, true},
}

func isEquality(sign string) bool { return sign == "=" || sign == "<>" }

// align returns the conversions, either of which may be nil, after which values of two types can be compared.
// From then on they are equal exactly if their keys are.
func align(at pos, sign string, a, b *record.Type) (toA, toB conversion) {
	toA, toB = toward(at, sign, a, b), toward(at, sign, b, a)
	fa, fb := familyOf(a), familyOf(b)
	if toA == nil && toB == nil && fa != fb && min(fa, fb) != nulls && max(fa, fb) != mixed {
		at.failf("%v cannot be compared with %v", fa, fb)
	}
	return toA, toB
}

func toward(at pos, sign string, t, other *record.Type) conversion {
	from, to := familyOf(t), familyOf(other)
	switch {
	case from == dates && to == timestamps, (from == texts || from == mixed) && to.isTemporal(), from == texts && to == booleans:
		return caster(at, t, other)
	case from == texts && to == numbers:
		return func(e *env, v value) value { return e.number(at, v) }
	case from == booleans && to == numbers:
		return func(_ *env, v value) value { return record.LongValue(bit(v.Bool())) }
	case from != mixed, t == typeAny && isEquality(sign): // as in NiFi, what RPATH finds equals only its own kind
		return nil
	case to == texts:
		return caster(at, t, typeString)
	case to == numbers:
		return func(e *env, v value) value {
			if v.Kind().IsText() {
				if n, ok := e.parseNumber(v.Bytes()); ok {
					return n
				}
			}
			return v
		}
	}
	return nil
}

// aligned returns two expressions that are equal exactly if their keys are.
func (s settings) aligned(at pos, x, y expr) (_, _ expr) {
	toX, toY := align(at, "=", x.typ, y.typ)
	return s.converted(x, y.typ, toX), s.converted(y, x.typ, toY)
}

// A test compares a value with an expression. It gives true, false or null.
type test func(e *env, v value) value

func (s settings) test(at pos, sign string, left *record.Type, right expr) test {
	toLeft, toRight := align(at, sign, left, right.typ)
	eval, outcome, ordered := s.converted(right, left, toRight).eval, outcomes[sign], !isEquality(sign)
	return func(e *env, a value) value {
		if a.IsNull() {
			return record.Null()
		}
		b := eval(e)
		if b.IsNull() {
			return record.Null()
		}
		if toLeft != nil {
			a = toLeft(e, a)
		}
		if ordered && familyOfValue(a) != familyOfValue(b) {
			at.failf("%s cannot be compared with %s", quote(a), quote(b))
		}
		return record.BoolValue(outcome[order(a, b)+1])
	}
}

// rowOf returns the parts of a row, or else the expression alone.
func rowOf(x expr) []expr {
	if x.parts != nil {
		return x.parts
	}
	return []expr{x}
}

// A rowTest is a test of several values at once.
type rowTest func(e *env, row []value) value

func (s settings) rowTest(at pos, sign string, left, right []expr) rowTest {
	if len(left) != len(right) {
		at.failf("the two sides have %d and %d values", len(left), len(right))
	}
	if len(left) == 1 {
		only := s.test(at, sign, left[0].typ, right[0])
		return func(e *env, row []value) value { return only(e, row[0]) }
	}
	if !isEquality(sign) {
		at.failf("rows can be compared only with = and <>")
	}
	var tests []test
	for i := range left {
		tests = append(tests, s.test(at, sign, left[i].typ, right[i]))
	}
	return func(e *env, row []value) value {
		return decide(sign == "<>", len(tests), func(i int) value { return tests[i](e, row[i]) })
	}
}

// decide is OR of n truth values if decisive is true, and otherwise AND.
func decide(decisive bool, n int, truth func(i int) value) value {
	result := record.BoolValue(!decisive)
	for i := range n {
		if v := truth(i); v.IsNull() {
			result = record.Null()
		} else if v.Bool() == decisive {
			return v
		}
	}
	return result
}

func (e *env) evalRow(exprs []expr) []value { return e.evalAll(e.arena.Values(len(exprs))[:0], exprs) }

func init() {
	define("= | <> | < | <= | > | >=", 2, 2, func(c *call) expr {
		if c.in[0].parts != nil && c.in[1].parts != nil {
			return c.anyOf(c.op)
		}
		left, test := c.in[0].eval, c.test(c.at, c.op, c.in[0].typ, c.in[1])
		return expr{typ: typeBool, eval: func(e *env) value { return test(e, left(e)) }}
	})
	define("any", 2, many, func(c *call) expr { return c.anyOf(c.word) })
	define("between", 3, 3, between)
	define("is distinct from", 2, 2, func(c *call) expr {
		x, y := c.aligned(c.at, c.in[0], c.in[1])
		return expr{typ: typeBool, eval: func(e *env) value {
			a, b := x.eval(e), y.eval(e)
			return record.BoolValue(a.IsNull() != b.IsNull() || !a.IsNull() && order(a, b) != 0)
		}}
	})
}

// anyOf compares the first argument with each of the others.
func (c *call) anyOf(sign string) expr {
	left := rowOf(c.in[0])
	var tests []rowTest
	for _, right := range c.in[1:] {
		tests = append(tests, c.rowTest(c.at, sign, left, rowOf(right)))
	}
	if x, ok := c.inConstants(); ok && sign == "=" {
		return x
	}
	return expr{typ: typeBool, eval: func(e *env) value {
		row := e.evalRow(left)
		return decide(true, len(tests), func(i int) value { return tests[i](e, row) })
	}}
}

// inConstants looks a value up in a long list of constants of one family.
func (c *call) inConstants() (_ expr, ok bool) {
	x, list := c.in[0], c.in[1:]
	f := list[0].family()
	if len(list) < 8 || f != texts && f != numbers || slices.ContainsFunc(list, func(y expr) bool { return !y.constant || y.family() != f }) {
		return x, false
	}
	keys := map[string]bool{}
	for _, y := range list {
		if x, y = c.aligned(c.at, c.in[0], y); !y.constant || y.eval(nil).IsNull() {
			return x, false
		}
		keys[string(appendKey(nil, y.eval(nil)))] = true
	}
	return strict1(typeBool, x, func(e *env, v value) value {
		e.buffer = appendKey(e.buffer[:0], v)
		return record.BoolValue(keys[string(e.buffer)])
	}), true
}

func between(c *call) expr {
	x := c.in[0]
	from := func(low, high expr) test {
		tests := [2]test{c.test(c.at, ">=", x.typ, low), c.test(c.at, "<=", x.typ, high)}
		return func(e *env, v value) value { return decide(false, 2, func(i int) value { return tests[i](e, v) }) }
	}
	ways := []test{from(c.in[1], c.in[2])}
	if c.word == "SYMMETRIC" {
		ways = append(ways, from(c.in[2], c.in[1]))
	}
	return expr{typ: typeBool, eval: func(e *env) value {
		v := x.eval(e)
		return decide(true, len(ways), func(i int) value { return ways[i](e, v) })
	}}
}
