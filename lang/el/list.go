package el

import (
	"slices"
	"strings"
	"unicode/utf8"
)

var listFunctions = []Function{
	define(":getDelimitedField(index, delimiter?, quote?, escape?, strip?)", Text,
		"One field of a CSV-like line, counted from 1. The defaults are a comma, a double quote and a backslash; strip removes quotes and escapes.", getDelimitedField),
	define(":unique(delimiter)", Text, "The list without repeats, in order of first occurrence.", editList(unique)),
	define(":compactDelimitedList(delimiter)", Text, "The list without its empty items.", editList(func(items []string) []string {
		return slices.DeleteFunc(items, func(item string) bool { return item == "" })
	})),
	define(":trimDelimitedList(delimiter)", Text, "The list without the empty items at its ends.", editList(trimList)),
}

func editList(edit func([]string) []string) func(*call) evalFunc {
	return func(c *call) evalFunc {
		delimiter := c.text(1)
		return c.onText(text(""), func(e env, s string) value {
			if d := delimiter(e).s; d != "" {
				s = strings.Join(edit(strings.Split(s, d)), d)
			}
			return text(s)
		})
	}
}

func unique(items []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(items, func(item string) bool {
		repeated := seen[item]
		seen[item] = true
		return repeated
	})
}

func trimList(items []string) []string {
	for len(items) > 0 && items[0] == "" {
		items = items[1:]
	}
	for len(items) > 0 && items[len(items)-1] == "" {
		items = items[:len(items)-1]
	}
	return items
}

func getDelimitedField(c *call) evalFunc {
	char := func(i int, fallback string) func(env) rune {
		arg := c.textOr(i, text(fallback))
		return func(e env) rune {
			s := arg(e).s
			r, size := utf8.DecodeRuneInString(s)
			if size == 0 || size != len(s) {
				c.fail("%s is %.40q, and must be one character", c.nameOf(i), s)
			}
			return r
		}
	}
	index, delimiter, quote, escape := c.required(1, c.whole(1)), char(2, ","), char(3, `"`), char(4, `\`)
	strip := func(env) value { return null }
	if c.has(5) {
		strip = c.boolean(5)
	}
	return c.onText(text(""), func(e env, s string) value {
		if s == "" {
			return text("")
		}
		n := index(e).n
		if n < 1 {
			return text("")
		}
		d := dialect{delimiter(e), quote(e), escape(e)}
		if d.delimiter == d.quote || d.delimiter == d.escape || d.quote == d.escape {
			c.fail("the delimiter, the quote and the escape must be three different characters")
		}
		if s = d.field(s, n); strip(e).isTrue() {
			s = d.strip(s)
		}
		return text(s)
	})
}

type dialect struct{ delimiter, quote, escape rune }

func (d dialect) field(line string, n int64) string {
	start, quoted, escaped := 0, false, false
	for i, r := range line {
		switch {
		case escaped:
			escaped = false
		case r == d.escape:
			escaped = true
		case r == d.quote:
			quoted = !quoted
		case r == d.delimiter && !quoted:
			if n == 1 {
				return line[start:i]
			}
			n, start = n-1, i+utf8.RuneLen(r)
		}
	}
	if n > 1 {
		return ""
	}
	return line[start:]
}

// strip drops every escape character, even an escaped one, as NiFi does.
func (d dialect) strip(field string) string {
	escaped := false
	return strings.Map(func(r rune) rune {
		drop := r == d.escape || r == d.quote && !escaped
		if escaped = r == d.escape && !escaped; drop {
			return -1
		}
		return r
	}, field)
}
