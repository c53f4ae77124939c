package el

import (
	"math"
	"strconv"
)

var numberFunctions = []Function{
	define(":toNumber()", Whole, "The subject as a whole number, cut toward zero; a date as milliseconds since 1970.", func(c *call) evalFunc { return c.whole(0) }),
	define(":toDecimal()", Decimal, "The subject as a decimal.", toDecimal),
	define(":plus(number)", Number, "The sum. Arithmetic is whole unless a side is a decimal, and null if a side is no number.",
		arithmetic(func(a, b int64) int64 { return a + b }, func(a, b float64) float64 { return a + b })),
	define(":minus(number)", Number, "The difference.",
		arithmetic(func(a, b int64) int64 { return a - b }, func(a, b float64) float64 { return a - b })),
	define(":multiply(number)", Number, "The product.",
		arithmetic(func(a, b int64) int64 { return a * b }, func(a, b float64) float64 { return a * b })),
	define(":divide(number)", Number, "The quotient; of whole numbers, cut toward zero.",
		division(func(a, b int64) int64 { return a / b }, func(a, b float64) float64 { return a / b })),
	define(":mod(number)", Number, "The remainder, with the sign of the subject.", division(func(a, b int64) int64 { return a % b }, math.Mod)),
	define(":math(method, number?)", Number, "Calls a method of java.lang.Math, such as 'abs' or 'pow'. Most need decimals.", mathCall),
	define(":toRadix(base, width?)", Text, "The whole number's digits in a base from 2 to 36, padded with zeros to the width.", toRadix),
	define(":fromRadix(base)", Whole, "Reads digits in a base from 2 to 36.", fromRadix),
}

func toDecimal(c *call) evalFunc {
	c.refuse(0, "a decimal", Instant)
	return converted(&node{eval: c.number(0)}, func(v value) value { return decimal(v.float()) })
}

// onNumbers evaluates the subject and one argument as two whole numbers if it can, and else as two decimals.
func (c *call) onNumbers(ifNull value, wholes func(a, b int64) value, decimals func(a, b float64) value) evalFunc {
	subject, arg := c.number(0), c.number(1)
	return func(e env) value {
		a := subject(e)
		if a.kind == kindNull {
			return ifNull
		}
		switch b := arg(e); {
		case b.kind == kindNull:
			return ifNull
		case a.kind == kindWhole && b.kind == kindWhole:
			return wholes(a.n, b.n)
		default:
			return decimals(a.float(), b.float())
		}
	}
}

func arithmetic(wholes func(a, b int64) int64, decimals func(a, b float64) float64) func(*call) evalFunc {
	return func(c *call) evalFunc {
		return c.onNumbers(null,
			func(a, b int64) value { return whole(wholes(a, b)) },
			func(a, b float64) value { return decimal(decimals(a, b)) })
	}
}

func division(wholes func(a, b int64) int64, decimals func(a, b float64) float64) func(*call) evalFunc {
	return func(c *call) evalFunc {
		return arithmetic(func(a, b int64) int64 {
			if b == 0 {
				c.fail("%d cannot be divided by zero", a)
			}
			return wholes(a, b)
		}, decimals)(c)
	}
}

func isBase(n int64) bool { return n >= 2 && n <= 36 }

func toRadix(c *call) evalFunc {
	subject, radix, width := c.whole(0), c.whole(1), func(env) value { return null }
	if c.has(2) {
		width = c.whole(2)
	}
	return func(e env) value {
		n := subject(e)
		if n == null {
			return null
		}
		base := radix(e)
		if base == null {
			return null
		}
		if !isBase(base.n) {
			base.n = 10 // as in Java
		}
		digits := strconv.FormatInt(n.n, int(base.n))
		return text(c.repeated("0", max(width(e).n, 0)-int64(len(digits))) + digits)
	}
}

func fromRadix(c *call) evalFunc {
	radix := c.whole(1)
	return c.onText(null, func(e env, s string) value {
		base := radix(e)
		if base == null {
			return null
		}
		if !isBase(base.n) {
			c.fail("the base is %d, and must be from 2 to 36", base.n)
		}
		return c.parseWhole(s, int(base.n))
	})
}
