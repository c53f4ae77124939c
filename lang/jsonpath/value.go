package jsonpath

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/go-json-experiment/json/jsontext"

	"millrace/lang/javanum"
)

// Kind is the type of a Value.
type Kind uint8

// The kinds of JSON, and the result of keys(), which Jayway treats as a scalar that prints as "[a, b]".
const (
	Null Kind = iota
	Bool
	Number
	String
	Array
	Object
	KeySet
)

// Value is a node of a JSON document. Objects keep their order, and numbers their digits.
type Value struct {
	kind  Kind
	text  string
	keys  []string
	items []*Value
}

// NewNull returns null.
func NewNull() *Value { return &Value{text: "null"} }

// NewString returns a string.
func NewString(s string) *Value { return &Value{kind: String, text: s} }

// NewBool returns true or false.
func NewBool(b bool) *Value { return &Value{kind: Bool, text: strconv.FormatBool(b)} }

// NewInt returns a whole number.
func NewInt(n int64) *Value { return &Value{kind: Number, text: strconv.FormatInt(n, 10)} }

// NewFloat returns a decimal number or, for NaN and the infinities, which JSON lacks, a string.
func NewFloat(f float64) *Value {
	v := &Value{kind: Number, text: javanum.FormatDouble(f)}
	if !strings.Contains(v.text, ".") {
		v.kind = String
	}
	return v
}

// Kind returns the value's type.
func (v *Value) Kind() Kind { return v.kind }

// IsContainer reports whether v is an array or an object.
func (v *Value) IsContainer() bool { return v.kind == Array || v.kind == Object }

// Items returns an array's elements or an object's values. The caller must not change the slice.
func (v *Value) Items() []*Value { return v.items }

// Keys returns an object's keys, in the order of Items. The caller must not change the slice.
func (v *Value) Keys() []string { return v.keys }

// Spelling returns a number exactly as the document has it.
func (v *Value) Spelling() string { return v.text }

// String returns a scalar's bare text, or a container's compact JSON. A decimal prints as
// Java's double does (1.50 as 1.5, 1e3 as 1000.0), unless that would change its value.
func (v *Value) String() string {
	switch v.kind {
	case Array, Object:
		return string(v.AppendJSON(nil))
	case KeySet:
		return "[" + strings.Join(v.keys, ", ") + "]"
	case Number:
		return javaSpelling(v.text)
	}
	return v.text
}

// StringWithin is String, but gives up once the text passes a number of bytes.
// A result can be far longer than its document, since a deep scan repeats what is nested.
func (v *Value) StringWithin(limit int) (string, bool) {
	if !v.IsContainer() {
		text := v.String()
		return text, len(text) <= limit
	}
	text := v.appendJSON(nil, limit)
	if len(text) > limit {
		return "", false
	}
	return string(text), true
}

func javaSpelling(text string) string {
	if text == "-0" {
		return "0"
	}
	if !strings.ContainsAny(text, ".eE") {
		return text
	}
	f, err := strconv.ParseFloat(text, 64)
	java := javanum.FormatDouble(f)
	const safeLength = 16 // a point and 15 digits, which every double keeps
	if java == text || len(text) <= safeLength && !strings.ContainsAny(text, "eE") {
		return java
	}
	if order, ok := compareExactly(java, text); err != nil || !ok || order != 0 {
		return text
	}
	return java
}

func compareExactly(a, b string) (int, bool) {
	x, _, errX := apd.NewFromString(a)
	y, _, errY := apd.NewFromString(b)
	if errX != nil || errY != nil || x.Form != apd.Finite || y.Form != apd.Finite {
		return 0, false
	}
	return x.Cmp(y), true
}

// compareNumbers reports false if either text is no number.
func compareNumbers(a, b string) (int, bool) {
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	if errX == nil && errY == nil && (x < y || x > y) {
		return cmp.Compare(x, y), true
	}
	if a == b && errX == nil {
		return 0, true
	}
	return compareExactly(a, b)
}

// AppendJSON appends v as compact JSON, with numbers as String prints them.
func (v *Value) AppendJSON(dst []byte) []byte { return v.appendJSON(dst, math.MaxInt) }

func (v *Value) appendJSON(dst []byte, limit int) []byte {
	switch v.kind {
	case String:
		return appendQuoted(dst, v.text)
	case Array, Object, KeySet:
		brackets := "[]"
		if v.kind == Object {
			brackets = "{}"
		}
		dst = append(dst, brackets[0])
		for i, item := range v.items {
			if i > 0 {
				dst = append(dst, ',')
			}
			if v.kind == Object {
				dst = append(appendQuoted(dst, v.keys[i]), ':')
			}
			if dst = item.appendJSON(dst, limit); len(dst) > limit {
				return dst
			}
		}
		return append(dst, brackets[1])
	}
	return append(dst, v.String()...)
}

// appendQuoted escapes as Jackson does, whose hexadecimal digits are capitals.
func appendQuoted(dst []byte, s string) []byte {
	dst = append(dst, '"')
	for _, c := range []byte(s) {
		if c >= ' ' && c != '"' && c != '\\' {
			dst = append(dst, c)
		} else if i := strings.IndexByte("\"\\\b\f\n\r\t", c); i >= 0 {
			dst = append(dst, '\\', `"\bfnrt`[i])
		} else {
			dst = fmt.Appendf(dst, `\u%04X`, c)
		}
	}
	return append(dst, '"')
}

func (v *Value) put(key string, item *Value) {
	if i := slices.Index(v.keys, key); i >= 0 {
		v.items[i] = item
		return
	}
	v.keys, v.items = append(v.keys, key), append(v.items, item)
}

func (v *Value) clone() *Value {
	c := &Value{kind: v.kind, text: v.text, keys: slices.Clone(v.keys)}
	for _, item := range v.items {
		c.items = append(c.items, item.clone())
	}
	return c
}

// Limits on a document, which are Jackson's.
const (
	MaxDepth        = 1000
	maxNumberLength = 1000
)

// Parse reads the first JSON value of text. Like NiFi it does not look at what follows,
// and of two members with one name it keeps the last.
func Parse(text string) (*Value, error) { return Read(strings.NewReader(text), len(text)*3) }

// Read is Parse for a stream. It refuses a string of more than maxString bytes.
func Read(r io.Reader, maxString int) (*Value, error) {
	d := decoder{maxString: maxString}
	d.Reset(r, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	v, err := d.value()
	if err == nil && v.kind <= Number {
		err = d.checkWordEnds(r)
	}
	var syntax *jsontext.SyntacticError
	switch {
	case errors.As(err, &syntax):
		return nil, fmt.Errorf("malformed JSON at byte %d: %w", syntax.ByteOffset+1, syntax.Err)
	case errors.Is(err, io.EOF):
		return nil, errors.New("the JSON document is empty")
	case err != nil:
		return nil, err
	}
	return v, nil
}

type decoder struct {
	jsontext.Decoder
	maxString int
	spare     []Value // nodes are allocated in blocks
	made      int
}

func (d *decoder) node(kind Kind, text string) *Value {
	if len(d.spare) == 0 {
		d.spare = make([]Value, min(d.made+8, 256))
	}
	v := &d.spare[0]
	d.spare, d.made, v.kind, v.text = d.spare[1:], d.made+1, kind, text
	return v
}

// checkWordEnds keeps plain text such as "2024-03-05" from passing for the number that it starts with.
func (d *decoder) checkWordEnds(r io.Reader) error {
	var next [1]byte
	n, err := io.ReadFull(io.MultiReader(bytes.NewReader(d.UnreadBuffer()), r), next[:])
	if n == 1 && next[0] > ' ' {
		return fmt.Errorf("malformed JSON at byte %d: text follows the value", d.InputOffset()+1)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (d *decoder) tooBig(what string, limit int) error {
	return fmt.Errorf("JSON at byte %d: %s is past the limit of %d", d.InputOffset(), what, limit)
}

func (d *decoder) value() (*Value, error) {
	token, err := d.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '[':
		return d.container(d.node(Array, ""), ']')
	case '{':
		return d.container(d.node(Object, ""), '}')
	case 'n':
		return d.node(Null, "null"), nil
	case '"':
		if v := d.node(String, token.String()); len(v.text) <= d.maxString {
			return v, nil
		}
		return nil, d.tooBig("a string's length", d.maxString)
	case '0':
		if v := d.node(Number, token.String()); len(v.text) <= maxNumberLength {
			return v, nil
		}
		return nil, d.tooBig("a number's length", maxNumberLength)
	}
	return d.node(Bool, token.String()), nil
}

func (d *decoder) container(v *Value, closer jsontext.Kind) (*Value, error) {
	if d.StackDepth() > MaxDepth {
		return nil, d.tooBig("the nesting", MaxDepth)
	}
	for d.PeekKind() != closer {
		if v.kind == Object {
			key, err := d.ReadToken()
			if err != nil {
				return nil, err
			}
			v.keys = append(v.keys, key.String())
		}
		item, err := d.value()
		if err != nil {
			return nil, err
		}
		v.items = append(v.items, item)
	}
	v.mergeDuplicates()
	_, err := d.ReadToken()
	return v, err
}

func (v *Value) mergeDuplicates() {
	if len(v.keys) < 2 {
		return
	}
	places, n := make(map[string]int, len(v.keys)), 0
	for i, key := range v.keys {
		at, seen := places[key]
		if !seen {
			at, places[key] = n, n
			n++
		}
		v.keys[at], v.items[at] = key, v.items[i]
	}
	v.keys, v.items = v.keys[:n], v.items[:n]
}
