package jsonpath

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"millrace/lang/javaregex"
	"millrace/lang/jsontree"
	"millrace/lang/unwind"
)

// Limits on a path, which bound the recursion of compiling and of evaluating it.
const (
	maxNesting = 100
	maxSteps   = 1000
)

// syntaxError unwinds the parser.
type syntaxError struct{ cause string }

type parser struct {
	text  string
	pos   int
	depth int

	looksBack bool
}

// Compile parses a path. One that starts with neither $ nor @ is read as if after "$.".
func Compile(text string) (path *Path, err error) {
	p := &parser{text: strings.TrimRight(text, " ")}
	defer unwind.On(func(e syntaxError) {
		err = fmt.Errorf("JSON path %.200q, column %d: %s", text, utf8.RuneCountInString(p.text[:p.pos])+1, e.cause)
	})
	if p.skipSpace(); p.peek() == 0 {
		p.fail("the path is empty")
	}
	path = p.path("")
	if p.pos < len(p.text) {
		p.fail("unexpected text")
	}
	path.looksBack = p.looksBack
	return path, nil
}

func (p *parser) fail(format string, args ...any) { panic(syntaxError{fmt.Sprintf(format, args...)}) }

// peek returns 0 at the end.
func (p *parser) peek() byte {
	if p.pos == len(p.text) {
		return 0
	}
	return p.text[p.pos]
}

func (p *parser) at(chars string) bool {
	return p.pos < len(p.text) && strings.IndexByte(chars, p.peek()) >= 0
}

func (p *parser) while(keep func() bool) string {
	start := p.pos
	for p.pos < len(p.text) && keep() {
		p.pos++
	}
	return p.text[start:p.pos]
}

func (p *parser) span(chars string) string { return p.while(func() bool { return p.at(chars) }) }
func (p *parser) skipSpace()               { p.span(" \t\r\n") }

func (p *parser) take(word string) bool {
	if !strings.HasPrefix(p.text[p.pos:], word) {
		return false
	}
	p.pos += len(word)
	return true
}

// accept is take after any spaces.
func (p *parser) accept(word string) bool {
	p.skipSpace()
	return p.take(word)
}

func (p *parser) expect(word string) {
	if !p.accept(word) {
		p.fail("expected %s", word)
	}
}

// list reads items between commas, and then the closer.
func (p *parser) list(closer string, item func()) {
	for more := !p.accept(closer); more; {
		p.skipSpace()
		item()
		if more = p.accept(","); !more {
			p.expect(closer)
		}
	}
}

func (p *parser) nest() func() {
	if p.depth++; p.depth > maxNesting {
		p.fail("the path nests deeper than %d", maxNesting)
	}
	return func() { p.depth-- }
}

// path reads steps up to the end, or to one of the stop characters.
func (p *parser) path(stop string) *Path {
	defer p.nest()()
	start, fromRoot := p.pos, p.peek() != '@'
	done := func() bool { return p.pos == len(p.text) || p.at(stop) }
	if p.at("$@") {
		if p.pos++; !done() && !p.at(".[") {
			p.fail("expected . or [")
		}
	}
	var steps []step
	for !done() {
		if p.take("..") || p.pos == start && p.take(".") {
			steps = append(steps, step{kind: scan})
		} else {
			p.take(".")
		}
		if done() || p.at(".") {
			p.fail("expected a name after the dot")
		}
		if steps = append(steps, p.step(stop)); len(steps) > maxSteps {
			p.fail("the path has more than %d steps", maxSteps)
		}
	}
	text, last := p.text[start:p.pos], len(steps)-1
	if last > 1 && steps[0].kind == scan && steps[last].kind == call {
		// After a leading deep scan, a function takes all that was found, in place of its arguments.
		steps[last].args = []operand{{path: newPath(text, true, steps[:last])}}
		steps = steps[last:]
	}
	return newPath(text, fromRoot, steps)
}

func (p *parser) step(stop string) step {
	switch {
	case p.take("*"):
		return step{kind: wildcard}
	case p.take("["):
		return p.bracket()
	}
	name := p.while(func() bool { return !p.at(".[( ") && !p.at(stop) })
	if p.at(" ") && !p.at(stop) {
		p.fail("a name with a space needs brackets, like ['first name']")
	}
	if !p.take("(") {
		return step{kind: members, names: []string{name}}
	}
	s := step{kind: call, function: functions[name]}
	if s.function == nil {
		// Jayway accepts the path, and fails only where it reaches the function.
		s.function = func(*document, *Value, []operand) (*Value, error) {
			return nil, fmt.Errorf("JSON paths have no function %q", name)
		}
	}
	p.list(")", func() {
		p.looksBack = p.looksBack || p.at("@") // in an argument, it stands for the root too
		s.args = append(s.args, p.operand(" ,)"))
	})
	return s
}

func (p *parser) bracket() (s step) {
	switch p.skipSpace(); {
	case p.at(`'"`):
		p.list("]", func() { s.names = append(s.names, p.quoted()) })
		return s
	case p.take("*"):
		s.kind = wildcard
	case p.take("?"):
		p.expect("(")
		s.kind, s.filter = filter, forgiving(p.or())
		p.expect(")")
	default:
		first := p.integer()
		if !p.take(":") {
			return p.indexes(first)
		}
		if s.kind, s.from, s.to = slice, first, p.integer(); s.from == nil && s.to == nil {
			p.fail("a slice needs a start or an end")
		}
		if p.take(":") {
			p.integer() // Jayway reads a step and ignores it
		}
	}
	p.expect("]")
	return s
}

func (p *parser) indexes(next *int) step {
	for s := (step{kind: elements}); ; next = p.integer() {
		if next == nil {
			p.fail("expected an index, a slice, a quoted name, * or a filter")
		}
		if s.indexes = append(s.indexes, *next); !p.accept(",") {
			p.expect("]")
			return s
		}
		p.skipSpace()
	}
}

// integer returns nil if there is none.
func (p *parser) integer() *int {
	text := p.span("-0123456789")
	if text == "" {
		return nil
	}
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		p.fail("%s is not an index", text)
	}
	return new(int(n))
}

func (p *parser) quoted() string {
	if !p.at(`'"`) {
		p.fail("expected a quoted name")
	}
	quote := string(p.peek())
	p.pos++
	var units []uint16
	for !p.take(quote) {
		escaped := p.take(`\`)
		r, size := utf8.DecodeRuneInString(p.text[p.pos:])
		if p.pos += size; size == 0 {
			p.fail("the quote is never closed")
		}
		if i := strings.IndexRune("bfnrt", r); escaped && i >= 0 {
			r = rune("\b\f\n\r\t"[i])
		} else if escaped && r == 'u' {
			unit, err := strconv.ParseUint(p.text[p.pos:min(p.pos+4, len(p.text))], 16, 16)
			if err != nil || p.pos+4 > len(p.text) {
				p.fail(`\u needs four hexadecimal digits`)
			}
			units, p.pos = append(units, uint16(unit)), p.pos+4
			continue
		}
		units = utf16.AppendRune(units, r)
	}
	return string(utf16.Decode(units))
}

func (p *parser) chain(symbol string, term func() predicate) predicate {
	terms := []predicate{term()}
	for p.accept(symbol) {
		terms = append(terms, term())
	}
	return until(symbol == "||", terms)
}

func (p *parser) or() predicate {
	return p.chain("||", func() predicate { return p.chain("&&", p.term) })
}

func (p *parser) term() predicate {
	defer p.nest()()
	switch {
	case p.accept("!"):
		return not(p.term())
	case p.accept("("):
		inner := p.or()
		p.expect(")")
		return inner
	}
	const symbols, stop = "<>=~!", " <>=~!)&|"
	left := p.operand(stop)
	p.skipSpace()
	name := p.span(symbols)
	if name == "" {
		name = strings.ToLower(p.while(func() bool { return p.peek()|0x20 >= 'a' && p.peek()|0x20 <= 'z' }))
	}
	op, known := operators[name]
	switch {
	case name == "" && left.path != nil:
		return exists(left)
	case !known && name != "=~":
		p.fail("expected an operator such as ==, <, =~ or in")
	}
	p.skipSpace()
	switch right := p.operand(stop); {
	case known:
		return compare(left, op, right)
	case right.pattern != nil:
		return matches(left, right.pattern)
	case left.pattern != nil:
		return matches(right, left.pattern)
	}
	return func(*document, *Value) (bool, error) { return false, nil }
}

func (p *parser) operand(stop string) operand {
	switch {
	case p.at("$@"):
		p.looksBack = p.looksBack || p.at("$")
		return operand{path: p.path(stop)}
	case p.take("/"):
		return operand{pattern: p.pattern()}
	}
	return operand{literal: p.literal(false)}
}

func (p *parser) pattern() *javaregex.Regexp {
	escaped := false
	source := p.while(func() bool {
		closes := !escaped && p.at("/")
		escaped = !escaped && p.at(`\`)
		return !closes
	})
	p.expect("/")
	re, err := javaregex.Compile("(?" + p.span("dixmsuU") + ")" + source)
	if err != nil {
		p.fail("%v", err)
	}
	return re
}

var numberSyntax = regexp.MustCompile(`^(-?)0*(\d*)(?:\.(\d*))?([eE][-+]?\d{1,5})?$`)

// literal reads JSON, with either kind of quote. Inside an array or an object, a bare word is a string.
func (p *parser) literal(nested bool) *Value {
	defer p.nest()()
	v := &Value{Kind: jsontree.Array}
	switch {
	case p.at(`'"`):
		return jsontree.NewString(p.quoted())
	case p.take("["):
		p.list("]", func() { v.Items = append(v.Items, p.literal(true)) })
		return v
	case p.take("{"):
		v.Kind = jsontree.Object
		p.list("}", func() {
			key := p.literal(true).Text
			p.expect(":")
			p.skipSpace()
			v.Put(key, p.literal(true))
		})
		return v
	}
	word := p.while(func() bool { return !p.at(" \t\r\n,:]})<>=!&|") })
	switch m := numberSyntax.FindStringSubmatch(word); {
	case word == "null":
		return jsontree.NewNull()
	case word == "true" || word == "false":
		return jsontree.NewBool(word == "true")
	case m != nil && strings.ContainsAny(strings.TrimSuffix(word, m[4]), "0123456789"):
		// Respelled as JSON, which has no "007", ".5" or "5.".
		return &Value{Kind: jsontree.Number, Text: m[1] + cmp.Or(m[2], "0") + strings.TrimSuffix("."+m[3], ".") + m[4]}
	case !nested || word == "":
		p.fail("expected a path, a number, a quoted text, true, false or null")
	}
	return jsontree.NewString(word)
}
