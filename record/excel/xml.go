package excel

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"millrace/record"
)

// maxToken bounds a tag with the text before it. A cell holds at most 32,767 characters.
const maxToken = 4 << 20

var errCutShort = errors.New("its XML is cut short")

// tags reads the XML of a workbook's parts tag by tag. Unlike encoding/xml it bounds a token and does not allocate,
// and a sheet has millions of them. Namespaces are ignored. What it returns is valid until the next tag.
type tags struct {
	scanner *bufio.Scanner
	name    []byte // less any prefix
	attrs   []byte
	closing bool
	empty   bool // the tag closes itself, and the next one is that end
	depth   int  // elements open, this one included
	seen    bool
	err     error

	collecting bool
	collected  []byte
}

func newTags(r io.Reader) *tags {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(make([]byte, 32<<10), maxToken)
	scanner.Split(splitAfterTag)
	return &tags{scanner: scanner}
}

const cdataStart, cdataEnd = "<![CDATA[", "]]>"

func splitAfterTag(data []byte, _ bool) (advance int, token []byte, err error) {
	start := bytes.IndexByte(data, '<')
	if start < 0 {
		return 0, nil, nil
	}
	if length := tagLength(data[start:]); length > 0 {
		return start + length, data[:start+length], nil
	}
	return 0, nil, nil
}

// tagLength returns 0 if the tag that data starts with is not complete.
func tagLength(data []byte) int {
	if len(data) > 1 && data[1] == '!' {
		end := "-->"
		if bytes.HasPrefix(data, []byte(cdataStart)) {
			end = cdataEnd
		}
		if i := bytes.Index(data, []byte(end)); i >= 0 {
			return i + len(end)
		}
		return 0
	}
	var quote byte
	for i, c := range data {
		switch {
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '>':
			return i + 1
		case c == '"' || c == '\'':
			quote = c
		}
	}
	return 0
}

// next moves to the next start or end of an element.
func (t *tags) next() bool {
	if t.empty {
		t.empty, t.closing = false, true
		t.depth--
		return true
	}
	for t.err == nil && t.scanner.Scan() {
		token := t.scanner.Bytes()
		start := bytes.IndexByte(token, '<')
		if t.collecting {
			t.collect(token[:start], token[start:])
		}
		if tag := token[start+1 : len(token)-1]; len(tag) > 0 && tag[0] != '!' && tag[0] != '?' {
			t.enter(tag)
			return true
		}
	}
	switch err := t.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		t.fail(fmt.Errorf("it has a tag or a text of more than %d MB", maxToken>>20))
	case err != nil:
		t.fail(err)
	case t.depth != 0 || !t.seen:
		t.fail(errCutShort)
	}
	return false
}

func (t *tags) enter(tag []byte) {
	t.seen = true
	if t.closing = tag[0] == '/'; t.closing {
		tag = tag[1:]
		t.depth--
	} else {
		tag, t.empty = bytes.CutSuffix(tag, []byte("/"))
		t.depth++
	}
	end := 0
	for end < len(tag) && tag[end] > ' ' {
		end++
	}
	t.name, t.attrs = localName(tag[:end]), tag[end:]
}

func localName(name []byte) []byte { return name[bytes.LastIndexByte(name, ':')+1:] }

func (t *tags) fail(err error) {
	if t.err == nil {
		t.err = err
	}
}

// within moves to the next start tag inside the element that is open at this depth. At that element's end it
// returns false. Depth 0 is the whole part, which is read to its end so that its checksum is checked.
func (t *tags) within(depth int) bool {
	for t.next() && t.depth >= depth {
		if !t.closing {
			return true
		}
	}
	return false
}

func (t *tags) is(name string) bool { return string(t.name) == name }

// attributes yields each attribute's name, and its value with any escapes left in.
func (t *tags) attributes(yield func(name, value []byte) bool) {
	for rest := t.attrs; ; {
		name, value, _ := bytes.Cut(rest, []byte("="))
		if value = bytes.TrimSpace(value); len(value) == 0 {
			return
		}
		value, rest, _ = bytes.Cut(value[1:], value[:1])
		if !yield(localName(bytes.TrimSpace(name)), value) {
			return
		}
	}
}

func (t *tags) attr(name string) string {
	for key, value := range t.attributes {
		if string(key) == name {
			return string(t.appendDecoded(nil, value))
		}
	}
	return ""
}

// intOr reads an attribute or a value that is a whole number.
func intOr(text []byte, otherwise int) int {
	if n, err := strconv.Atoi(string(text)); err == nil {
		return n
	}
	return otherwise
}

// appendText appends the text of the element that has just started, and moves to its end.
func (t *tags) appendText(dst []byte) []byte {
	t.collecting, t.collected = true, dst
	for depth := t.depth; t.within(depth); {
		t.fail(fmt.Errorf("it has the element %s where text belongs", record.Quote(string(t.name))))
	}
	text := t.collected
	t.collecting, t.collected = false, nil
	if !utf8.Valid(text[len(dst):]) {
		t.fail(errors.New("it has text that is not UTF-8"))
	}
	return text
}

func (t *tags) collect(text, tag []byte) {
	t.collected = t.appendDecoded(t.collected, text)
	if cdata, ok := bytes.CutPrefix(tag, []byte(cdataStart)); ok {
		t.collected = append(t.collected, bytes.TrimSuffix(cdata, []byte(cdataEnd))...)
	}
}

var entities = map[string]rune{"amp": '&', "lt": '<', "gt": '>', "quot": '"', "apos": '\''}

// appendDecoded resolves references, and ends lines with \n as XML does.
func (t *tags) appendDecoded(dst, text []byte) []byte {
	for {
		i := bytes.IndexAny(text, "&\r")
		if i < 0 {
			return append(dst, text...)
		}
		if dst = append(dst, text[:i]...); text[i] == '\r' {
			dst, text = append(dst, '\n'), bytes.TrimPrefix(text[i+1:], []byte("\n"))
			continue
		}
		name, rest, _ := bytes.Cut(text[i+1:], []byte(";"))
		r, ok := reference(name)
		if !ok {
			t.fail(fmt.Errorf("it has the unknown reference %s", record.Quote("&"+string(name))))
		}
		dst, text = utf8.AppendRune(dst, r), rest
	}
}

func reference(name []byte) (rune, bool) {
	digits, numeric := bytes.CutPrefix(name, []byte("#"))
	if !numeric {
		r, ok := entities[string(name)]
		return r, ok
	}
	base := 10
	if hex, ok := bytes.CutPrefix(digits, []byte("x")); ok {
		digits, base = hex, 16
	}
	n, err := strconv.ParseUint(string(digits), base, 21)
	return rune(n), err == nil && utf8.ValidRune(rune(n))
}

// appendRichText appends the runs of the string element that has just started, less its phonetic hints.
func (t *tags) appendRichText(dst []byte) []byte {
	start, hintDepth := len(dst), 0
	for depth := t.depth; t.within(depth); {
		if t.depth <= hintDepth {
			hintDepth = 0
		}
		if t.is("rPh") {
			hintDepth = t.depth
		} else if t.is("t") && hintDepth == 0 {
			dst = t.appendText(dst)
		}
		if len(dst)-start > maxToken {
			t.fail(fmt.Errorf("it has a text of more than %d MB", maxToken>>20))
		}
	}
	return appendUnescaped(dst[:start], dst[start:])
}

// appendUnescaped resolves _x000D_, by which Excel writes a UTF-16 unit that XML cannot hold. dst may end where text starts.
func appendUnescaped(dst, text []byte) []byte {
	for {
		i := bytes.Index(text, []byte("_x"))
		if i < 0 {
			return append(dst, text...)
		}
		dst = append(dst, text[:i]...)
		r, rest, ok := cutUnit(text[i:])
		if !ok {
			r, rest = '_', text[i+1:]
		} else if low, after, ok := cutUnit(rest); ok && utf16.IsSurrogate(r) {
			r, rest = utf16.DecodeRune(r, low), after
		}
		dst, text = utf8.AppendRune(dst, r), rest
	}
}

func cutUnit(text []byte) (unit rune, rest []byte, ok bool) {
	const length = len("_x000D_")
	if len(text) < length || string(text[:2]) != "_x" || text[length-1] != '_' {
		return 0, text, false
	}
	n, err := strconv.ParseUint(string(text[2:length-1]), 16, 16)
	return rune(n), text[length:], err == nil
}
