package sql

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	tokenEnd tokenKind = iota
	tokenWord
	tokenQuotedName
	tokenString
	tokenBinary
	tokenNumber
	tokenSign
)

type token struct {
	kind   tokenKind
	at     pos
	text   string // without quotes and escapes
	word   string // a word in capitals, or a sign; otherwise empty
	closer int    // of "(": the index of its ")", or of the end
}

var signs = []string{"<=", ">=", "<>", "||", "(", ")", "[", "]", "{", "}", ",", ".", "+", "-", "*", "/", "=", "<", ">", ":"}

// foreignSigns are what other dialects have, and what to write here.
var foreignSigns = [][2]string{
	{"!=", "Write <>"},
	{"==", "Write ="},
	{"::", "Write CAST(x AS type)"},
	{"&&", "Write AND"},
	{"%", "Write MOD(a, b)"},
	{";", "Write one query, with no semicolon"},
	{"`", "Put a name in double quotes"},
	{"?", "Write the value, or an expression such as ${name}"},
}

type lexer struct {
	text string
	at   int
}

func tokenize(text string) []token {
	var tokens []token
	var open []int
	for l := (lexer{text: text}); ; {
		t := l.next()
		switch {
		case t.word == "(":
			if open = append(open, len(tokens)); len(open) > MaxNesting {
				t.at.tooDeep()
			}
		case t.word == ")" && len(open) > 0:
			tokens[open[len(open)-1]].closer, open = len(tokens), open[:len(open)-1]
		case t.kind == tokenEnd:
			for _, i := range open {
				tokens[i].closer = len(tokens)
			}
			return append(tokens, t)
		}
		tokens = append(tokens, t)
	}
}

func (p pos) tooDeep() { p.failf("the query nests more than %d levels deep", MaxNesting) }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isWordRune(r rune) bool {
	return r == '_' || r == '$' || unicode.In(r, unicode.L, unicode.M, unicode.Nd)
}

func (l *lexer) rest() string { return l.text[l.at:] }

func (l *lexer) take(belongs func(rune) bool) string {
	start := l.at
	l.at = len(l.text) - len(strings.TrimLeftFunc(l.rest(), belongs))
	return l.text[start:l.at]
}

func (l *lexer) skip(prefix string) bool {
	found := strings.HasPrefix(l.rest(), prefix)
	if found {
		l.at += len(prefix)
	}
	return found
}

func (l *lexer) skipBlanks() {
	for {
		l.take(func(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' })
		start := pos(l.at)
		switch {
		case l.skip("--"), l.skip("//"):
			l.take(func(r rune) bool { return r != '\n' && r != '\r' })
		case l.skip("/*"):
			end := strings.Index(l.rest(), "*/")
			if end < 0 {
				start.failf("the comment has no end")
			}
			l.at += end + len("*/")
		default:
			return
		}
	}
}

func (l *lexer) next() token {
	l.skipBlanks()
	at, rest := pos(l.at), l.rest()
	first, _ := utf8.DecodeRuneInString(rest)
	switch {
	case rest == "":
		return token{at: at}
	case first == '\'':
		return token{kind: tokenString, at: at, text: l.string(false)}
	case first == '"':
		return token{kind: tokenQuotedName, at: at, text: l.quoted(false)}
	case isDigit(rest[0]), first == '.' && len(rest) > 1 && isDigit(rest[1]):
		return token{kind: tokenNumber, at: at, text: l.number()}
	case isWordRune(first):
		return l.word()
	}
	for _, foreign := range foreignSigns {
		if strings.HasPrefix(rest, foreign[0]) {
			at.failf("%s is not part of this dialect. %s", foreign[0], foreign[1])
		}
	}
	for _, sign := range signs {
		if l.skip(sign) {
			return token{kind: tokenSign, at: at, text: sign, word: sign}
		}
	}
	at.failf("%q is out of place", first)
	return token{}
}

func (l *lexer) number() string {
	start, digit := l.at, func(r rune) bool { return '0' <= r && r <= '9' }
	if l.take(digit); l.skip(".") {
		l.take(digit)
	}
	if end := l.at; l.skip("e") || l.skip("E") {
		if _ = l.skip("+") || l.skip("-"); l.take(digit) == "" {
			l.at = end
		}
	}
	return l.text[start:l.at]
}

// word reads a word, or a string that has one as its prefix.
func (l *lexer) word() token {
	at := pos(l.at)
	text := l.take(isWordRune)
	word := strings.ToUpper(text)
	if word == "U" && strings.HasPrefix(l.rest(), "&'") {
		l.at++
		return token{kind: tokenString, at: at, text: unescapeUnicode(at, l.string(false))}
	}
	if strings.HasPrefix(l.rest(), "'") {
		switch word {
		case "X":
			return token{kind: tokenBinary, at: at, text: l.string(false)}
		case "E", "N", "_UTF8", "_UTF16", "_LATIN1":
			return token{kind: tokenString, at: at, text: l.string(word == "E")}
		}
	}
	return token{kind: tokenWord, at: at, text: text, word: word}
}

// string reads a string, and any that continue it on later lines.
func (l *lexer) string(backslashes bool) string {
	var text strings.Builder
	for {
		text.WriteString(l.quoted(backslashes))
		end := l.at
		if l.skipBlanks(); !strings.HasPrefix(l.rest(), "'") || !strings.Contains(l.text[end:l.at], "\n") {
			return text.String()
		}
	}
}

func (l *lexer) quoted(backslashes bool) string {
	var text strings.Builder
	start, quote := pos(l.at), l.rest()[:1]
	for l.at++; l.at < len(l.text); {
		switch {
		case l.skip(quote + quote):
			text.WriteString(quote)
		case l.skip(quote):
			return text.String()
		case backslashes && l.text[l.at] == '\\':
			r, _, rest, err := strconv.UnquoteChar(l.rest(), '\'')
			if err != nil {
				pos(l.at).failf("this escape is not known")
			}
			text.WriteRune(r)
			l.at = len(l.text) - len(rest)
		default:
			text.WriteByte(l.text[l.at])
			l.at++
		}
	}
	start.failf("the %s here is never closed", quote)
	return ""
}

// unescapeUnicode reads the escapes of a U& string: \XXXX, \+XXXXXX and \\.
func unescapeUnicode(at pos, s string) string {
	var text strings.Builder
	for {
		before, after, found := strings.Cut(s, `\`)
		if text.WriteString(before); !found {
			return text.String()
		}
		if s, found = strings.CutPrefix(after, `\`); found {
			text.WriteByte('\\')
			continue
		}
		digits := 4
		if s, found = strings.CutPrefix(after, "+"); found {
			digits = 6
		}
		code, err := strconv.ParseUint(s[:min(digits, len(s))], 16, 32)
		if err != nil || len(s) < digits || !utf8.ValidRune(rune(code)) {
			at.failf(`a \ in this string must lead a character's code, as in \00e9 or \+01d11e`)
		}
		text.WriteRune(rune(code))
		s = s[digits:]
	}
}
