package syslog

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// A scanner keeps its first error. What it returns after that does not count.
type scanner struct {
	text string
	pos  int
	err  error
}

func (s *scanner) expect(found bool, what string) {
	if found || s.err != nil {
		return
	}
	instead := "the message ends"
	if s.pos < len(s.text) {
		instead = fmt.Sprintf("it has %.30q", s.text[s.pos:])
	}
	s.err = fmt.Errorf("column %d: expected %s, but %s", utf8.RuneCountInString(s.text[:s.pos])+1, what, instead)
}

// has reports whether text of a shape comes next. In a shape, d is a digit, A a capital and a a small letter.
func (s *scanner) has(shape string) bool {
	if len(s.text)-s.pos < len(shape) {
		return false
	}
	for i := range len(shape) {
		c, want := s.text[s.pos+i], shape[i]
		if c != want && want != 'd' && want != 'A' && want != 'a' ||
			want == 'd' && !isDigit(c) || (want == 'A' || want == 'a') && (c < want || c > want+25) {
			return false
		}
	}
	return true
}

func (s *scanner) take(shape string) bool {
	ok := s.has(shape)
	if ok {
		s.pos += len(shape)
	}
	return ok
}

// run takes up to most bytes of a class, or none if there are fewer than least.
func (s *scanner) run(least, most int, in func(byte) bool) string {
	start, end := s.pos, s.pos
	for end < len(s.text) && end-start < most && in(s.text[end]) {
		end++
	}
	if end-start >= least {
		s.pos = end
	}
	return s.text[start:s.pos]
}

// backUnless returns to start unless ok, which it returns.
func (s *scanner) backUnless(start int, ok bool) bool {
	if !ok {
		s.pos = start
	}
	return ok
}

func (s *scanner) priority() (digits string) {
	start := s.pos
	if s.take("<") {
		digits = s.run(1, 3, isDigit)
	}
	s.expect(s.backUnless(start, digits != "" && s.take(">")), `a priority such as "<13>"`)
	return digits
}

func (s *scanner) isoTime(needsZone bool) bool {
	start := s.pos
	return s.backUnless(start, s.take("dddd-dd-ddTdd:dd:dd") && (!s.take(".") || s.run(1, 6, isDigit) != "") &&
		(s.take("Z") || s.take("+dd:dd") || s.take("-dd:dd") || !needsZone))
}

func (s *scanner) bsdTime() bool {
	start := s.pos
	return s.backUnless(start, s.take("Aaa") && s.run(1, 2, isSpace) != "" && s.run(1, 2, isDigit) != "" &&
		s.run(1, 1, isSpace) != "" && s.take("dd:dd:dd"))
}

func (s *scanner) field(what string) string {
	s.expect(s.take(" "), "a space")
	value := s.run(1, len(s.text), isVisible)
	if s.expect(value != "", what); value == "-" {
		return ""
	}
	return value
}

func (s *scanner) element() Element {
	e := Element{ID: s.name()}
	for s.err == nil && s.take(" ") {
		name := s.name()
		s.expect(s.take(`="`), `="`)
		start := s.pos
		for ; s.pos < len(s.text) && s.text[s.pos] != '"' && s.text[s.pos] != ']'; s.pos++ {
			if s.text[s.pos] == '\\' && s.pos+1 < len(s.text) {
				s.pos++
			}
		}
		e.Params = append(e.Params, Param{name, s.text[start:s.pos]})
		s.expect(s.take(`"`), `the " that ends a value, in which ] is written \]`)
	}
	s.expect(s.take("]"), "]")
	return e
}

func (s *scanner) name() string {
	name := s.run(1, len(s.text), func(c byte) bool { return isVisible(c) && c != '=' && c != ']' && c != '"' })
	s.expect(name != "", "a name")
	return name
}

func isDigit(c byte) bool   { return '0' <= c && c <= '9' }
func isSpace(c byte) bool   { return c == ' ' || c == '\t' }
func isVisible(c byte) bool { return '!' <= c && c <= '~' }
func isBlank(r rune) bool   { return r <= ' ' }

func isHostByte(c byte) bool {
	return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z' || strings.IndexByte("_.:@-()|", c) >= 0
}
