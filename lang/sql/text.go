package sql

import (
	"bytes"
	"slices"
	"unicode"
	"unicode/utf8"

	"millrace/lang/javastring"
	"millrace/record"
)

// Places in text count UTF-16 units, as in NiFi, but no character is cut in half.

func lengthOf(v value) int64 { return int64(javastring.Length(view(v.Bytes()))) }

// offsetIn returns the byte at which the first n units end.
func offsetIn(text []byte, n int64) int {
	offset, _ := javastring.Offset(view(text), int(min(max(n, 0), int64(len(text)))))
	return offset
}

func intValue(n int64) value { return record.IntValue(int32(n)) }

// place returns a whole number, kept so far from the ends of its range that sums of places cannot overflow.
func place(v value) int64 { return min(max(long(v), -1<<40), 1<<40) }

func init() {
	define("|| | fn CONCAT", 2, 2, concatenate)
	define("CHAR_LENGTH | CHARACTER_LENGTH | fn LENGTH", 1, 1, func(c *call) expr {
		return strict1(typeInt, c.text(0), func(_ *env, v value) value { return intValue(lengthOf(v)) })
	})
	define("OCTET_LENGTH", 1, 1, func(c *call) expr {
		return strict1(typeInt, c.textOrBytes(0), func(_ *env, v value) value { return intValue(int64(len(v.Bytes()))) })
	})
	define("ASCII", 1, 1, func(c *call) expr {
		return strict1(typeInt, c.text(0), func(_ *env, v value) value {
			first, size := utf8.DecodeRune(v.Bytes())
			return record.IntValue(first * int32(min(size, 1)))
		})
	})
	define("UPPER | fn UCASE", 1, 1, func(c *call) expr { return changeCase(c, unicode.ToUpper, javastring.ToUpper) })
	define("LOWER | fn LCASE", 1, 1, func(c *call) expr { return changeCase(c, unicode.ToLower, javastring.ToLower) })
	define("INITCAP", 1, 1, func(c *call) expr { return building(c, c.as(c.text), initialCapitals) })
	define("SUBSTRING", 2, 3, substring)
	define("fn LEFT | fn RIGHT", 2, 2, func(c *call) expr {
		return strict2(typeString, c.text(0), c.long(1), func(_ *env, s, n value) value {
			if c.op == "fn LEFT" {
				return record.TextValue(s.Bytes()[:offsetIn(s.Bytes(), place(n))])
			}
			return record.TextValue(s.Bytes()[offsetIn(s.Bytes(), lengthOf(s)-place(n)):])
		})
	})
	define("POSITION | fn LOCATE", 2, 3, position)
	define("TRIM", 1, 2, func(c *call) expr { return trim(c, c.word) })
	define("fn LTRIM", 1, 1, func(c *call) expr { return trim(c, "LEADING") })
	define("fn RTRIM", 1, 1, func(c *call) expr { return trim(c, "TRAILING") })
	define("REPLACE", 3, 3, func(c *call) expr {
		return building(c, c.as(c.text), func(b []byte, v []value) []byte { return replace(c.at, b, v[0].Bytes(), v[1].Bytes(), v[2].Bytes()) })
	})
	define("OVERLAY", 3, 4, func(c *call) expr { return overlay(c, c.as(c.text, c.text, c.long)) })
	define("fn INSERT", 4, 4, func(c *call) expr { return overlay(c, []expr{c.text(0), c.text(3), c.long(1), c.long(2)}) })
	define("fn REPEAT", 2, 2, func(c *call) expr { return repeat(c, c.text(0), c.long(1)) })
	define("fn SPACE", 1, 1, func(c *call) expr { return repeat(c, constant(record.StringValue(" "), typeString), c.long(0)) })
}

func (c *call) textOrBytes(i int) expr {
	if c.in[i].family() == binaries {
		return c.in[i]
	}
	return c.text(i)
}

// building returns a function that appends its text to a buffer.
func building(c *call, args []expr, build func(b []byte, v []value) []byte) expr {
	return strict(typeString, args, func(e *env, v []value) value {
		e.buffer = build(e.buffer[:0], v)
		return e.text(c.at, e.buffer)
	})
}

func concatenate(c *call) expr {
	left, right := c.in[0].family(), c.in[1].family()
	if left == arrays || right == arrays {
		return concatenateArrays(c)
	}
	joined := building(c, c.as(c.textOrBytes), func(b []byte, v []value) []byte { return append(append(b, v[0].Bytes()...), v[1].Bytes()...) })
	if left == binaries || right == binaries {
		return strict1(typeBytes, joined, func(_ *env, v value) value { return record.BytesValue(v.Bytes()) })
	}
	return joined
}

func changeCase(c *call, ascii func(rune) rune, full func(string) string) expr {
	return building(c, c.as(c.text), func(b []byte, v []value) []byte {
		text := v[0].Bytes()
		if slices.ContainsFunc(text, func(c byte) bool { return c >= utf8.RuneSelf }) {
			return append(b, full(view(text))...)
		}
		for _, c := range text {
			b = append(b, byte(ascii(rune(c))))
		}
		return b
	})
}

func initialCapitals(b []byte, v []value) []byte {
	inWord := false
	for _, r := range view(v[0].Bytes()) {
		if inWord {
			b = utf8.AppendRune(b, unicode.ToLower(r))
		} else {
			b = utf8.AppendRune(b, unicode.ToTitle(r))
		}
		inWord = unicode.In(r, unicode.L, unicode.M, unicode.Nd)
	}
	return b
}

func substring(c *call) expr {
	return strict(typeString, c.as(c.text, c.long), func(_ *env, v []value) value {
		text, start := v[0].Bytes(), place(v[1])-1
		if len(v) == 3 {
			if long(v[2]) < 0 {
				c.at.failf("the length is %s, and must not be negative", quote(v[2]))
			}
			text = text[:offsetIn(text, start+place(v[2]))]
		}
		return record.TextValue(text[offsetIn(text, start):])
	})
}

// position searches backwards from a negative start, which counts from the end.
func position(c *call) expr {
	return strict(typeInt, c.as(c.text, c.text, c.long), func(_ *env, v []value) value {
		part, text, start, length := v[0].Bytes(), v[1].Bytes(), int64(1), lengthOf(v[1])
		if len(v) == 3 {
			start = place(v[2])
		}
		found := -1
		switch {
		case start == 0:
			c.at.failf("the search cannot start at 0. The first character is 1")
		case start > length+1, start < -length:
		case start < 0:
			found = bytes.LastIndex(text[:min(len(text), offsetIn(text, length+start)+len(part))], part)
		default:
			from := offsetIn(text, start-1)
			if found = bytes.Index(text[from:], part); found >= 0 {
				found += from
			}
		}
		if found < 0 {
			return intValue(0)
		}
		return intValue(1 + lengthOf(record.TextValue(text[:found])))
	})
}

func trim(c *call, side string) expr {
	args := c.as(c.text)
	if len(args) == 1 {
		args = []expr{constant(record.StringValue(" "), typeString), args[0]}
	}
	return strict2(typeString, args[0], args[1], func(_ *env, unwanted, v value) value {
		text, character := v.Bytes(), view(unwanted.Bytes())
		if utf8.RuneCountInString(character) != 1 {
			c.at.failf("TRIM removes one character, and not %s", quote(unwanted))
		}
		if side != "TRAILING" {
			text = bytes.TrimLeft(text, character)
		}
		if side != "LEADING" {
			text = bytes.TrimRight(text, character)
		}
		return record.TextValue(text)
	})
}

// replace finds empty text round every character, as Java does.
func replace(at pos, b, text, old, with []byte) []byte {
	for {
		checkText(at, len(b))
		before, after, found := bytes.Cut(text, old)
		if b = append(b, before...); !found {
			return b
		}
		if b, text = append(b, with...), after; len(old) > 0 {
			continue
		} else if len(text) == 0 {
			return b
		}
		_, size := utf8.DecodeRune(text)
		b, text = append(b, text[:size]...), text[size:]
	}
}

func overlay(c *call, args []expr) expr {
	return building(c, args, func(b []byte, v []value) []byte {
		text, start, length := v[0].Bytes(), place(v[2])-1, lengthOf(v[1])
		if len(v) == 4 {
			length = place(v[3])
		}
		if start < 0 || length < 0 {
			c.at.failf("the start must be at least 1, and the length at least 0")
		}
		return append(append(append(b, text[:offsetIn(text, start)]...), v[1].Bytes()...), text[offsetIn(text, start+length):]...)
	})
}

func repeat(c *call, text, count expr) expr {
	return building(c, []expr{text, count}, func(b []byte, v []value) []byte {
		count := int(min(max(long(v[1]), 0), MaxText+1))
		checkText(c.at, count*len(v[0].Bytes()))
		return append(b, bytes.Repeat(v[0].Bytes(), count)...)
	})
}
