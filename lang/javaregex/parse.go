package javaregex

import (
	"fmt"
	"math"
	"strings"

	"millrace/lang/unwind"
)

type op uint8

const (
	opSet op = iota
	opSequence
	opChoice
	opCapture
	opRepeat
	opAnchor  // text is the letter of its escape, or ^ or $
	opSpecial // a lookaround or an atomic group; text opens it
	opBackref
)

type node struct {
	op       op
	set      set
	subs     []*node
	min, max int // of a repeat, max being -1 for no end; min is also a backreference's group
	lazy     bool
	text     string
	flags    Flags // in force at an anchor or a backreference
}

// Limits on a pattern.
const (
	maxNesting = 500
	maxSpans   = 1 << 20 // bounds the translation, in which \p{L} alone takes hundreds of ranges
)

const end = rune(-1)

// syntaxError unwinds the parser.
type syntaxError struct {
	column int
	cause  string
}

type parser struct {
	src     []rune
	columns []int // of each rune of src, and of the end
	pos     int
	flags   Flags
	depth   int
	spans   int
	names   []string // by group number
}

func parse(pattern string, flags Flags) (tree *node, names []string, err error) {
	p := &parser{flags: flags, names: []string{""}}
	if flags&UnicodeClasses != 0 {
		p.flags |= UnicodeCase
	}
	if flags&Literal != 0 {
		pattern, p.flags = Quote(pattern), p.flags&^Comments
	}
	p.unquote([]rune(pattern))
	defer unwind.On(func(e syntaxError) {
		err = fmt.Errorf("regular expression %.200q, column %d: %s", pattern, e.column, e.cause)
	})
	tree = p.choice()
	if p.next() != end {
		p.fail(") has no ( before it")
	}
	return tree, p.names, nil
}

// unquote fills src, with each \Q...\E spelled as single escapes.
func (p *parser) unquote(src []rune) {
	quoted := false
	for i := 0; i < len(src); i++ {
		r, column, text := src[i], i+1, string(src[i])
		switch escape := r == '\\' && i+1 < len(src); {
		case escape && (quoted && src[i+1] == 'E' || !quoted && src[i+1] == 'Q'):
			quoted, text = !quoted, ""
			i++
		case quoted && r < 0x80 && !isLetter(r):
			text = fmt.Sprintf(`\x%02x`, r)
		case escape:
			i++
			text += string(src[i])
		}
		for _, r := range text {
			p.src, p.columns = append(p.src, r), append(p.columns, column)
		}
	}
	p.columns = append(p.columns, len(src)+1)
}

// fail reports at the character that was read last.
func (p *parser) fail(format string, args ...any) {
	panic(syntaxError{p.columns[min(max(p.pos-1, 0), len(p.src))], fmt.Sprintf(format, args...)})
}

func (p *parser) at(pos int) rune {
	if pos >= len(p.src) {
		return end
	}
	return p.src[pos]
}

// raw reads a character, even a space under the flag Comments.
func (p *parser) raw() rune {
	p.pos++
	return p.at(p.pos - 1)
}

func (p *parser) peek() rune {
	for p.flags&Comments != 0 {
		switch r := p.at(p.pos); {
		case r == ' ' || r >= '\t' && r <= '\r':
			p.pos++
		case r == '#':
			for p.at(p.pos) != end && !terminators(p.flags).has(p.at(p.pos)) {
				p.pos++
			}
		default:
			return r
		}
	}
	return p.at(p.pos)
}

func (p *parser) next() rune {
	p.peek()
	return p.raw()
}

func (p *parser) take(r rune) bool {
	if p.peek() != r {
		return false
	}
	p.pos++
	return true
}

func (p *parser) nest() func() {
	if p.depth++; p.depth > maxNesting {
		p.fail("groups or classes nest deeper than %d", maxNesting)
	}
	return func() { p.depth-- }
}

func terminators(flags Flags) set {
	if flags&UnixLines != 0 {
		return single('\n')
	}
	return lineEnds
}

func group(o op, subs []*node) *node {
	if len(subs) == 1 {
		return subs[0]
	}
	return &node{op: o, subs: subs}
}

func (p *parser) choice() *node {
	subs := []*node{p.sequence()}
	for p.take('|') {
		subs = append(subs, p.sequence())
	}
	return group(opChoice, subs)
}

func (p *parser) sequence() *node {
	var subs []*node
	for r := p.peek(); r != end && r != '|' && r != ')'; r = p.peek() {
		if n := p.atom(); n != nil {
			subs = append(subs, p.quantified(n))
		}
	}
	return group(opSequence, subs)
}

func (p *parser) setNode(s set) *node {
	p.spend(len(s))
	return &node{op: opSet, set: s}
}

func (p *parser) spend(spans int) {
	if p.spans += spans; p.spans > maxSpans {
		p.fail("the pattern holds more than %d character ranges", maxSpans)
	}
}

// atom returns nil for a group that only sets flags.
func (p *parser) atom() *node {
	if p.peek() == '{' {
		return &node{op: opSequence} // Java lets a count repeat nothing
	}
	switch r := p.next(); r {
	case '(':
		return p.group()
	case '[':
		return p.setNode(p.class())
	case '\\':
		return p.escape()
	case '^', '$':
		return &node{op: opAnchor, text: string(r), flags: p.flags}
	case '.':
		if p.flags&DotAll != 0 {
			return p.setNode(anyChar)
		}
		return p.setNode(terminators(p.flags).negate())
	case '*', '+', '?':
		p.fail("%c has nothing to repeat", r)
		return nil
	default:
		return p.setNode(single(r).fold(p.flags))
	}
}

func (p *parser) quantified(sub *node) *node {
	n := &node{op: opRepeat, subs: []*node{sub}, max: -1}
	switch {
	case p.take('*'):
	case p.take('+'):
		n.min = 1
	case p.take('?'):
		n.max = 1
	case p.take('{'):
		if !isDigit(p.at(p.pos)) {
			p.fail(`{ must start a count like {2,5}; write \{ for the character`)
		}
		if n.min = p.count(); !p.take(',') {
			n.max = n.min
		} else if isDigit(p.peek()) {
			n.max = p.count()
		}
		if p.next() != '}' {
			p.fail("the count is not closed by }")
		}
		if n.max >= 0 && n.max < n.min {
			p.fail("the count ends below its start")
		}
	default:
		return sub
	}
	if n.lazy = p.take('?'); !n.lazy && p.take('+') {
		return &node{op: opSpecial, text: "(?>", subs: []*node{n}}
	}
	return n
}

func (p *parser) count() int {
	var n int64
	for isDigit(p.peek()) {
		if n = n*10 + int64(p.next()-'0'); n > math.MaxInt32 {
			p.fail("the count is too large")
		}
	}
	return int(n)
}

func (p *parser) group() *node {
	defer p.nest()()
	outer, n := p.flags, &node{op: opCapture}
	if !p.take('?') {
		p.names = append(p.names, "")
	} else if r := p.raw(); r == '=' || r == '!' || r == '>' {
		n.op, n.text = opSpecial, "(?"+string(r)
	} else if r == '<' && (p.peek() == '=' || p.peek() == '!') {
		n.op, n.text = opSpecial, "(?<"+string(p.next())
	} else if r == '<' {
		name := p.groupName()
		if groupIndex(p.names, name) >= 0 {
			p.fail("there is already a group named %s", name)
		}
		p.names = append(p.names, name)
	} else {
		p.pos--
		if n.op = opSequence; p.inlineFlags() == ')' {
			return nil
		}
	}
	n.subs = []*node{p.choice()}
	if p.next() != ')' {
		p.fail("a group is not closed by )")
	}
	p.flags = outer
	return n
}

func (p *parser) groupName() string {
	var name strings.Builder
	for r := p.next(); r != '>' || name.Len() == 0; r = p.next() {
		if !isLetter(r) && (!isDigit(r) || name.Len() == 0) {
			p.fail("a group's name is a letter, then letters or digits, then >")
		}
		name.WriteRune(r)
	}
	return name.String()
}

var flagLetters = map[rune]Flags{
	'i': CaseInsensitive, 'm': Multiline, 's': DotAll, 'd': UnixLines, 'u': UnicodeCase, 'x': Comments, 'U': UnicodeClasses | UnicodeCase,
}

// inlineFlags returns the : or ) that ends them.
func (p *parser) inlineFlags() rune {
	for off := false; ; {
		switch r := p.next(); {
		case r == ':' || r == ')':
			return r
		case r == '-' && !off:
			off = true
		case flagLetters[r] == 0:
			p.fail("unknown flag or kind of group after (?")
		case off:
			p.flags &^= flagLetters[r]
		default:
			p.flags |= flagLetters[r]
		}
	}
}
