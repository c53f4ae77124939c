package recordpath

import (
	"bytes"
	"unicode"

	"millrace/lang/javaregex"
	"millrace/record"
)

var filterFunctions = []Function{
	{Name: "contains", Args: "text, part", MinArgs: 2, MaxArgs: 2, test: textTest(bytes.Contains),
		Doc: "Whether the text contains the part."},
	{Name: "startsWith", Args: "text, prefix", MinArgs: 2, MaxArgs: 2, test: textTest(bytes.HasPrefix),
		Doc: "Whether the text starts with the prefix."},
	{Name: "endsWith", Args: "text, suffix", MinArgs: 2, MaxArgs: 2, test: textTest(bytes.HasSuffix),
		Doc: "Whether the text ends with the suffix."},
	{Name: "containsRegex", Args: "text, pattern", MinArgs: 2, MaxArgs: 2, test: patternTest((*javaregex.Regexp).Find), takesPattern: true,
		Doc: "Whether a Java regular expression matches some part of the text."},
	{Name: "matchesRegex", Args: "text, pattern", MinArgs: 2, MaxArgs: 2, test: patternTest((*javaregex.Regexp).Matches), takesPattern: true,
		Doc: "Whether a Java regular expression matches all of the text."},
	{Name: "isEmpty", Args: "text", MinArgs: 1, MaxArgs: 1, test: isEmpty,
		Doc: "Whether the text is null or has no characters."},
	{Name: "isBlank", Args: "text", MinArgs: 1, MaxArgs: 1, test: isBlank,
		Doc: "Whether the text is null or has only white space."},
	{Name: "not", Args: "condition", MinArgs: 1, MaxArgs: 1, test: not, takesCondition: true,
		Doc: "The opposite of a comparison, or of one of the functions above."},
}

func isCondition(x expr) bool {
	if c, ok := x.(*callExpr); ok {
		return c.fn.test != nil
	}
	_, ok := x.(*comparison)
	return ok
}

func textTest(holds func(text, other []byte) bool) func(call, record.Value) bool {
	return func(c call, v record.Value) bool {
		other, ok := c.textArg(1)
		return ok && !v.IsNull() && holds(c.text(v), other)
	}
}

func patternTest(match func(*javaregex.Regexp, string) (bool, error)) func(call, record.Value) bool {
	return func(c call, v record.Value) bool {
		re := c.pattern()
		if re == nil || v.IsNull() {
			return false
		}
		found, err := match(re, string(c.text(v)))
		if err != nil {
			c.refuse("%w", err)
		}
		return found
	}
}

func isEmpty(c call, v record.Value) bool { return v.IsNull() || len(c.text(v)) == 0 }
func not(_ call, v record.Value) bool     { return !v.Bool() }

func isBlank(c call, v record.Value) bool {
	return v.IsNull() || len(bytes.TrimLeftFunc(c.text(v), isJavaSpace)) == 0
}

// isJavaSpace is Character.isWhitespace, which leaves out the spaces that do not break.
func isJavaSpace(r rune) bool {
	switch r {
	case '\u0085', '\u00a0', '\u2007', '\u202f':
		return false
	}
	return unicode.IsSpace(r) || 0x1c <= r && r <= 0x1f
}

type operator struct {
	symbol string
	holds  func(e *Evaluator, left, right record.Value) bool // neither is null
}

// A longer symbol comes before its prefix.
var operators = []operator{
	{"=", equal},
	{"!=", notEqual},
	{"<=", ordered(func(order int) bool { return order <= 0 })},
	{">=", ordered(func(order int) bool { return order >= 0 })},
	{"<", ordered(func(order int) bool { return order < 0 })},
	{">", ordered(func(order int) bool { return order > 0 })},
}

func equal(e *Evaluator, left, right record.Value) bool {
	if left.Kind().IsNumber() != right.Kind().IsNumber() {
		return bytes.Equal(e.text(left), e.text(right))
	}
	return left.Equal(right)
}

// notEqual is not the opposite of equal: as in NiFi, a number differs only from another number.
func notEqual(_ *Evaluator, left, right record.Value) bool {
	return left.Kind().IsNumber() == right.Kind().IsNumber() && !left.Equal(right)
}

func ordered(accept func(order int) bool) func(*Evaluator, record.Value, record.Value) bool {
	return func(e *Evaluator, left, right record.Value) bool {
		a, leftIsNumber := e.number(left)
		b, rightIsNumber := e.number(right)
		return leftIsNumber && rightIsNumber && accept(record.CompareNumbers(a, b))
	}
}

// A comparison gives a boolean for each result on its left, against the first value on its right that is not null.
// Without such a value it gives nothing.
type comparison struct {
	left  expr
	op    *operator
	right expr
}

func (c *comparison) eval(e *Evaluator, current *Result) {
	var right record.Value
	m := e.mark()
	for _, r := range e.results(c.right, current) {
		if right = r.Value; !right.IsNull() {
			break
		}
	}
	if e.release(m); right.IsNull() {
		return
	}
	c.left.eval(e, current)
	e.expand(m.stack, func(left *Result) {
		holds := !left.Value.IsNull() && c.op.holds(e, left.Value, right)
		e.pushComputed(c.op.symbol, record.BoolValue(holds), record.TypeOf(record.KindBool))
	})
}
