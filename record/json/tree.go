package json

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"millrace/record"
)

// Parse returns a JSON document as a value in which objects are maps. Lenient is as in ReadOptions.
func Parse(text string, lenient bool) (record.Value, error) {
	c := newCursor(func() (io.Reader, error) { return strings.NewReader(text), nil }, ReadOptions{Lenient: lenient})
	defer c.close()
	return c.document()
}

// tree builds values from JSON that the decoder has validated, so it checks only limits.
// Strings without escapes, and numbers, point into the text.
type tree struct {
	text      []byte
	pos       int
	escapes   bool // the text has a backslash somewhere
	arena     *record.Arena
	maxString int
	stack     []record.Value // members of the objects and arrays that are still open
	unquoted  []byte
}

func (t *tree) build(text []byte, arena *record.Arena) (record.Value, error) {
	t.text, t.pos, t.arena, t.stack = text, 0, arena, t.stack[:0]
	t.escapes = bytes.IndexByte(text, '\\') >= 0
	return t.value(0)
}

// peek skips spaces, commas and colons, and returns the first byte of the next token.
func (t *tree) peek() byte {
	for {
		if c := t.text[t.pos]; c > ' ' && c != ',' && c != ':' {
			return c
		}
		t.pos++
	}
}

func (t *tree) value(depth int) (record.Value, error) {
	switch t.peek() {
	case '"':
		return t.string(), nil
	case '{', '[':
		return t.nested(depth + 1)
	case 't':
		t.pos += len("true")
		return record.BoolValue(true), nil
	case 'f':
		t.pos += len("false")
		return record.BoolValue(false), nil
	case 'n':
		t.pos += len("null")
		return record.Null(), nil
	}
	start := t.pos
	for t.pos < len(t.text) && isNumberByte(t.text[t.pos]) {
		t.pos++
	}
	return record.ParseNumber(t.text[start:t.pos])
}

func isNumberByte(c byte) bool {
	return c-'0' <= 9 || c == '.' || c == '-' || c == '+' || c|0x20 == 'e'
}

func (t *tree) string() record.Value {
	start, end, escaped := t.pos, t.pos+1, false
	if !t.escapes {
		end += bytes.IndexByte(t.text[end:], '"')
	}
	for text := t.text; text[end] != '"'; end++ {
		if text[end] == '\\' {
			end, escaped = end+1, true
		}
	}
	t.pos = end + 1
	s := t.text[start+1 : end]
	if escaped {
		t.unquoted, _ = jsontext.AppendUnquote(t.unquoted[:0], t.text[start:t.pos]) // validated already
		s = t.arena.Copy(t.unquoted)
	}
	return record.TextValue(s)
}

var errTooDeep = fmt.Errorf("the JSON is nested more than %d levels deep", record.MaxDepth)

func (t *tree) nested(depth int) (record.Value, error) {
	if depth > record.MaxDepth {
		return record.Value{}, errTooDeep
	}
	isObject, base := t.text[t.pos] == '{', len(t.stack)
	for t.pos++; t.peek()|0x20 != '}'; { // '}' and ']' differ in one bit
		member := len(t.stack)
		if isObject {
			t.stack = append(t.stack, t.string())
		}
		v, err := t.value(depth)
		if err == nil && len(t.text) > min(t.maxString, smallText) {
			err = t.checkSize(v)
		}
		if err != nil {
			if isObject && depth == 1 {
				err = record.InField(t.stack[member].String(), err)
			}
			return record.Value{}, err
		}
		t.stack = append(t.stack, v)
	}
	t.pos++
	members := t.arena.Values(len(t.stack) - base)
	copy(members, t.stack[base:])
	t.stack = t.stack[:base]
	if isObject {
		return record.MapValue(withoutRepeats(members)), nil
	}
	return record.ArrayValue(members), nil
}

// smallText is a length of text whose values cannot come near record.MaxRecordBytes.
const smallText = 1 << 20

func (t *tree) checkSize(v record.Value) error {
	if s := v.Bytes(); len(s) > t.maxString && v.Kind() == record.KindString && utf8.RuneCount(s) > t.maxString {
		return fmt.Errorf(`the string %s is longer than %d characters. Raise "Max String Length"`, record.Quote(v.String()), t.maxString)
	}
	const valueSize = 24
	if t.arena.Size()+2*valueSize*len(t.stack) > record.MaxRecordBytes {
		return record.ErrTooLarge
	}
	return nil
}

// withoutRepeats leaves a repeated key in its first place with its last value.
func withoutRepeats(pairs []record.Value) []record.Value {
	if !mayRepeat(pairs) {
		return pairs
	}
	places := make(map[string]int, len(pairs)/2)
	unique := pairs[:0]
	for i := 0; i < len(pairs); i += 2 {
		if at, ok := places[string(pairs[i].Bytes())]; ok {
			unique[at+1] = pairs[i+1]
			continue
		}
		places[pairs[i].String()] = len(unique)
		unique = append(unique, pairs[i], pairs[i+1])
	}
	return unique
}

// mayRepeat is exact for objects of ordinary size, and compares keys only where a cheap hash collides.
func mayRepeat(pairs []record.Value) bool {
	const mostKeys = 512
	if len(pairs) > 2*mostKeys {
		return true
	}
	var seen [16]uint64
	for i := 0; i < len(pairs); i += 2 {
		key := pairs[i].Bytes()
		h := uint(len(key))
		if n := len(key); n > 0 {
			h = ((h*31+uint(key[0]))*31+uint(key[n/2]))*131 + uint(key[n-1])
		}
		word, bit := &seen[h/64%16], uint64(1)<<(h%64)
		for j := 0; *word&bit != 0 && j < i; j += 2 {
			if bytes.Equal(pairs[j].Bytes(), key) {
				return true
			}
		}
		*word |= bit
	}
	return false
}
