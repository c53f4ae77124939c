package javaregex

import (
	"strings"
	"unicode"
	"unicode/utf16"
)

// escape reads what follows a backslash outside a class.
func (p *parser) escape() *node {
	switch r := p.raw(); {
	case strings.ContainsRune("AZzGBb", r):
		if r == 'b' && p.at(p.pos) == '{' && p.at(p.pos+1) == 'g' {
			p.fail(`\b{g} is not supported`)
		}
		if r|0x20 == 'b' && p.flags&UnicodeClasses != 0 {
			p.spend(4 * len(shorthand('w', p.flags)))
		}
		return &node{op: opAnchor, text: string(r), flags: p.flags}
	case r >= '1' && r <= '9':
		// A further digit belongs to the number only while such a group exists.
		number := int(r - '0')
		for isDigit(p.peek()) && number*10+int(p.peek()-'0') < len(p.names) {
			number = number*10 + int(p.next()-'0')
		}
		return &node{op: opBackref, min: number, flags: p.flags}
	case r == 'k':
		if !p.take('<') {
			p.fail(`\k must be followed by <name>`)
		}
		name := p.groupName()
		number := groupIndex(p.names, name)
		if number < 0 {
			p.fail("no group before this is named %s", name)
		}
		return &node{op: opBackref, min: number, flags: p.flags}
	case r == 'R':
		return p.macro(`\r\n|\v`)
	case r == 'X':
		return p.macro(`(?>\r\n|\p{Cc}|(?:[\x{1F1E6}-\x{1F1FF}]{2}|\p{all})` +
			`(?:\u200D[\p{So}\x{1F000}-\x{1FAFF}]?|[\p{M}\u200C\u1160-\u11FF\x{1F3FB}-\x{1F3FF}\x{E0020}-\x{E007F}])*)`)
	}
	p.pos--
	if s := p.classEscape(); s != nil {
		return p.setNode(s)
	}
	return p.setNode(single(p.charEscape()).fold(p.flags))
}

// macro parses the fixed pattern that an escape stands for.
func (p *parser) macro(pattern string) *node {
	sub := &parser{spans: p.spans}
	sub.unquote([]rune(pattern))
	n := sub.choice()
	p.spans = sub.spans
	return n
}

// classEscape reads an escape that stands for a class, or reads nothing and returns nil.
func (p *parser) classEscape() set {
	letter := p.at(p.pos)
	if letter != 'p' && letter != 'P' {
		s := shorthand(letter, p.flags)
		if s != nil {
			p.pos++
		}
		return s
	}
	p.pos++
	name := string(p.next())
	if name == "{" {
		start := p.pos
		for r := p.raw(); r != '}'; r = p.raw() {
			if r == end {
				p.fail(`\p{ is not closed by }`)
			}
		}
		name = string(p.src[start : p.pos-1])
	}
	s := property(name, p.flags)
	if s == nil {
		p.fail("%q is not a known character property", name)
	}
	if letter == 'P' {
		return append(set{}, s.negate()...)
	}
	return s
}

// charEscape reads an escape that stands for one character.
func (p *parser) charEscape() rune {
	r := p.raw()
	if i := strings.IndexRune("tnrfae", r); i >= 0 {
		return rune("\t\n\r\f\a\x1b"[i])
	}
	switch {
	case r == '0':
		return p.octal()
	case r == 'x' && p.take('{'):
		v := p.hex(1)
		for !p.take('}') {
			if v = v<<4 | p.hex(1); v > unicode.MaxRune {
				p.fail("the code point is too large")
			}
		}
		return v
	case r == 'x':
		return p.hex(2)
	case r == 'u':
		return p.utf16Escape()
	case r == 'c' && p.peek() != end:
		return p.next() ^ 64
	case r == 'N':
		p.fail(`\N{name} is not supported; write \x{...} with the code point`)
	case r == end:
		p.fail("the pattern ends in a backslash")
	case isLetter(r) || isDigit(r):
		p.fail(`\%c is not an escape here`, r)
	}
	return r
}

func (p *parser) octal() rune {
	v, n := rune(0), 0
	for ; n < 3 && p.peek() >= '0' && p.peek() <= '7' && v < 0o40; n++ {
		v = v<<3 | (p.next() - '0')
	}
	if n == 0 {
		p.fail(`\0 must be followed by octal digits`)
	}
	return v
}

func (p *parser) hex(digits int) rune {
	var v rune
	for range digits {
		d := strings.IndexRune("0123456789abcdef", unicode.ToLower(p.next()))
		if d < 0 {
			p.fail("expected a hexadecimal digit")
		}
		v = v<<4 | rune(d)
	}
	return v
}

func (p *parser) utf16Escape() rune {
	high := p.hex(4)
	if start := p.pos; utf16.IsSurrogate(high) && p.at(p.pos) == '\\' && p.at(p.pos+1) == 'u' {
		p.pos += 2
		if r := utf16.DecodeRune(high, p.hex(4)); r != unicode.ReplacementChar {
			return r
		}
		p.pos = start
	}
	return high
}

// class reads what follows a [. Negation applies last, after unions and intersections.
func (p *parser) class() set {
	defer p.nest()()
	negated := p.at(p.pos) == '^'
	if negated {
		p.pos++
	}
	result, first := anyChar, true
	var operand []set
	for {
		closing := !first && p.take(']')
		if closing || p.peek() == '&' && p.at(p.pos+1) == '&' {
			if len(operand) > 0 {
				result, operand = result.intersect(union(operand...)), nil
			} else if first && p.at(p.pos+2) == ']' {
				p.fail("&& has nothing to intersect")
			}
			if closing {
				break
			}
			p.pos += 2
		} else {
			member := p.classMember()
			p.spend(len(member))
			operand = append(operand, member)
		}
		first = false
	}
	if negated {
		return result.negate()
	}
	return result
}

func (p *parser) classMember() set {
	lo := p.next()
	switch lo {
	case end:
		p.fail("a class is not closed by ]")
	case '[':
		return p.class()
	case '\\':
		if s := p.classEscape(); s != nil {
			return s
		}
		lo = p.charEscape()
	}
	hi := lo
	if p.peek() == '-' && p.at(p.pos+1) != ']' && p.at(p.pos+1) != '[' {
		p.pos++
		if hi = p.next(); hi == '\\' {
			hi = p.charEscape()
		}
		if hi < lo {
			p.fail("the range ends below its start")
		}
	}
	return set{{lo, hi}}.fold(p.flags)
}
