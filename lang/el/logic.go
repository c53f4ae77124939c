package el

var logicFunctions = []Function{
	define(":isNull()", Boolean, "True if the subject is null, as a missing attribute is.", test(func(v value) bool { return v.kind == kindNull })),
	define(":notNull()", Boolean, "True unless the subject is null.", test(func(v value) bool { return v.kind != kindNull })),
	define(":isEmpty()", Boolean, "True if the subject is null, empty or all white space.", test(isEmpty)),
	define(":equals(value)", Boolean, "True if both sides have the same text. Null equals nothing.", equals),
	define(":equalsIgnoreCase(text)", Boolean, "Like equals, ignoring letter case.", testText(equalIgnoringCase)),
	define(":in(value...)", Boolean, "True if the subject equals one of the values.", in),
	define(":gt(number)", Boolean, "True if the subject is greater. A side that is no number makes any comparison false.", comparison(false, false, true)),
	define(":ge(number)", Boolean, "True if the subject is greater or equal.", comparison(false, true, true)),
	define(":lt(number)", Boolean, "True if the subject is less.", comparison(true, false, false)),
	define(":le(number)", Boolean, "True if the subject is less or equal.", comparison(true, true, false)),
	define(":and(condition)", Boolean, "False if the subject is false; otherwise the condition.", shortCircuit(false)),
	define(":or(condition)", Boolean, "True if the subject is true; otherwise the condition.", shortCircuit(true)),
	define(":not()", Boolean, "The opposite of the subject, which must not be null.", not),
	define(":ifElse(then, otherwise)", Text, "The first argument if the subject is true, and else the second.", ifElse),
	define(":replaceNull(value)", Text, "The value if the subject is null.", fallback(func(v value) bool { return v.kind == kindNull })),
	define(":replaceEmpty(value)", Text, "The value if the subject is null, empty or all white space.", fallback(isEmpty)),
}

func isEmpty(v value) bool { return v.kind == kindNull || v.kind == kindText && isBlank(v.s) }

func test(holds func(value) bool) func(*call) evalFunc {
	return func(c *call) evalFunc {
		subject := c.args[0].eval
		return func(e env) value { return boolean(holds(subject(e))) }
	}
}

// testText builds a test of two texts that is false if either is null.
func testText(holds func(subject, arg string) bool) func(*call) evalFunc {
	return func(c *call) evalFunc {
		arg := c.text(1)
		return c.onText(boolean(false), func(e env, s string) value {
			v := arg(e)
			return boolean(v.kind != kindNull && holds(s, v.s))
		})
	}
}

func equals(c *call) evalFunc {
	subject, arg := c.args[0].eval, c.args[1].eval
	// A date is compared by its milliseconds, not by how it prints.
	spell := func(dst []byte, v value) []byte {
		if v.kind == kindDate {
			v.kind = kindWhole
		}
		return v.appendTo(dst)
	}
	return func(e env) value {
		a := subject(e)
		if a.kind == kindNull {
			return boolean(false)
		}
		b := arg(e)
		if b.kind == kindNull || a.kind == b.kind && a.kind != kindDecimal {
			return boolean(a == b)
		}
		var x, y [32]byte
		return boolean(string(spell(x[:0], a)) == string(spell(y[:0], b)))
	}
}

func in(c *call) evalFunc {
	var choices []evalFunc
	for i := 1; c.has(i); i++ {
		choices = append(choices, c.text(i))
	}
	return c.onText(boolean(false), func(e env, s string) value {
		for _, choice := range choices {
			if choice(e) == text(s) {
				return boolean(true)
			}
		}
		return boolean(false)
	})
}

func comparison(less, equal, greater bool) func(*call) evalFunc {
	return func(c *call) evalFunc {
		return c.onNumbers(boolean(false),
			func(a, b int64) value { return boolean(less && a < b || equal && a == b || greater && a > b) },
			func(a, b float64) value { return boolean(less && a < b || equal && a == b || greater && a > b) })
	}
}

func shortCircuit(decisive bool) func(*call) evalFunc {
	return func(c *call) evalFunc {
		subject, other, result := c.boolean(0), c.boolean(1), boolean(decisive)
		return func(e env) value {
			if subject(e) == result {
				return result
			}
			return other(e)
		}
	}
}

func not(c *call) evalFunc {
	subject := c.required(0, c.boolean(0))
	return func(e env) value { return boolean(!subject(e).isTrue()) }
}

func ifElse(c *call) evalFunc {
	condition, then, otherwise := c.boolean(0), c.text(1), c.text(2)
	return func(e env) value {
		if condition(e).isTrue() {
			return then(e)
		}
		return otherwise(e)
	}
}

func fallback(needed func(value) bool) func(*call) evalFunc {
	return func(c *call) evalFunc {
		subject, other := c.text(0), c.text(1)
		return func(e env) value {
			if v := subject(e); !needed(v) {
				return v
			}
			return other(e)
		}
	}
}
