// Package javatime formats and parses times by the patterns of Java's DateTimeFormatter, in the US locale,
// and resolves Java's time zone ids.
package javatime

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// Layout is a compiled pattern. It is safe for concurrent use.
type Layout struct {
	pattern string
	items   []item
	lenient bool
	year    int // of a text that names none
}

type itemKind uint8

const (
	literal itemKind = iota
	number
	shortYear // two digits that stand for 2000 to 2099
	fraction
	name
	offset
	gmtOffset
	zoneID
	zoneName
	genericZoneName
	optional
	padded
)

type signRule uint8

const (
	unsigned      signRule = iota
	minusOnly              // a negative value has a sign
	plusWhenWider          // and so has one that outgrows the minimum width
)

type item struct {
	kind     itemKind
	field    field
	sign     signRule
	min, max int // digits; for padded, the width; for an offset, min is the number of pattern letters
	// In a run of numbers with nothing between them, the first leaves reserve digits for the others, which are fixed.
	reserve int
	fixed   bool
	style   style
	text    string // a literal, or how an offset of zero is written
	inner   []item
}

// maxNesting bounds the depth of optional sections, and with it the recursion of formatting and parsing.
const maxNesting = 64

// Compile reads a pattern as DateTimeFormatter.ofPattern does. The layout parses strictly:
// widths and letter case must be those that it would print.
func Compile(pattern string) (*Layout, error) {
	c := compiler{pattern: pattern}
	items, err := c.section(0)
	if err != nil {
		return nil, fmt.Errorf("date pattern %q, column %d: %w", pattern, utf8.RuneCountInString(pattern[:c.start])+1, err)
	}
	return &Layout{pattern: pattern, items: items, year: 1970}, nil
}

// MustCompile is Compile for a pattern that is known to be valid.
func MustCompile(pattern string) *Layout {
	l, err := Compile(pattern)
	if err != nil {
		panic(err)
	}
	return l
}

// Lenient returns a layout that also reads numbers of other widths, and names in any length and letter case.
func (l *Layout) Lenient() *Layout {
	changed := *l
	changed.lenient = true
	return &changed
}

// DefaultYear returns a layout that puts a text without a year in the given one, not in 1970.
func (l *Layout) DefaultYear(year int) *Layout {
	changed := *l
	changed.year = year
	return &changed
}

// String returns the pattern.
func (l *Layout) String() string { return l.pattern }

type compiler struct {
	pattern    string
	start, pos int
}

func (c *compiler) section(depth int) ([]item, error) {
	var items []item
	leader := -1
	for c.pos < len(c.pattern) {
		c.start = c.pos
		if c.pattern[c.pos] == ']' {
			if depth == 0 {
				return nil, errors.New("] has no [ before it")
			}
			c.pos++
			break
		}
		it, err := c.item(depth)
		if err != nil {
			return nil, err
		}
		switch numeric := it.kind == number || it.kind == shortYear || it.kind == fraction; {
		case !numeric:
			leader = -1
		case leader >= 0 && it.min == it.max && it.sign == unsigned:
			items[leader].reserve += it.max
			it.fixed = true
		default:
			if leader >= 0 {
				items[leader].reserve, items[leader].fixed = 0, true
			}
			leader = len(items)
		}
		items = append(items, it)
	}
	return items, nil
}

func (c *compiler) item(depth int) (item, error) {
	switch ch := c.pattern[c.pos]; {
	case ch == 'p':
		width := c.run()
		if c.pos == len(c.pattern) || !isLetter(c.pattern[c.pos]) {
			return item{}, errors.New("the padding letter p must stand before another pattern letter")
		}
		it, err := c.item(depth)
		return item{kind: padded, min: width, inner: []item{it}}, err
	case isLetter(ch):
		return letterItem(ch, c.run())
	case ch == '\'':
		return c.quoted()
	case ch == '[':
		if depth == maxNesting {
			return item{}, fmt.Errorf("optional sections nest deeper than %d", maxNesting)
		}
		c.pos++
		inner, err := c.section(depth + 1)
		return item{kind: optional, inner: inner}, err
	case ch == '{' || ch == '}' || ch == '#':
		return item{}, fmt.Errorf("%c is reserved; put it in single quotes", ch)
	}
	_, size := utf8.DecodeRuneInString(c.pattern[c.pos:])
	c.pos += size
	return item{kind: literal, text: c.pattern[c.pos-size : c.pos]}, nil
}

// run consumes one letter and its repeats, and returns their count.
func (c *compiler) run() int {
	start := c.pos
	for c.pos < len(c.pattern) && c.pattern[c.pos] == c.pattern[start] {
		c.pos++
	}
	return c.pos - start
}

func (c *compiler) quoted() (item, error) {
	for i := c.pos + 1; i < len(c.pattern); i++ {
		if c.pattern[i] != '\'' {
			continue
		}
		if i+1 < len(c.pattern) && c.pattern[i+1] == '\'' {
			i++
			continue
		}
		text := strings.ReplaceAll(c.pattern[c.pos+1:i], "''", "'")
		if text == "" {
			text = "'"
		}
		c.pos = i + 1
		return item{kind: literal, text: text}, nil
	}
	return item{}, errors.New("the quote is never closed")
}

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }
func isDigit(c byte) bool  { return c >= '0' && c <= '9' }

const maxDigits = 19

// letters gives each pattern letter's field, and the most times that it may be repeated.
var letters = map[byte]struct {
	field field
	most  int
}{
	'G': {era, 5}, 'u': {year, maxDigits}, 'y': {yearOfEra, maxDigits}, 'Y': {weekYear, maxDigits},
	'Q': {quarter, 5}, 'q': {quarter, 5}, 'M': {month, 5}, 'L': {month, 5}, 'w': {weekOfYear, 2}, 'W': {weekOfMonth, 1},
	'D': {dayOfYear, 3}, 'd': {day, 2}, 'F': {alignedWeek, 1}, 'g': {julianDay, maxDigits},
	'E': {weekday, 5}, 'e': {weekday, 5}, 'c': {weekday, 5}, 'a': {amPM, 1}, 'B': {dayPeriod, 5},
	'H': {hour, 2}, 'k': {clockHour, 2}, 'K': {halfDayHour, 2}, 'h': {halfDayClockHour, 2}, 'm': {minute, 2}, 's': {second, 2},
	'S': {nano, 9}, 'n': {nano, maxDigits}, 'A': {milliOfDay, maxDigits}, 'N': {nanoOfDay, maxDigits},
	'V': {most: 2}, 'v': {most: 4}, 'z': {most: 4}, 'O': {most: 4}, 'X': {most: 5}, 'x': {most: 5}, 'Z': {most: 5},
}

func letterItem(ch byte, n int) (item, error) {
	l, known := letters[ch]
	if !known {
		return item{}, fmt.Errorf("%c is not a pattern letter; put plain text in single quotes", ch)
	}
	if n > l.most || ch == 'V' && n == 1 || ch == 'c' && n == 2 || strings.IndexByte("vOB", ch) >= 0 && (n == 2 || n == 3) {
		return item{}, fmt.Errorf("%c cannot be written %d times", ch, n)
	}
	if strings.IndexByte("VvzOXxZ", ch) >= 0 {
		return zoneItem(ch, n), nil
	}
	it := item{kind: number, field: l.field, min: n, max: n}
	switch {
	case strings.IndexByte("GEaB", ch) >= 0, n >= 3 && strings.IndexByte("QqMLec", ch) >= 0:
		it.kind, it.style = name, styleOf(n)
	case ch == 'S':
		it.kind = fraction
	case n == 2 && strings.IndexByte("uyY", ch) >= 0:
		it.kind = shortYear
	case n >= 4 && strings.IndexByte("uyY", ch) >= 0:
		it.max, it.sign = maxDigits, plusWhenWider
	case strings.IndexByte("uyYg", ch) >= 0, n == 1 && strings.IndexByte("QqMLDdFHkKhms", ch) >= 0:
		it.max, it.sign = maxDigits, minusOnly
	case strings.IndexByte("DwnAN", ch) >= 0:
		it.max = l.most
	}
	return it, nil
}

func zoneItem(ch byte, n int) item {
	switch {
	case ch == 'V':
		return item{kind: zoneID}
	case ch == 'v':
		return item{kind: genericZoneName, style: styleOf(n)}
	case ch == 'z':
		return item{kind: zoneName, style: styleOf(n)}
	case ch == 'O', ch == 'Z' && n == 4:
		return item{kind: gmtOffset, style: styleOf(n)}
	case ch == 'X', ch == 'Z' && n == 5:
		return item{kind: offset, min: n, text: "Z"}
	case ch == 'Z':
		n = 2
	}
	return item{kind: offset, min: n, text: [...]string{"+00", "+0000", "+00:00", "+0000", "+00:00"}[n-1]}
}
