// Package el compiles and evaluates NiFi's Expression Language.
//
// A property value is first expanded (Expand) and then compiled (Compile) into a tree of closures,
// which any number of goroutines may evaluate.
package el

import (
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"millrace/lang/unwind"
)

// Scope supplies the attributes that an expression reads, along with whatever stands behind them,
// such as fileSize and the environment. AttrNames lists those that a pattern may select.
type Scope interface {
	Attr(name string) (string, bool)
	AttrNames() []string
}

// Clock is an optional interface of a Scope that supplies the time of now().
type Clock interface{ Now() time.Time }

// State is an optional interface of a Scope that serves getStateValue, which is an error without it.
type State interface {
	StateValue(key string) (string, bool)
}

// Params looks a parameter up by name.
type Params func(name string) (value string, ok bool)

// Limits on an expression.
const (
	// MaxResult is the size in bytes of the longest text that an expression may build.
	MaxResult  = 64 << 20
	maxNesting = 100
	maxCalls   = 1000 // in one chain
)

// Error is a fault in an expression, found while compiling or evaluating it.
type Error struct {
	Line, Column int // counted from 1, in characters
	Err          error
}

func (e *Error) Error() string {
	if e.Line > 1 {
		return fmt.Sprintf("expression at line %d, column %d: %v", e.Line, e.Column, e.Err)
	}
	return fmt.Sprintf("expression at column %d: %v", e.Column, e.Err)
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// position is a byte offset in a property value.
type position struct {
	source string
	offset int
}

// fail unwinds to the exported function in progress, so that closures need not pass errors along.
func (p position) fail(format string, args ...any) {
	before := p.source[:min(p.offset, len(p.source))]
	line := before[strings.LastIndexByte(before, '\n')+1:]
	unwind.With(&Error{strings.Count(before, "\n") + 1, utf8.RuneCountInString(line) + 1, fmt.Errorf(format, args...)})
}

// Template is a compiled property value. It is safe for concurrent use.
type Template struct {
	parts      []*node // literal text and expressions
	whole      *node
	attributes []string
	lookups    Lookups
}

// Lookups are the names that a template can ask its scope for.
type Lookups struct {
	Names    []string
	Computed bool // it can ask for others, which only a run tells
}

// Lookups returns what the template can ask for by name. Its slice is read-only.
func (t *Template) Lookups() Lookups { return t.lookups }

// Attributes returns the names that stand as the subjects of expressions, in the order of the text. The slice is read-only.
func (t *Template) Attributes() []string { return t.attributes }

// Compile parses a whole property value: literal text with ${...} in it. It resolves the parameter
// references that stand inside expressions; params may be nil. An error is an *Error.
func Compile(text string, params Params) (t *Template, err error) {
	defer unwind.Catch(&err)
	c := &compiler{source: text, params: params}
	t = c.template()
	t.attributes, t.lookups = c.attributes, c.lookups
	return t, nil
}

// Eval returns the template's text, in which a null result is empty. s may be nil.
func (t *Template) Eval(s Scope) (text string, err error) {
	defer unwind.Catch(&err)
	return t.whole.eval(env{scope: s}).String(), nil
}

// EvalBool reports whether the template's text is "true", ignoring case and surrounding spaces.
func (t *Template) EvalBool(s Scope) (ok bool, err error) {
	defer unwind.Catch(&err)
	return t.whole.eval(env{scope: s}).isTrue(), nil
}

// EvalEscaped is Eval with escape applied to each expression's result, unless that is null.
// Literal text is left alone.
func (t *Template) EvalEscaped(s Scope, escape func(string) string) (text string, err error) {
	if escape == nil {
		return t.Eval(s)
	}
	defer unwind.Catch(&err)
	var out strings.Builder
	for _, part := range t.parts {
		v := part.eval(env{scope: s})
		text := v.String()
		if !part.literal && v.kind != kindNull {
			text = escape(text)
		}
		position{}.checkSize(out.Len() + len(text))
		out.WriteString(text)
	}
	return out.String(), nil
}

// A Part is a stretch of a template's result.
type Part struct {
	Text   string
	Source string // the expression that gave it, or "" for text that was written around the expressions
}

// EvalParts is Eval for a language in which what an expression gives is not to be read like the text around it.
func (t *Template) EvalParts(s Scope) (parts []Part, err error) {
	defer unwind.Catch(&err)
	size := 0
	for _, part := range t.parts {
		text := part.eval(env{scope: s}).String()
		size += len(text)
		position{}.checkSize(size)
		parts = append(parts, Part{text, part.source})
	}
	return parts, nil
}

// Constant returns the value of a template that has no expression.
func (t *Template) Constant() (string, bool) {
	if !t.whole.literal {
		return "", false
	}
	return t.whole.eval(env{}).s, true
}

// CheckBool returns nil if the template is one expression, with nothing around it, whose type is Boolean.
func (t *Template) CheckBool() error {
	switch {
	case t.whole.literal:
		return errors.New("the value has no expression; write one that is true or false, like ${size:gt(10)}")
	case len(t.parts) > 1:
		return errors.New("the value must be a single expression, with no text or spaces around it; combine tests with :and() or :or()")
	case t.whole.typ != Boolean:
		return fmt.Errorf("the expression gives a result of type %s, not true or false; end it with a test such as :equals('true')", t.whole.typ)
	}
	return nil
}
