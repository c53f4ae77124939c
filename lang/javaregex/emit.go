package javaregex

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// hazards are features of an input under which Go's anchors differ from Java's.
type hazards uint8

const (
	finalLineEnd hazards = 1 << iota // the input ends in a line end, or is empty
	otherLineEnd                     // it has a line end other than \n
	combiningMark
)

// traits says what a pattern needs from an engine.
type traits struct {
	backtracks  bool // Go's regexp cannot run it
	looksBehind bool // an anchor in it depends on the character before
	hazards     hazards
}

// emitter writes a tree in the syntax of Go's regexp or, if exact, of regexp2.
// Flags are spelled out, so neither engine's idea of case, classes or lines matters.
type emitter struct {
	strings.Builder
	traits
	exact  bool
	groups int
}

func emit(tree *node, groups int, exact bool) (string, traits) {
	e := emitter{exact: exact, groups: groups}
	e.node(tree)
	return e.String(), e.traits
}

func (e *emitter) node(n *node) {
	switch n.op {
	case opSet:
		e.WriteString(n.set.String())
	case opSequence:
		for _, sub := range n.subs {
			e.node(sub)
		}
	case opChoice:
		e.enclose("(?:", n.subs)
	case opCapture:
		e.enclose("(", n.subs)
	case opSpecial:
		e.backtracks = true
		e.enclose(n.text, n.subs)
	case opRepeat:
		e.repeat(n)
	case opAnchor:
		e.anchor(n.text[0], n.flags)
	case opBackref:
		e.backtracks = true
		switch {
		case n.min > e.groups:
			e.WriteString(set(nil).String())
		case n.flags&CaseInsensitive != 0:
			fmt.Fprintf(e, `(?i:\%d)`, n.min)
		default:
			fmt.Fprintf(e, `(?:\%d)`, n.min)
		}
	}
}

func (e *emitter) enclose(open string, choices []*node) {
	e.WriteString(open)
	for i, sub := range choices {
		if i > 0 {
			e.WriteByte('|')
		}
		e.node(sub)
	}
	e.WriteByte(')')
}

func (e *emitter) repeat(n *node) {
	// Java leaves a loop at its first empty round, where Go's regexp would try another branch.
	if n.max != 1 && n.subs[0].nullable() {
		e.backtracks = true
	}
	e.enclose("(?:", n.subs)
	if n.max < 0 {
		fmt.Fprintf(e, "{%d,}", n.min)
	} else {
		fmt.Fprintf(e, "{%d,%d}", n.min, n.max)
	}
	if n.lazy {
		e.WriteByte('?')
	}
}

func (e *emitter) anchor(kind byte, flags Flags) {
	multiline := flags&Multiline != 0 && (kind == '^' || kind == '$')
	switch {
	case kind == 'z':
		e.WriteString(`\z`)
	case kind == 'G':
		e.backtracks = true
		e.WriteString(`\G`)
	case kind == 'b' || kind == 'B':
		e.looksBehind = true
		e.backtracks = e.backtracks || flags&UnicodeClasses != 0
		e.either(combiningMark, `\`+string(kind), func() string { return wordBoundary(kind == 'b', flags) })
	case kind == '^' && multiline:
		e.looksBehind = true
		e.either(finalLineEnd|otherLineEnd, `(?m:^)`, func() string { return lineStart(flags) })
	case kind == '^' || kind == 'A':
		e.looksBehind = true
		e.WriteString(`\A`)
	case multiline:
		e.either(otherLineEnd, `(?m:$)`, func() string { return lineEnd(flags, "") })
	default:
		e.either(finalLineEnd, `\z`, func() string { return lineEnd(flags, `\z`) })
	}
}

// either writes an anchor whose form in Go's regexp is right only for an input without the given hazards.
func (e *emitter) either(h hazards, plain string, exact func() string) {
	e.hazards |= h
	if e.exact {
		plain = exact()
	}
	e.WriteString(plain)
}

// \r\n is one line end, so no line starts or ends inside it.
const outsideCRLF = `(?!(?<=\r)\n)`

func lineStart(flags Flags) string {
	if flags&UnixLines != 0 {
		return `(?<![^\n])(?!\z)`
	}
	return `(?<!` + lineEnds.negate().String() + `)(?!\z)` + outsideCRLF
}

func lineEnd(flags Flags, then string) string {
	if flags&UnixLines != 0 {
		return `(?=\n` + then + `|\z)`
	}
	return `(?=(?:\r\n|` + lineEnds.String() + `)` + then + `|\z)` + outsideCRLF
}

// wordBoundary counts a combining mark as part of the word whose letter or digit it follows.
func wordBoundary(is bool, flags Flags) string {
	word := shorthand('w', flags).String()
	const marked = `[\p{L}\p{Nd}]\p{Mn}`
	before := word + `|` + marked + `+`
	after := word + `|\p{Mn}(?<=` + marked + `+)`
	if is {
		return `(?:(?<=` + before + `)(?!` + after + `)|(?<!` + before + `)(?=` + after + `))`
	}
	return `(?:(?<=` + before + `)(?=` + after + `)|(?<!` + before + `)(?!` + after + `))`
}

// String writes the set in a form that both engines read.
func (s set) String() string {
	if len(s) == 0 {
		return fmt.Sprintf(`[^\x{0}-\x{%x}]`, unicode.MaxRune)
	}
	if r, ok := s.only(); ok {
		return fmt.Sprintf(`\x{%x}`, r)
	}
	text := []byte{'['}
	for _, sp := range s {
		text = fmt.Appendf(text, `\x{%x}-\x{%x}`, sp.lo, sp.hi)
	}
	return string(append(text, ']'))
}

func (s set) only() (rune, bool) {
	if len(s) != 1 || s[0].lo != s[0].hi {
		return 0, false
	}
	return s[0].lo, true
}

// nullable reports whether n may match without consuming a character.
func (n *node) nullable() bool {
	switch n.op {
	case opSet:
		return false
	case opSequence, opCapture:
		return !slices.ContainsFunc(n.subs, func(sub *node) bool { return !sub.nullable() })
	case opChoice:
		return slices.ContainsFunc(n.subs, (*node).nullable)
	case opRepeat:
		return n.min == 0 || n.subs[0].nullable()
	}
	return true
}

// anchored reports whether n can only match at the start of the input.
func (n *node) anchored() bool {
	switch n.op {
	case opSequence, opCapture:
		return len(n.subs) > 0 && n.subs[0].anchored()
	case opAnchor:
		return n.text == "A" || n.text == "^" && n.flags&Multiline == 0
	}
	return false
}
