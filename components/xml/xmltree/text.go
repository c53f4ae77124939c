package xmltree

import (
	"math"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"millrace/lang/javaregex"
	"millrace/lang/unwind"
)

func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(spaces, r) })
}

func substringAfter(c invocation) item {
	_, after, _ := strings.Cut(c.text(0), c.text(1))
	return after
}

func substring(c invocation) item {
	from, to, position := round(toDouble(c.value(1))), math.Inf(1), 0.0
	if len(c.args) == 3 {
		to = from + round(toDouble(c.value(2)))
	}
	return strings.Map(func(r rune) rune {
		if position++; position >= from && position < to {
			return r
		}
		return -1
	}, c.text(0))
}

func translate(c invocation) item {
	changes, to := map[rune]rune{}, []rune(c.text(2))
	for i, r := range slices.Backward([]rune(c.text(1))) {
		if changes[r] = -1; i < len(to) {
			changes[r] = to[i]
		}
	}
	return strings.Map(func(r rune) rune {
		if changed, ok := changes[r]; ok {
			return changed
		}
		return r
	}, c.text(0))
}

func concat(c invocation) item {
	parts := make([]item, len(c.args))
	for i, arg := range c.args {
		parts[i] = only(arg)
	}
	return c.join(parts, "")
}

func (e *evaluation) join(parts []item, separator string) string {
	var out strings.Builder
	size := 0
	for i, part := range parts {
		text := textOf(e.atom(part))
		if e.grow(&size, len(separator)+len(text)); i > 0 {
			out.WriteString(separator)
		}
		out.WriteString(text)
	}
	return out.String()
}

var patterns, _ = lru.New[string, *javaregex.Regexp](64) // only a size of 0 fails

// pattern compiles the second argument, in Java's syntax, with the flags of another.
func (c invocation) pattern(flags int) *javaregex.Regexp {
	source := "(?u" + c.text(flags) + ")" + c.text(1)
	re, known := patterns.Get(source)
	if !known {
		re = must(javaregex.Compile(source))
		patterns.Add(source, re)
	}
	return re
}

func must[T any](v T, err error) T {
	if err != nil {
		unwind.With(err)
	}
	return v
}

func matches(c invocation) item { return must(c.pattern(2).Find(c.text(0))) }

func replace(c invocation) item {
	return must(c.pattern(3).Replace(c.text(0), c.text(2), -1, maxSequence))
}

func tokenizeText(c invocation) item {
	text, size := c.text(0), 0
	parts := words(text)
	if len(c.args) > 1 && text != "" {
		parts = must(c.pattern(2).Split(text, -1))
	}
	items := make([]item, len(parts))
	for i, part := range parts {
		items[i] = part
		c.grow(&size, cost(part))
	}
	return items
}
