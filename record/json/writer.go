package json

import (
	"fmt"
	"io"
	"strconv"

	"millrace/record"
	"millrace/record/internal/jsonstring"
	"millrace/record/internal/textio"
)

// Nulls says which null fields a Writer leaves out.
type Nulls uint8

// The choices of Nulls.
const (
	KeepNulls   Nulls = iota
	OmitMissing       // those that the source did not mention
	OmitNulls         // all
)

// WriteOptions configures a Writer. The zero value writes one compact array.
type WriteOptions struct {
	Formats    record.Formats
	Nulls      Nulls
	Lines      bool // one object a line, with no array round them
	Pretty     bool
	Scientific bool // numbers may have exponents
	Verbatim   bool // records that are record.Record.Verbatim keep their source's order and types
}

// Writer writes records as JSON objects.
type Writer struct {
	opts       WriteOptions
	schema     *record.Schema
	out        textio.Output
	rows       int
	indent     int
	arena      record.Arena
	converter  record.Converter
	projection record.Projection
	scratch    []byte
	keys       [][]byte // the names of the schema's fields, each quoted after a comma; nil until there are enough compact rows to pay for it
}

// NewWriter returns a writer that converts what it is given to schema.
func NewWriter(dst io.Writer, schema *record.Schema, opts WriteOptions) *Writer {
	w := &Writer{opts: opts, schema: schema, out: textio.NewOutput(dst)}
	w.opts.Verbatim = opts.Verbatim && !opts.Pretty
	w.converter = record.Converter{Formats: opts.Formats, Arena: &w.arena}
	if !opts.Lines {
		w.put('[')
	}
	return w
}

// Write writes rows. After an error, the output is not valid JSON.
func (w *Writer) Write(rows []record.Record) error {
	for i := range rows {
		if !w.opts.Lines {
			w.beforeElement(w.rows)
		} else if w.rows > 0 {
			w.put('\n')
		}
		if w.rows++; w.rows == rowsBeforeKeys && !w.opts.Pretty {
			w.quoteKeys()
		}
		if w.arena.Size() > 0 {
			w.arena.Reset()
		}
		if err := w.record(&rows[i], w.schema); err != nil {
			return record.At(rows[i].Line, w.rows, err)
		}
		if err := w.out.Spill(); err != nil {
			return err
		}
	}
	return nil
}

const rowsBeforeKeys = 8

func (w *Writer) quoteKeys() {
	for _, f := range w.schema.Fields() {
		w.keys = append(w.keys, w.appendName([]byte{','}, []byte(f.Name)))
	}
}

// Close ends the array and flushes. It does not close the io.Writer.
func (w *Writer) Close() error {
	if w.out.Closed() {
		return nil
	}
	if !w.opts.Lines {
		w.endArray()
	}
	return w.out.Close()
}

func (w *Writer) record(r *record.Record, schema *record.Schema) error {
	if r.IsGiven() {
		return w.given(r, schema)
	}
	if w.opts.Verbatim && r.Verbatim() && w.projection.Same(r.Schema(), schema) {
		copied := r.AppendVerbatim(w.out.Buf)
		if w.opts.Scientific || !hasExponent(copied[len(w.out.Buf):]) {
			w.out.Buf = copied
			return nil
		}
	}
	w.beginObject()
	n, fields := 0, schema.Fields()
	for i := 0; i < len(fields); i++ {
		if w.keys != nil && schema == w.schema && r.Schema() == schema {
			plain := w.plainFields(r.Values(), i, n == 0)
			if n, i = n+plain, i+plain; i == len(fields) {
				break
			}
		}
		v := w.projection.Get(r, schema, i)
		if v.IsNull() && (w.opts.Nulls == OmitNulls || w.opts.Nulls == OmitMissing && v.IsMissing() || v.IsRemoved()) {
			continue
		}
		if w.beforeMember(n); schema == w.schema && w.keys != nil {
			w.out.Buf = append(w.out.Buf, w.keys[i][1:]...)
		} else {
			w.out.Buf = w.appendName(w.out.Buf, record.StringValue(fields[i].Name).Bytes())
		}
		if err := w.value(v, fields[i].Type); err != nil {
			return record.InField(fields[i].Name, err)
		}
		n++
	}
	w.endObject(n)
	return nil
}

// plainFields is the hot loop: from a field on, it writes those that are strings, integers and the like, and counts them.
func (w *Writer) plainFields(values []record.Value, from int, first bool) (count int) {
	buf, fields := w.out.Buf, w.schema.Fields()
	i := from
plain:
	for ; i < len(values); i++ {
		v, key := values[i], w.keys[i]
		if first && i == from {
			key = key[1:]
		}
		switch k := v.Kind(); {
		case k != fields[i].Type.Kind:
			break plain
		case k == record.KindString:
			buf = jsonstring.AppendBMP(append(buf, key...), v.Bytes())
		case k.IsInteger(), k == record.KindDouble && v.Bytes() != nil && !w.opts.Scientific:
			buf = v.AppendNumber(append(buf, key...))
		case k == record.KindBool:
			buf = strconv.AppendBool(append(buf, key...), v.Bool())
		default:
			break plain
		}
	}
	w.out.Buf = buf
	return i - from
}

// hasExponent looks inside strings too, since that decides in NiFi whether a record is copied.
func hasExponent(text []byte) bool {
	for i := 1; i < len(text)-2; i++ {
		if text[i]|0x20 == 'e' && isDigit(text[i-1]) {
			if next := text[i+1]; isDigit(next) || (next == '-' || next == '+') && isDigit(text[i+2]) {
				return true
			}
		}
	}
	return false
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func (w *Writer) value(v record.Value, t *record.Type) error {
	if k := v.Kind(); k != t.Kind && k != record.KindNull || k == record.KindEnum {
		var err error
		if v, t, err = w.fit(v, t); err != nil {
			return err
		}
	}
	switch k := v.Kind(); {
	case k.IsText():
		w.out.Buf = jsonstring.AppendBMP(w.out.Buf, v.Bytes())
	case k.IsNumber() && !w.opts.Scientific:
		if !v.IsFinite() {
			return fmt.Errorf(`JSON has no number %v. "Allow Scientific Notation" writes it as a string`, v)
		}
		w.out.Buf = v.AppendPlainNumber(w.out.Buf)
	case k == record.KindBool:
		w.out.Buf = strconv.AppendBool(w.out.Buf, v.Bool())
	case k.IsTemporal():
		w.temporal(v)
	case k == record.KindRecord:
		return w.record(v.Record(), t.Schema)
	case k == record.KindArray:
		return w.array(v.Elems(), t.Elem)
	case k == record.KindMap:
		return w.pairs(v.Pairs(), t.Elem)
	case k == record.KindBytes:
		w.bytes(v.Bytes())
	default:
		w.out.Buf = w.opts.Formats.AppendJSON(w.out.Buf, v)
	}
	return nil
}

// fit returns v in the kind of t, or of the member of t that it belongs to, and that type.
func (w *Writer) fit(v record.Value, t *record.Type) (record.Value, *record.Type, error) {
	if t.Kind == record.KindChoice {
		if m := t.Member(v.Kind()); m != nil && !v.Kind().IsNested() {
			return v, m, nil
		}
		if m := w.converter.Choose(v, t); m != nil {
			t = m
		}
	}
	v, err := w.converter.Fit(v, t)
	return v, t.Member(v.Kind()), err
}

// temporal writes milliseconds since 1970 if there is no format or, as NiFi does, the format gives only digits.
func (w *Writer) temporal(v record.Value) {
	w.scratch = w.opts.Formats.AppendText(w.scratch[:0], v)
	if isLong(w.scratch) {
		w.out.Buf = strconv.AppendInt(w.out.Buf, v.Time(w.opts.Formats.Location()).UnixMilli(), 10)
	} else {
		w.out.Buf = jsonstring.AppendBMP(w.out.Buf, w.scratch)
	}
}

func isLong(text []byte) bool {
	for i, c := range text {
		if !isDigit(c) && (i > 0 || c != '-') {
			return false
		}
	}
	_, err := strconv.ParseInt(string(text), 10, 64)
	return err == nil
}

func (w *Writer) array(elems []record.Value, t *record.Type) error {
	w.put('[')
	for i, e := range elems {
		w.beforeElement(i)
		if err := w.value(e, t); err != nil {
			return record.InElement(i, err)
		}
	}
	w.endArray()
	return nil
}

func (w *Writer) bytes(data []byte) {
	w.put('[')
	for i, b := range data {
		w.beforeElement(i)
		w.out.Buf = strconv.AppendInt(w.out.Buf, int64(int8(b)), 10)
	}
	w.endArray()
}

func (w *Writer) pairs(pairs []record.Value, t *record.Type) error {
	w.beginObject()
	for i := 0; i < len(pairs); i += 2 {
		w.beforeMember(i)
		w.out.Buf = w.appendName(w.out.Buf, pairs[i].Bytes())
		if err := w.value(pairs[i+1], t); err != nil {
			return record.InField(pairs[i].String(), err)
		}
	}
	w.endObject(len(pairs))
	return nil
}

// The pretty layout is NiFi's: objects break lines and indent, and arrays run on.

func (w *Writer) put(c byte) { w.out.Buf = append(w.out.Buf, c) }

func (w *Writer) beforeElement(i int) {
	if i > 0 {
		w.put(',')
	}
	if w.opts.Pretty {
		w.put(' ')
	}
}

func (w *Writer) endArray() {
	w.beforeElement(0)
	w.put(']')
}

func (w *Writer) beginObject() {
	w.put('{')
	w.indent++
}

func (w *Writer) beforeMember(i int) {
	if i > 0 {
		w.put(',')
	}
	if w.opts.Pretty {
		w.newline()
	}
}

func (w *Writer) appendName(dst, name []byte) []byte {
	if dst = jsonstring.AppendBMP(dst, name); w.opts.Pretty {
		return append(dst, " : "...)
	}
	return append(dst, ':')
}

func (w *Writer) endObject(members int) {
	w.indent--
	if w.opts.Pretty && members > 0 {
		w.newline()
	} else if w.opts.Pretty {
		w.put(' ')
	}
	w.put('}')
}

func (w *Writer) newline() {
	w.put('\n')
	for range w.indent {
		w.out.Buf = append(w.out.Buf, "  "...)
	}
}

// OmitFrame leaves out the array round the records. It implements record.Framing.
func (w *Writer) OmitFrame() { w.opts.Lines, w.out.Buf = true, w.out.Buf[:0] }
