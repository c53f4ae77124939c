package el

import (
	"errors"
	"fmt"
	"strings"

	"millrace/lang/javaregex"
	"millrace/lang/javastring"
)

var searchFunctions = []Function{
	define(":startsWith(text)", Boolean, "True if the subject starts with the text.", testText(strings.HasPrefix)),
	define(":endsWith(text)", Boolean, "True if the subject ends with the text.", testText(strings.HasSuffix)),
	define(":contains(text)", Boolean, "True if the text occurs in the subject.", testText(strings.Contains)),
	define(":indexOf(text)", Whole, "The position of the first occurrence, counted from 0, or -1.", indexOf(strings.Index)),
	define(":lastIndexOf(text)", Whole, "The position of the last occurrence, or -1.", indexOf(strings.LastIndex)),
	define(":find(regex)", Boolean, "True if some part of the subject matches.", testRegex((*javaregex.Regexp).Find)),
	define(":matches(regex)", Boolean, "True if the whole subject matches.", testRegex((*javaregex.Regexp).Matches)),
	define(":replace(text, replacement)", Text, "Replaces every occurrence of plain text.", replace),
	define(":replaceFirst(regex, replacement)", Text, "Replaces the first match. $1 in the replacement stands for a group.", replaceRegex(1)),
	define(":replaceAll(regex, replacement)", Text, "Replaces every match. $1 in the replacement stands for a group.", replaceRegex(-1)),
	define(":replaceByPattern(mappings)", Text, "Given 'regex:value,regex:value', the value of the first regex that matches the whole subject, or else the subject.", replaceByPattern),
}

func indexOf(index func(s, mark string) int) func(*call) evalFunc {
	return func(c *call) evalFunc {
		mark := c.requiredText(1)
		return c.onText(whole(-1), func(e env, s string) value {
			if i := index(s, mark(e).s); i >= 0 {
				return whole(int64(javastring.Length(s[:i])))
			}
			return whole(-1)
		})
	}
}

func testRegex(holds func(*javaregex.Regexp, string) (bool, error)) func(*call) evalFunc {
	return func(c *call) evalFunc {
		pattern := prepare(c, 1, true, javaregex.Compile)
		return c.onText(boolean(false), func(e env, s string) value {
			p := pattern(e)
			if p == nil {
				return boolean(false)
			}
			ok, err := holds(p.need(c, 1), s)
			c.check(err)
			return boolean(ok)
		})
	}
}

func replace(c *call) evalFunc {
	search, replacement := c.requiredText(1), c.requiredText(2)
	return c.onText(null, func(e env, s string) value {
		from, to := search(e).s, replacement(e).s
		if len(to) > len(from) {
			growth := int64(strings.Count(s, from)) * int64(len(to)-len(from))
			c.checkSize(len(s) + int(min(growth, MaxResult+1)))
		}
		return text(strings.ReplaceAll(s, from, to))
	})
}

// replacer is a pattern, with its replacement if that is constant and well formed.
type replacer struct {
	re    *javaregex.Regexp
	fixed *javaregex.Replacement
}

func replaceRegex(count int) func(*call) evalFunc {
	return func(c *call) evalFunc {
		replacement := c.text(2)
		pattern := prepare(c, 1, false, func(source string) (r replacer, err error) {
			if r.re, err = javaregex.Compile(source); err == nil && c.args[2].constant && replacement(env{}) != null {
				r.fixed, _ = r.re.Replacement(replacement(env{}).s) // a fault is reported once there is a match
			}
			return r, err
		})
		return c.onText(null, func(e env, s string) value {
			out, err := pattern(e).need(c, 1).apply(s, replacement(e), count)
			if errors.Is(err, javaregex.ErrTooLong) {
				c.checkSize(MaxResult + 1)
			}
			c.check(err)
			return text(out)
		})
	}
}

func (r replacer) apply(s string, replacement value, count int) (string, error) {
	if r.fixed != nil {
		return r.fixed.Apply(s, count, MaxResult)
	}
	if replacement != null {
		return r.re.Replace(s, replacement.s, count, MaxResult)
	}
	found, err := r.re.Find(s)
	if found || count == 1 {
		err = errors.New("the replacement is null; it may name a missing attribute")
	}
	return s, err
}

type mapping struct {
	pattern *javaregex.Regexp
	result  string
}

// parseMappings passes over a pair with a blank side or a malformed pattern, as NiFi does.
func parseMappings(s string) (list []mapping, err error) {
	if s = strings.TrimRight(s, ","); isBlank(s) {
		return nil, nil
	}
	for pair := range strings.SplitSeq(s, ",") {
		sides := strings.Split(strings.TrimRight(javastring.Trim(pair), ":"), ":")
		if len(sides) < 2 {
			return nil, fmt.Errorf("%.40q is not of the form regex:value", pair)
		}
		if re, err := javaregex.Compile(sides[0]); err == nil && !isBlank(sides[0]) && !isBlank(sides[1]) {
			list = append(list, mapping{re, sides[1]})
		}
	}
	return list, nil
}

func replaceByPattern(c *call) evalFunc {
	mappings := prepare(c, 1, c.args[1].literal && c.args[1].eval(env{}) != null, parseMappings)
	return c.onText(null, func(e env, s string) value {
		p := mappings(e)
		if p == nil {
			return text(s)
		}
		for _, m := range p.need(c, 1) {
			ok, err := m.pattern.Matches(s)
			if c.check(err); ok {
				return text(m.result)
			}
		}
		return text(s)
	})
}
