package el

import (
	"regexp"
	"strings"
)

type tokenKind uint8

const (
	tokenEnd tokenKind = iota
	tokenSymbol
	tokenName
	tokenString
	tokenNumber
	tokenParam
)

type token struct {
	kind tokenKind
	text string // of a string or a parameter, what is inside it
	position
}

func (t token) is(symbol string) bool { return t.kind == tokenSymbol && t.text == symbol }

type lexer struct {
	text string
	pos  int
	base position // of text in the property value
}

const (
	spaces  = " \t\r\n"
	symbols = "${}()[],:;/*"
)

var (
	numberToken = regexp.MustCompile(`^[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?`)
	// A doubled backslash stays so until the expressions inside the string have been cut out.
	stringEscapes = strings.NewReplacer(`\\`, `\\`, `\"`, `"`, `\'`, `'`, `\r`, "\r", `\n`, "\n", `\t`, "\t")
)

// skip passes over spaces and comments. A # with no line break after it starts a name instead.
func (l *lexer) skip() {
	for {
		rest := strings.TrimLeft(l.text[l.pos:], spaces)
		l.pos = len(l.text) - len(rest)
		if !strings.HasPrefix(rest, "#") || strings.HasPrefix(rest, "#{") {
			return
		}
		end := strings.IndexByte(rest, '\n')
		if end < 0 {
			return
		}
		l.pos += end
	}
}

func (l *lexer) next() token {
	l.skip()
	rest := l.text[l.pos:]
	t := token{position: position{l.base.source, l.base.offset + l.pos}}
	size := 0
	switch {
	case rest == "":
	case strings.IndexByte(symbols, rest[0]) >= 0:
		t.kind, t.text, size = tokenSymbol, rest[:1], 1
	case strings.HasPrefix(rest, "#{"):
		if size = strings.IndexByte(rest, '}') + 1; size <= len("#{}") {
			t.fail("expected a parameter's name and } after #{")
		}
		t.kind, t.text = tokenParam, unquoteName(rest[2:size-1])
	case rest[0] == '\'' || rest[0] == '"':
		if size = closingQuote(rest, 0) + 1; size == 0 {
			t.fail("the quote is never closed")
		}
		if strings.ContainsAny(rest[:size], "\t\r\n") {
			t.fail(`quoted text cannot hold a tab or a line break; write \t or \n`)
		}
		t.kind, t.text = tokenString, stringEscapes.Replace(rest[1:size-1])
	default:
		if size = strings.IndexAny(rest, spaces+symbols+"'"); size < 0 {
			size = len(rest)
		}
		t.kind = tokenName
		if n := len(numberToken.FindString(rest[:size])); n == size || isDigit(rest[0]) {
			t.kind, size = tokenNumber, n
		}
		t.text = rest[:size]
	}
	l.pos += size
	return t
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }
