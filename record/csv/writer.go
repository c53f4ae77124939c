package csv

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"millrace/record"
	"millrace/record/internal/textio"
)

// Quoting says which values a Writer quotes.
type Quoting uint8

// The choices of Quoting.
const (
	QuoteMinimal    Quoting = iota // those that need it
	QuoteAll                       // all but a null that has no text
	QuoteNonNumeric                // all but numbers and nulls
	QuoteNone                      // none; the escape character, or else a backslash, protects separators and line breaks
)

// WriteOptions configures a Writer.
type WriteOptions struct {
	Dialect
	Formats           record.Formats
	Quoting           Quoting
	Header            bool // start with the names of the fields
	TrailingSeparator bool // end each row with a separator
}

// Writer writes records as rows. It picks and orders values by its schema, but does not convert them.
type Writer struct {
	extras     map[string]int // the columns after the schema's, with their places among those
	opts       WriteOptions
	schema     *record.Schema
	out        textio.Output
	encoder    io.Closer         // of a character set other than UTF-8
	checker    *encoding.Encoder // the same set, to find the value that it lacks a character for
	special    byteSet
	projection record.Projection
	scratch    []byte
	rows       int
}

// NewWriter returns a writer. Any header goes out with the first row, or at Close.
func NewWriter(dst io.Writer, schema *record.Schema, opts WriteOptions) (*Writer, error) {
	opts.Separator, opts.LineEnd = cmp.Or(opts.Separator, ","), cmp.Or(opts.LineEnd, "\n")
	if opts.Quote == "" {
		opts.Quoting = QuoteNone
	}
	if opts.Quoting == QuoteNone {
		opts.Quote, opts.Escape = "", cmp.Or(opts.Escape, `\`)
	}
	if err := opts.Check(); err != nil {
		return nil, err
	}
	w := &Writer{opts: opts, schema: schema}
	w.special.set(opts.Separator, opts.Quote, opts.Escape, opts.LineEnd, "\r", "\n")
	if opts.Charset != nil && opts.Charset != unicode.UTF8 {
		encoder := transform.NewWriter(dst, opts.Charset.NewEncoder())
		dst, w.encoder, w.checker = encoder, encoder, opts.Charset.NewEncoder()
	}
	w.out = textio.NewOutput(dst)
	for _, f := range schema.Fields() {
		if opts.Header && w.checker != nil {
			if err := w.checkEncodable([]byte(f.Name)); err != nil {
				return nil, fmt.Errorf("the header: %w", err)
			}
		}
	}
	return w, nil
}

func (w *Writer) header() error {
	if !w.opts.Header {
		return nil
	}
	for i, name := range w.columnNames() {
		if err := w.cell(i, record.StringValue(name), false); err != nil {
			return fmt.Errorf("the header: %w", err)
		}
	}
	return w.endRow()
}

// Write writes rows.
func (w *Writer) Write(rows []record.Record) error {
	fields := w.schema.Fields()
	for r := range rows {
		if w.rows++; w.rows == 1 {
			w.noteExtras(&rows[r])
			if err := w.header(); err != nil {
				return err
			}
		}
		start := len(w.out.Buf)
		for i := range fields {
			v := w.projection.Get(&rows[r], w.schema, i)
			if v.Kind().IsNested() && standsForRecords(v, fields[i].Type) {
				w.scratch = w.opts.Formats.AppendJSON(w.scratch[:0], v)
				v = record.TextValue(w.scratch)
			}
			if err := w.cell(i, v, fields[i].Type.Kind.IsNumber()); err != nil {
				return record.At(rows[r].Line, w.rows, record.InField(fields[i].Name, err))
			}
		}
		if rows[r].IsGiven() {
			if err := w.writeExtras(&rows[r]); err != nil {
				return record.At(rows[r].Line, w.rows, err)
			}
		}
		// Readers skip a row of nothing but separators, so its last value is quoted.
		if len(w.out.Buf)-start == (len(fields)-1)*len(w.opts.Separator) {
			w.put(w.opts.Quote + w.opts.Quote)
		}
		if err := w.endRow(); err != nil {
			return err
		}
	}
	return nil
}

// standsForRecords reports whether v has maps where t has records, as Jolt's results do. They are written as records are.
func standsForRecords(v record.Value, t *record.Type) bool {
	if v.Kind() == record.KindMap {
		return t.Member(record.KindRecord) != nil
	}
	array := t.Member(record.KindArray)
	return v.Kind() == record.KindArray && array != nil &&
		slices.ContainsFunc(v.Elems(), func(e record.Value) bool { return standsForRecords(e, array.Elem) })
}

// Close flushes. It does not close the io.Writer.
func (w *Writer) Close() error {
	if w.out.Closed() {
		return nil
	}
	if w.rows == 0 {
		if err := w.header(); err != nil {
			return err
		}
	}
	if err := w.out.Close(); err != nil || w.encoder == nil {
		return err
	}
	return w.encoder.Close()
}

func (w *Writer) put(s string) { w.out.Buf = append(w.out.Buf, s...) }

func (w *Writer) endRow() error {
	if w.opts.TrailingSeparator {
		w.put(w.opts.Separator)
	}
	w.put(w.opts.LineEnd)
	return w.out.Spill()
}

func (w *Writer) cell(column int, v record.Value, numericField bool) error {
	if column > 0 {
		w.put(w.opts.Separator)
	}
	if v.IsNull() {
		w.null()
		return nil
	}
	text := v.Bytes()
	if !v.Kind().IsText() {
		w.scratch = w.opts.Formats.AppendText(w.scratch[:0], v)
		text = w.scratch
	}
	if w.opts.Trim {
		start, end := trimmed(text, 0, len(text))
		text = text[start:end]
	}
	if err := w.checkEncodable(text); err != nil {
		return err
	}
	switch mode := w.opts.Quoting; {
	case mode == QuoteNone:
		w.escaped(text)
	case mode == QuoteAll, mode == QuoteNonNumeric && (!numericField || !v.Kind().IsNumber()), w.needsQuotes(column, text):
		w.quoted(text)
	default:
		w.out.Buf = append(w.out.Buf, text...)
	}
	return nil
}

func (w *Writer) null() {
	if w.opts.Null != "" && w.opts.Quoting == QuoteAll {
		w.put(w.opts.Quote + w.opts.Null + w.opts.Quote)
	} else {
		w.put(w.opts.Null)
	}
}

func (w *Writer) checkEncodable(text []byte) error {
	if w.checker != nil && bytes.ContainsFunc(text, func(r rune) bool { return r > '~' }) {
		if _, err := w.checker.Bytes(text); err != nil {
			return fmt.Errorf(`%s has a character that the "Character Set" lacks. Write UTF-8`, record.Quote(string(text)))
		}
	}
	return nil
}

// needsQuotes follows NiFi, which also quotes whatever starts like a comment or has a space at either end.
func (w *Writer) needsQuotes(column int, text []byte) bool {
	if len(text) == 0 {
		return column == 0
	}
	if text[0] <= '#' || text[len(text)-1] <= ' ' || column == 0 && startsWith(text, w.opts.Comment) {
		return true
	}
	for i := w.special.skip(text, 0); i < len(text); i = w.special.skip(text, i+1) {
		if w.token(text[i:]) != "" {
			return true
		}
	}
	return false
}

// token returns the character of the dialect, or the line break, that text starts with.
func (w *Writer) token(text []byte) string {
	for _, t := range [...]string{"\r", "\n", w.opts.Separator, w.opts.Quote, w.opts.Escape, w.opts.LineEnd} {
		if startsWith(text, t) {
			return t
		}
	}
	return ""
}

func (w *Writer) quoted(text []byte) {
	quote, escape := w.opts.Quote, cmp.Or(w.opts.Escape, w.opts.Quote)
	w.put(quote)
	start := 0
	for i := w.special.skip(text, 0); i < len(text); i = w.special.skip(text, i+1) {
		if startsWith(text[i:], quote) || startsWith(text[i:], escape) {
			w.out.Buf, start = append(append(w.out.Buf, text[start:i]...), escape...), i
		}
	}
	w.out.Buf = append(append(w.out.Buf, text[start:]...), quote...)
}

func (w *Writer) escaped(text []byte) {
	start := 0
	for i := w.special.skip(text, 0); i < len(text); i = w.special.skip(text, i+1) {
		token := w.token(text[i:])
		if token == "" {
			continue
		}
		w.out.Buf, start = append(append(w.out.Buf, text[start:i]...), w.opts.Escape...), i
		switch token {
		case "\r":
			w.out.Buf, start = append(w.out.Buf, 'r'), i+1
		case "\n":
			w.out.Buf, start = append(w.out.Buf, 'n'), i+1
		}
	}
	w.out.Buf = append(w.out.Buf, text[start:]...)
}
