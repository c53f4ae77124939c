package recordpath

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"millrace/record"
)

// Compile parses a path. A fault in it is an [*Error].
func Compile(text string) (*Path, error) {
	if len(text) > MaxLength {
		return nil, &Error{1, fmt.Errorf("the path is longer than %d KB", MaxLength>>10)}
	}
	p := parser{text: text}
	x := p.comparison()
	if p.peek(); p.pos < len(text) {
		p.expected("the end of the path")
	}
	if p.err != nil {
		return nil, p.err
	}
	return &Path{text, x}, nil
}

// After a fault the parser is at the end of the text, so every loop stops.
type parser struct {
	text  string
	pos   int
	depth int
	err   error

	counted, characters int // the characters in text[:counted]
}

const (
	spaces   = " \t\n\r\f"
	notInner = spaces + `/[]*"',=?<>()`
	notFirst = notInner + "0123456789.-"
)

// column returns the column of the next token.
func (p *parser) column() int {
	p.peek()
	p.characters += utf8.RuneCountInString(p.text[p.counted:p.pos])
	p.counted = p.pos
	return p.characters + 1
}

func (p *parser) failAt(column int, format string, args ...any) {
	if p.err == nil {
		p.err = &Error{column, fmt.Errorf(format, args...)}
	}
	p.pos = len(p.text)
}

func (p *parser) expected(what string) {
	column, found := p.column(), "the path ends"
	if p.pos < len(p.text) {
		found = "found " + record.Quote(p.text[p.pos:])
	}
	p.failAt(column, "expected %s, but %s", what, found)
}

// peek skips spaces and returns the next byte, or 0 at the end.
func (p *parser) peek() byte {
	for ; p.pos < len(p.text); p.pos++ {
		if c := p.text[p.pos]; strings.IndexByte(spaces, c) < 0 {
			return c
		}
	}
	return 0
}

func (p *parser) take(token string) bool {
	if p.peek(); !strings.HasPrefix(p.text[p.pos:], token) {
		return false
	}
	p.pos += len(token)
	return true
}

func (p *parser) need(token string) {
	if !p.take(token) {
		p.expected(strconv.Quote(token))
	}
}

func isQuote(c byte) bool      { return c == '\'' || c == '"' }
func startsNumber(c byte) bool { return c == '-' || '0' <= c && c <= '9' }

// comparison reads an operand and, if an operator follows, another.
func (p *parser) comparison() expr {
	left := p.operand()
	for i := range operators {
		if p.take(operators[i].symbol) {
			return &comparison{left, &operators[i], p.operand()}
		}
	}
	return left
}

func (p *parser) condition() expr {
	column := p.column()
	x := p.comparison()
	if !isCondition(x) {
		p.failAt(column, "expected a condition, such as ./qty > 2 or isEmpty(./name)")
	}
	return x
}

func (p *parser) operand() expr {
	column := p.column()
	if p.depth++; p.depth > MaxNesting {
		p.failAt(column, "the path nests more than %d levels deep", MaxNesting)
	}
	defer func() { p.depth-- }()
	switch c := p.peek(); {
	case isQuote(c):
		return constant(record.StringValue(p.quoted()), column)
	case startsNumber(c):
		return constant(p.numberLiteral(column), column)
	case c == '/' || c == '.' || c == '[':
		return p.chain(column)
	}
	return p.call(column)
}

func constant(v record.Value, column int) expr {
	return &literal{Result{Value: v, Type: record.TypeOf(v.Kind()), Index: -1, Computed: true}, column}
}

func (p *parser) numberLiteral(column int) record.Value {
	n := p.integer(64)
	if p.take(".") {
		p.failAt(column, "a number with a fraction needs quotes, as in '1.5'")
	}
	if n == int64(int32(n)) {
		return record.IntValue(int32(n))
	}
	return record.LongValue(n)
}

func (p *parser) integer(bits int) int64 {
	column := p.column()
	rest := p.text[p.pos:]
	digits := strings.TrimPrefix(rest, "-")
	after := strings.TrimLeft(digits, "0123456789")
	if len(after) == len(digits) {
		p.expected("a number")
		return 0
	}
	p.pos += len(rest) - len(after)
	n, err := strconv.ParseInt(rest[:len(rest)-len(after)], 10, bits)
	if err != nil {
		p.failAt(column, "the number is too large")
	}
	return n
}

var escapes = map[byte]byte{'"': '"', '\'': '\'', 'r': '\r', 'n': '\n', 't': '\t'}

// quoted reads a string. As in NiFi, any other backslash stays, even a doubled one, so patterns need no doubling.
func (p *parser) quoted() string {
	column := p.column()
	var s []byte
	for i := p.pos + 1; i < len(p.text); i++ {
		switch c := p.text[i]; {
		case c == p.text[p.pos]:
			p.pos = i + 1
			return string(s)
		case c != '\\' || i+1 == len(p.text):
			s = append(s, c)
		case escapes[p.text[i+1]] != 0:
			i++
			s = append(s, escapes[p.text[i]])
		default:
			i++
			s = append(s, c, p.text[i])
		}
	}
	p.failAt(column, "the quote is never closed")
	return ""
}

// name reads a bare name, or nothing.
func (p *parser) name() string {
	p.peek()
	start, stops := p.pos, notFirst
	for p.pos < len(p.text) && strings.IndexByte(stops, p.text[p.pos]) < 0 && !strings.HasPrefix(p.text[p.pos:], "!=") {
		p.pos, stops = p.pos+1, notInner
	}
	return p.text[start:p.pos]
}

func (p *parser) call(column int) expr {
	name := p.name()
	if name == "" {
		p.expected("a path, a function or a constant")
		return nil
	}
	if !p.take("(") {
		p.failAt(column, `%s is neither a path, which starts with "/", nor a call`, record.Quote(name))
	}
	fn := lookup(name)
	if fn == nil {
		p.failAt(column, "there is no function %s", record.Quote(name))
		return nil
	}
	c := &callExpr{fn: fn, column: column}
	for more := p.peek() != ')'; more; more = p.take(",") {
		if fn.takesCondition {
			c.args = append(c.args, p.condition())
		} else {
			c.args = append(c.args, p.operand())
		}
	}
	if p.need(")"); p.err == nil {
		if err := c.check(); err != nil {
			p.failAt(column, "%s: %w", name, err)
		}
	}
	return c
}

func (p *parser) chain(column int) expr {
	c := &chain{column: column}
	if p.take("..") {
		c.relative, c.steps = true, []step{parentStep}
	} else {
		c.relative = p.take(".")
	}
	for {
		switch {
		case p.take("//"):
			d := descent{all: p.take("*")}
			if !d.all {
				d.name = p.fieldName()
			}
			c.steps = append(c.steps, d.step)
		case p.take("/"):
			if !c.relative && c.steps == nil && p.endsOperand() {
				return c
			}
			c.steps = append(c.steps, p.child())
		case p.take("["):
			c.steps = append(c.steps, p.bracket())
			p.need("]")
		default:
			return c
		}
	}
}

func (p *parser) endsOperand() bool {
	c := p.peek()
	return p.pos == len(p.text) || strings.IndexByte("],)=<>", c) >= 0 || strings.HasPrefix(p.text[p.pos:], "!=")
}

func (p *parser) child() step {
	switch {
	case p.take("*"):
		return childrenStep
	case p.take(".."):
		return parentStep
	case p.take("."):
		return selfStep
	}
	return childStep(p.fieldName())
}

func (p *parser) fieldName() string {
	if isQuote(p.peek()) {
		return p.quoted()
	}
	name := p.name()
	if name == "" {
		p.expected("a field's name (in quotes, if it starts with a digit or a sign)")
	}
	return name
}

// bracket reads what follows "[". A constant starts a list of keys or indexes, unless an operator follows it.
func (p *parser) bracket() step {
	start := *p
	switch c := p.peek(); {
	case p.take("*"):
		return everyStep
	case isQuote(c):
		if p.quoted(); !p.atOperator() {
			*p = start
			return p.keys()
		}
	case startsNumber(c):
		if p.integer(64); !p.atOperator() {
			*p = start
			return p.indexes()
		}
	}
	*p = start
	return predicateStep(p.condition())
}

func (p *parser) atOperator() bool { return strings.IndexByte("=!<>", p.peek()) >= 0 }

func (p *parser) keys() step {
	var keys []string
	for more := true; more; more = p.take(",") {
		if !isQuote(p.peek()) {
			p.expected("a key in quotes")
			break
		}
		keys = append(keys, p.quoted())
	}
	return keysStep(keys)
}

func (p *parser) indexes() step {
	column, single := p.column(), true
	var spans []span
	for more := true; more; more = p.take(",") {
		first := int(p.integer(32))
		last := first
		if p.take("..") {
			last, single = int(p.integer(32)), false
		}
		spans = append(spans, span{first, last})
	}
	if single && len(spans) == 1 {
		return indexStep(spans[0].first, column)
	}
	return spansStep(spans)
}
