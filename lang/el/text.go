package el

import (
	"math"
	"math/rand/v2"
	"strings"

	"millrace/lang/javastring"
)

var textFunctions = []Function{
	define(":toString()", Text, "The subject as text.", func(c *call) evalFunc { return c.text(0) }),
	define(":toUpper()", Text, "The subject in capitals.", mapText(null, javastring.ToUpper)),
	define(":toLower()", Text, "The subject in small letters.", mapText(null, javastring.ToLower)),
	define(":trim()", Text, "The subject without spaces and control characters at its ends.", mapText(null, javastring.Trim)),
	define(":length()", Whole, "The length in UTF-16 units; 0 for null.", func(c *call) evalFunc {
		return c.onText(whole(0), func(_ env, s string) value { return whole(int64(javastring.Length(s))) })
	}),
	defineNode(":append(text)", Text, "The subject, then the text. Null counts as empty.", func(c *call) *node {
		return concat(c.position, c.args[0], c.args[1])
	}),
	defineNode(":prepend(text)", Text, "The text, then the subject. Null counts as empty.", func(c *call) *node {
		return concat(c.position, c.args[1], c.args[0])
	}),
	define(":substring(start, end?)", Text, "The part from start, counted from 0, up to end; empty if either is out of range.", substring),
	define(":substringBefore(text)", Text, "What precedes the first occurrence, or the whole subject if there is none.", cut(false, false)),
	define(":substringBeforeLast(text)", Text, "What precedes the last occurrence, or the whole subject.", cut(true, false)),
	define(":substringAfter(text)", Text, "What follows the first occurrence, or the whole subject.", cut(false, true)),
	define(":substringAfterLast(text)", Text, "What follows the last occurrence, or the whole subject.", cut(true, true)),
	define(":padLeft(length, filler?)", Text, "Lengthens the subject at its start, with _ unless a filler is given.", pad(true)),
	define(":padRight(length, filler?)", Text, "Lengthens the subject at its end, with _ unless a filler is given.", pad(false)),
	define(":repeat(times, most?)", Text, "The subject so many times over; with most, a random number of times between the two.", repeat),
}

// bounds compiles two whole arguments that must not be null. The second is nil if it is left out.
func (c *call) bounds() (first, second evalFunc) {
	if c.has(2) {
		second = c.required(2, c.whole(2))
	}
	return c.required(1, c.whole(1)), second
}

func substring(c *call) evalFunc {
	start, end := c.bounds()
	return c.onText(text(""), func(e env, s string) value {
		size := int64(javastring.Length(s))
		from, to := start(e).n, size
		if end != nil {
			to = end(e).n
		}
		if from < 0 || from > to || to > size {
			return text("")
		}
		return text(javastring.Slice(s, int(from), int(to)))
	})
}

func cut(last, after bool) func(*call) evalFunc {
	return func(c *call) evalFunc {
		index, mark := strings.Index, c.text(1)
		if last {
			index, mark = strings.LastIndex, c.requiredText(1)
		}
		return c.onText(text(""), func(e env, s string) value {
			m := mark(e).s
			switch i := index(s, m); {
			case i < 0 || m == "":
				return text(s)
			case after:
				return text(s[i+len(m):])
			default:
				return text(s[:i])
			}
		})
	}
}

func (c *call) repeated(s string, times int64) string {
	if s == "" || times <= 0 {
		return ""
	}
	c.checkSize(int(min(min(times, MaxResult+1)*int64(len(s)), MaxResult+1)))
	return strings.Repeat(s, int(times))
}

func pad(left bool) func(*call) evalFunc {
	return func(c *call) evalFunc {
		length, filler := c.whole(1), c.textOr(2, null)
		return c.onText(null, func(e env, s string) value {
			want, have := length(e).n, int64(javastring.Length(s))
			if want <= have || want > math.MaxInt32 {
				return text(s)
			}
			fill := filler(e).s
			if fill == "" {
				fill = "_"
			}
			missing, unit := want-have, int64(javastring.Length(fill))
			padding := c.repeated(fill, missing/unit) + javastring.Slice(fill, 0, int(missing%unit))
			if left {
				return text(padding + s)
			}
			return text(s + padding)
		})
	}
}

func repeat(c *call) evalFunc {
	least, most := c.bounds()
	return c.onText(text(""), func(e env, s string) value {
		times := least(e).n
		if times <= 0 {
			c.fail("the count is %d, and must be at least 1", times)
		}
		if most != nil {
			upper := most(e).n
			if upper < times {
				c.fail("the least count, %d, is above the most, %d", times, upper)
			}
			times += rand.Int64N(upper - times + 1)
		}
		return text(c.repeated(s, times))
	})
}
