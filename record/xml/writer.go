package xml

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"millrace/record"
	"millrace/record/internal/textio"
	"millrace/record/json"
)

// WriteOptions configures a Writer.
type WriteOptions struct {
	Formats record.Formats
	Nulls   json.Nulls
	// Root names the element round the records. Without one, there can be only one record.
	Root string
	// Record names each record's element. Without one, the schema's name does.
	Record string
	// ArrayWrapper, if set, names an element round each array's elements. ArrayItem instead names the elements,
	// and the field's name goes round them.
	ArrayWrapper, ArrayItem string
	Pretty, OmitDeclaration bool
	Charset                 encoding.Encoding // nil means UTF-8
}

// Writer writes records as elements.
type Writer struct {
	opts       WriteOptions
	schema     *record.Schema
	out        textio.Output
	encoder    io.Closer // nil for UTF-8
	converter  record.Converter
	projection record.Projection
	arena      record.Arena
	scratch    []byte
	rows       int

	path     []string // the elements that are open. Their tags are written only once something is inside
	written  int      // how many of those start tags are out
	afterEnd bool     // the last thing written was an end tag
}

// NewWriter starts a document.
func NewWriter(dst io.Writer, schema *record.Schema, opts WriteOptions) (*Writer, error) {
	if opts.Record = cmp.Or(opts.Record, schema.Name, schema.ID.Name); opts.Record == "" {
		return nil, errors.New(`the schema has no name to give each record's element. Set "Name of Record Tag"`)
	}
	w, declaration := &Writer{opts: opts, schema: schema}, `<?xml version="1.0" ?>`
	w.converter = record.Converter{Formats: opts.Formats, Arena: &w.arena}
	if opts.Charset != nil && opts.Charset != textunicode.UTF8 {
		name, err := ianaindex.MIME.Name(opts.Charset)
		if err != nil {
			return nil, fmt.Errorf("the character set has no name that XML can declare: %w", err)
		}
		encoder := transform.NewWriter(dst, encoding.HTMLEscapeUnsupported(opts.Charset.NewEncoder()))
		dst, w.encoder, declaration = encoder, encoder, `<?xml version="1.0" encoding="`+name+`"?>`
	}
	if w.out = textio.NewOutput(dst); !opts.OmitDeclaration {
		if w.out.Buf = append(w.out.Buf, declaration...); opts.Pretty {
			w.out.Buf = append(w.out.Buf, '\n')
		}
	}
	if opts.Root == "" {
		return w, nil
	}
	return w, w.push(opts.Root)
}

// OmitFrame implements record.Framing. The declaration stays if it names a character set.
func (w *Writer) OmitFrame() {
	if w.path, w.opts.Root = nil, ""; w.encoder == nil {
		w.out.Buf = w.out.Buf[:0]
	}
}

// Write implements record.Writer.
func (w *Writer) Write(rows []record.Record) error {
	for i := range rows {
		if w.rows++; w.rows > 1 && w.opts.Root == "" {
			return errors.New(`there is more than one record, and an XML document has one root. Set "Name of Root Tag"`)
		}
		w.arena.Reset()
		if err := w.inside(w.opts.Record, true, func() error { return w.fields(&rows[i], w.schema) }); err != nil {
			return record.At(rows[i].Line, w.rows, err)
		}
		if err := w.out.Spill(); err != nil {
			return err
		}
	}
	return nil
}

// Close implements record.Writer.
func (w *Writer) Close() error {
	if w.out.Closed() {
		return nil
	}
	for len(w.path) > 0 {
		w.pop(true)
	}
	if err := w.out.Close(); err != nil || w.encoder == nil {
		return err
	}
	return w.encoder.Close()
}

// inside puts what write writes in an element. If that is nothing, the element is written only if always is set.
func (w *Writer) inside(name string, always bool, write func() error) error {
	if err := w.push(name); err != nil {
		return err
	}
	err := write()
	w.pop(always)
	return err
}

func (w *Writer) push(name string) error {
	if name = tagName(name); w.encoder != nil {
		if _, err := w.opts.Charset.NewEncoder().String(name); err != nil {
			return record.BadValue(name, `cannot be the name of an element in the "Character Set"`)
		}
	}
	w.path = append(w.path, name)
	return nil
}

func (w *Writer) startTags() {
	for ; w.written < len(w.path); w.written++ {
		if w.written > 0 {
			w.newline(w.written)
		}
		w.out.Buf, w.afterEnd = append(append(append(w.out.Buf, '<'), w.path[w.written]...), '>'), false
	}
}

func (w *Writer) pop(always bool) {
	if always {
		w.startTags()
	}
	depth := len(w.path) - 1
	if w.written > depth {
		if w.afterEnd {
			w.newline(depth)
		}
		w.out.Buf = append(append(append(w.out.Buf, "</"...), w.path[depth]...), '>')
		w.written, w.afterEnd = depth, true
	}
	w.path = w.path[:depth]
}

func (w *Writer) newline(depth int) {
	if w.opts.Pretty {
		w.out.Buf = append(w.out.Buf, '\n')
		for range depth {
			w.out.Buf = append(w.out.Buf, "  "...)
		}
	}
}

func (w *Writer) fields(r *record.Record, schema *record.Schema) error {
	for i, f := range schema.Fields() {
		v := w.projection.Get(r, schema, i)
		if v.IsMissing() && w.opts.Nulls == json.OmitMissing {
			continue
		}
		if err := w.value(f.Name, v, f.Type); err != nil {
			return record.InField(f.Name, err)
		}
	}
	return nil
}

var byteArray = record.ArrayOf(record.TypeOf(record.KindByte))

func (w *Writer) value(name string, v record.Value, t *record.Type) (err error) {
	if v, t, err = w.converter.Settle(v, t); err != nil {
		return err
	}
	switch v.Kind() {
	case record.KindBytes:
		return w.value(name, v, byteArray)
	case record.KindArray:
		return w.array(name, v.Elems(), t.Elem)
	}
	return w.inside(name, w.opts.Nulls != json.OmitNulls, func() error {
		switch v.Kind() {
		case record.KindNull:
			return nil
		case record.KindRecord:
			return w.fields(v.Record(), t.Schema)
		case record.KindMap:
			return w.pairs(v.Pairs(), t.Elem)
		}
		w.startTags()
		w.scratch = w.opts.Formats.AppendText(w.scratch[:0], v)
		return w.text(w.scratch)
	})
}

func (w *Writer) pairs(pairs []record.Value, t *record.Type) error {
	for ; len(pairs) > 0; pairs = pairs[2:] {
		if err := w.value(pairs[0].String(), pairs[1], t); err != nil {
			return record.InField(pairs[0].String(), err)
		}
	}
	return nil
}

func (w *Writer) array(name string, elems []record.Value, t *record.Type) error {
	wrapper := w.opts.ArrayWrapper
	if w.opts.ArrayItem != "" {
		wrapper, name = name, w.opts.ArrayItem
	}
	write := func() error {
		for i, e := range elems {
			if err := w.value(name, e, t); err != nil {
				return record.InElement(i, err)
			}
		}
		return nil
	}
	if wrapper == "" {
		return write()
	}
	return w.inside(wrapper, w.opts.Nulls != json.OmitNulls, write)
}

// A parser would turn a plain carriage return into a line feed.
var escapes = [utf8.RuneSelf]string{'<': "&lt;", '>': "&gt;", '&': "&amp;", '\r': "&#13;"}

func (w *Writer) text(text []byte) error {
	for rest := text; len(rest) > 0; {
		r, size := utf8.DecodeRune(rest)
		switch {
		case r < utf8.RuneSelf && escapes[r] != "":
			w.out.Buf = append(w.out.Buf, escapes[r]...)
		case r < ' ' && r != '\t' && r != '\n', r == 0xFFFE, r == 0xFFFF, r == utf8.RuneError && size == 1:
			return record.BadValue(string(text), fmt.Sprintf("has the character %U, which XML cannot hold", r))
		default:
			w.out.Buf = append(w.out.Buf, rest[:size]...)
		}
		rest = rest[size:]
	}
	return nil
}

// tagName drops the characters that NiFi drops, and puts _ for others that a name cannot have.
func tagName(name string) string {
	name = strings.Map(func(r rune) rune {
		switch {
		case isNameStart(r), '0' <= r && r <= '9', r == '-', r == '.', r == ':':
			return r
		case strings.ContainsRune(`/<>!&'"`, r):
			return -1
		}
		return '_'
	}, name)
	if _, local, prefixed := strings.Cut(name, ":"); prefixed && (!startsName(local) || strings.Contains(local, ":") || name[0] == ':') {
		name = strings.ReplaceAll(name, ":", "_")
	}
	if !startsName(name) {
		return "_" + name
	}
	return name
}

func startsName(name string) bool {
	r, _ := utf8.DecodeRuneInString(name)
	return isNameStart(r)
}

func isNameStart(r rune) bool {
	return r == '_' || (r < utf8.RuneSelf || r >= 'À') && unicode.IsLetter(r)
}
