package mimeinfo

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"millrace/lang/javaregex"
)

// regexReach is how far past its last offset a regular expression may read.
const regexReach = 8 << 10

type signature struct {
	mediaType string
	priority  int
	match
}

// A match fits if its value starts at one of its offsets, and enough of its children fit too.
type match struct {
	first, last int
	value, mask []byte
	fold        bool
	re          *javaregex.Regexp
	children    []match
	enough      int
}

func (m *match) fits(head []byte) (bool, error) {
	ok, err := m.fitsAlone(head)
	missing := m.enough
	for i := 0; ok && err == nil && missing > 0 && i < len(m.children); i++ {
		var fits bool
		if fits, err = m.children[i].fits(head); fits {
			missing--
		}
	}
	return ok && missing == 0, err
}

func (m *match) fitsAlone(head []byte) (bool, error) {
	if m.first > len(head) {
		return false, nil
	}
	if m.re != nil {
		// Each byte is one character to the expression.
		text, _ := charmap.ISO8859_1.NewDecoder().String(string(head[m.first:min(len(head), m.last+regexReach)]))
		found, err := m.re.FindMatch(text)
		return found != nil && utf8.RuneCountInString(text[:found[0]]) <= m.last-m.first, err
	}
	area := head[m.first:min(len(head), m.last+len(m.value))]
	if m.mask == nil && !m.fold {
		return bytes.Contains(area, m.value), nil
	}
	for ; len(area) >= len(m.value); area = area[1:] {
		if m.isAt(area) {
			return true, nil
		}
	}
	return false, nil
}

func (m *match) isAt(area []byte) bool {
	for i, want := range m.value {
		got := area[i]
		if m.fold {
			got, want = lower(got), lower(want)
		}
		differs := got ^ want
		if i < len(m.mask) {
			differs &= m.mask[i]
		}
		if differs != 0 {
			return false
		}
	}
	return true
}

func lower(b byte) byte {
	if 'A' <= b && b <= 'Z' {
		return b + 'a' - 'A'
	}
	return b
}

func parseMatch(e *element) (m match, err error) {
	for i := range e.Children {
		child, err := parseMatch(&e.Children[i])
		if err != nil {
			return m, err
		}
		m.children, m.enough = append(m.children, child), 1
	}
	if text := e.attr("minShouldMatch"); text != "" {
		if m.enough, err = strconv.Atoi(text); err != nil || m.enough < 1 || m.enough > len(m.children) || e.attr("value") != "" {
			return m, fmt.Errorf("minShouldMatch is %q. It needs a <match> with no value, and with at least that many inside it", text)
		}
		return m, nil
	}
	if err = m.parseValue(e); err == nil {
		err = m.parseOffset(cmp.Or(e.attr("offset"), "0"))
	}
	if err != nil {
		return m, fmt.Errorf("the match of %q: %w", e.attr("value"), err)
	}
	return m, nil
}

func (m *match) parseOffset(text string) error {
	from, to, _ := strings.Cut(text, ":")
	first, err1 := strconv.Atoi(from)
	last, err2 := strconv.Atoi(cmp.Or(to, from))
	if err1 != nil || err2 != nil || first < 0 || last < first {
		return fmt.Errorf(`the offset %q is not like "4" or "0:64"`, text)
	}
	if last > HeadSize {
		return fmt.Errorf("the offset %q is past the %d bytes that are looked at", text, HeadSize)
	}
	m.first, m.last = first, last
	return nil
}

func (m *match) parseValue(e *element) (err error) {
	kind, text := cmp.Or(e.attr("type"), "string"), e.attr("value")
	switch {
	case text == "":
		return errors.New("it has no value")
	case kind == "regex" && e.attr("mask") != "":
		return errors.New("a regex cannot have a mask")
	case kind == "regex":
		// Tika takes one level of backslashes off first.
		m.re, err = javaregex.Compile(strings.ReplaceAll(text, `\\`, `\`))
		return err
	}
	m.fold = kind == "stringignorecase"
	if m.value, err = decode(kind, text); err == nil && e.attr("mask") != "" {
		m.mask, err = decode(kind, e.attr("mask"))
	}
	return err
}

var numberWidths = map[string]int{"byte": 1, "big16": 2, "little16": 2, "host16": 2, "big32": 4, "little32": 4, "host32": 4}

func decode(kind, text string) ([]byte, error) {
	digits, isHex := strings.CutPrefix(text, "0x")
	if width := numberWidths[kind]; width > 0 {
		return decodeNumber(digits, isHex, width, strings.HasPrefix(kind, "big"))
	}
	if !slices.Contains([]string{"string", "stringignorecase", "unicodeLE", "unicodeBE"}, kind) {
		return nil, fmt.Errorf("the type %q is not supported", kind)
	}
	if isHex {
		return hex.DecodeString(digits)
	}
	chars, err := unescape(text)
	var data []byte
	for _, r := range chars {
		switch {
		case kind == "unicodeLE" && r <= 0xffff:
			data = append(data, byte(r), byte(r>>8))
		case kind == "unicodeBE" && r <= 0xffff:
			data = append(data, byte(r>>8), byte(r))
		case r <= 0xff:
			data = append(data, byte(r))
		default:
			return nil, fmt.Errorf(`%q is too wide for the type %s. Write its bytes like \xe2`, r, kind)
		}
	}
	return data, err
}

func decodeNumber(digits string, isHex bool, width int, bigEndian bool) ([]byte, error) {
	base := 8 // as in Tika
	if isHex {
		base = 16
	}
	n, err := strconv.ParseUint(digits, base, 8*width)
	if err != nil {
		return nil, fmt.Errorf("it is not a number of %d bits, in octal or with 0x before it", 8*width)
	}
	data := make([]byte, width)
	for i := range data {
		data[i] = byte(n >> (8 * i))
	}
	if bigEndian {
		slices.Reverse(data)
	}
	return data, nil
}

// unescape reads \xHH, up to three octal digits, \n, \r and \t. A backslash makes any other character plain.
func unescape(text string) (chars []rune, _ error) {
	for text != "" {
		rest, escaped := strings.CutPrefix(text, `\`)
		r, size := utf8.DecodeRuneInString(rest)
		switch octal := len(rest) - len(strings.TrimLeft(rest, "01234567")); {
		case !escaped:
		case octal > 0:
			size = min(octal, 3)
			n, _ := strconv.ParseUint(rest[:size], 8, 16) // cannot fail
			r = rune(n)
		case rest == "" || strings.ContainsRune("xnrt", r):
			value, _, tail, err := strconv.UnquoteChar(text, 0)
			if err != nil {
				return nil, errors.New("it has an incomplete escape")
			}
			r, size = value, len(rest)-len(tail)
		}
		chars, text = append(chars, r), rest[size:]
	}
	return chars, nil
}
