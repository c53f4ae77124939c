package jsontree

import (
	"errors"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"millrace/lang/memory"
)

// Escape says which characters of a string are written as \uXXXX, besides the control characters.
type Escape uint8

// The choices.
const (
	EscapeLeast  Escape = iota
	EscapeAstral        // those beyond U+FFFF
	EscapeASCII         // all beyond ASCII
)

// Format is a way to write JSON. The zero Format is compact.
type Format struct {
	Pretty      bool // members on lines of their own, and the elements of an array on one
	Escape      Escape
	EscapeSlash bool
}

// ErrTooDeep is returned for a document that a transformation has nested without end, or nearly so.
var ErrTooDeep = errors.New("the result nests too deep, or holds itself")

// MaxBuiltDepth bounds a walk over a document that was built, not read.
const MaxBuiltDepth = 2 * MaxDepth

// Append appends v as JSON and charges the text to b.
// The text can be far longer than the tree, in which a value may stand many times.
func (f Format) Append(dst []byte, v *Value, b *memory.Budget) ([]byte, error) {
	w := writer{Format: f, out: dst, charged: len(dst), budget: b}
	err := w.value(v, 0, 0)
	return w.out, err
}

type writer struct {
	Format
	out     []byte
	charged int
	budget  *memory.Budget
}

func (w *writer) value(v *Value, depth, indent int) (err error) {
	switch v.Kind {
	case String:
		w.quote(v.Text)
	case Array, Object, KeySet:
		err = w.container(v, depth, indent)
	default:
		w.out = append(w.out, v.String()...)
	}
	if err != nil {
		return err
	}
	n := len(w.out) - w.charged
	w.charged += n
	return w.budget.Charge(n)
}

func (w *writer) container(v *Value, depth, indent int) error {
	if depth > MaxBuiltDepth {
		return ErrTooDeep
	}
	brackets, inner := "[]", indent
	if v.Kind == Object {
		brackets, inner = "{}", indent+1
	}
	w.out = append(w.out, brackets[0])
	for i, item := range v.Items {
		if i > 0 {
			w.out = append(w.out, ',')
		}
		if w.space(v, inner); v.Kind == Object {
			if w.quote(v.Keys[i]); w.Pretty {
				w.out = append(w.out, " : "...)
			} else {
				w.out = append(w.out, ':')
			}
		}
		if err := w.value(item, depth+1, inner); err != nil {
			return err
		}
	}
	w.space(v, indent)
	w.out = append(w.out, brackets[1])
	return nil
}

// space goes before each item of a container, and before its closing bracket.
func (w *writer) space(container *Value, indent int) {
	switch {
	case !w.Pretty:
	case container.Kind != Object || len(container.Items) == 0:
		w.out = append(w.out, ' ')
	default:
		w.out = append(w.out, '\n')
		for range indent {
			w.out = append(w.out, "  "...)
		}
	}
}

// ordinary marks the bytes that no Format escapes.
var ordinary = func() (table [256]bool) {
	for c := byte(' '); c < utf8.RuneSelf; c++ {
		table[c] = c != '"' && c != '\\' && c != '/'
	}
	return table
}()

func (w *writer) quote(s string) {
	out, start := append(w.out, '"'), 0
	for i := 0; i < len(s); {
		if ordinary[s[i]] {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		if i += size; !w.escapes(r) && (r != utf8.RuneError || size > 1) {
			continue
		}
		out, start = append(out, s[start:i-size]...), i
		if short := strings.IndexRune("\"\\/\b\f\n\r\t", r); short >= 0 {
			out = append(out, '\\', `"\/bfnrt`[short])
		} else if high, low := utf16.EncodeRune(r); r > 0xFFFF {
			out = appendUnit(appendUnit(out, high), low)
		} else {
			out = appendUnit(out, r)
		}
	}
	w.out = append(append(out, s[start:]...), '"')
}

func (f Format) escapes(r rune) bool {
	if r == '/' {
		return f.EscapeSlash
	}
	return r < utf8.RuneSelf || f.Escape == EscapeASCII || f.Escape == EscapeAstral && r > 0xFFFF
}

func appendUnit(dst []byte, u rune) []byte {
	const hex = "0123456789ABCDEF"
	return append(dst, '\\', 'u', hex[u>>12&15], hex[u>>8&15], hex[u>>4&15], hex[u&15])
}
