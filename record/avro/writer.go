package avro

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"

	"millrace/record"
	"millrace/record/avroschema"
	"millrace/record/internal/scaled"
	"millrace/record/internal/textio"
)

// WriteOptions configures a Writer.
type WriteOptions struct {
	Bare  bool   // write the records alone, with no header and no compression
	Codec string // of a container file, by Avro's name
	Cache *Cache
}

// Writer writes records of one schema.
type Writer struct {
	layout     *avroschema.Layout
	file       *FileWriter // nil for bare records
	out        textio.Output
	converter  record.Converter
	projection record.Projection
	arena      record.Arena
	scratch    []byte
	rows       int
}

// NewWriter starts a set of records.
func NewWriter(dst io.Writer, schema *record.Schema, opts WriteOptions) (w *Writer, err error) {
	text := avroschema.Format(schema)
	w = &Writer{out: textio.NewOutput(dst)}
	w.converter.Arena = &w.arena
	if w.layout, err = opts.Cache.Layout(text); err == nil && !opts.Bare {
		w.file, err = NewFileWriter(dst, Metadata{SchemaKey: text, CodecKey: Metadata{CodecKey: opts.Codec}.Codec()})
	}
	return w, err
}

// Write implements record.Writer.
func (w *Writer) Write(rows []record.Record) error {
	for i := range rows {
		w.rows++
		w.arena.Reset()
		start := len(w.out.Buf)
		err := w.record(&rows[i], w.layout)
		switch {
		case err != nil:
			w.out.Buf = w.out.Buf[:start]
			return record.At(rows[i].Line, w.rows, err)
		case w.file == nil:
			err = w.out.Spill()
		default:
			err, w.out.Buf = w.file.Append(w.out.Buf), w.out.Buf[:0]
		}
		if err != nil {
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
	if err := w.out.Close(); err != nil || w.file == nil {
		return err
	}
	return w.file.Flush()
}

func (w *Writer) long(n int64) { w.out.Buf = binary.AppendVarint(w.out.Buf, n) }

func (w *Writer) record(r *record.Record, l *avroschema.Layout) error {
	for i, part := range l.Parts {
		if err := w.value(w.projection.Get(r, l.Type.Schema, i), part); err != nil {
			return record.InField(l.Type.Schema.Fields()[i].Name, err)
		}
	}
	return nil
}

func (w *Writer) value(v record.Value, l *avroschema.Layout) (err error) {
	if l.Base == avroschema.Union {
		return w.union(v, l)
	}
	if v, err = w.converter.Fit(v, l.Type); err != nil {
		return err
	}
	switch {
	case v.IsNull() && l.Base == avroschema.Null:
		return nil
	case v.IsNull():
		return record.ErrRequired
	case l.Base == avroschema.Null:
		return record.BadValue(v.String(), "is not null, which is all that the schema allows here")
	case l.Base == avroschema.Record:
		return w.record(v.Record(), l)
	case l.Base == avroschema.Array:
		return w.array(v.Elems(), l.Parts[0])
	case l.Base == avroschema.Map:
		return w.pairs(v.Pairs(), l.Parts[0])
	}
	return w.scalar(v, l)
}

func (w *Writer) union(v record.Value, l *avroschema.Layout) (err error) {
	v, member, err := w.converter.Settle(v, l.Type)
	if err != nil {
		return err
	}
	for i, branch := range l.Parts {
		if isNull := branch.Base == avroschema.Null; isNull == v.IsNull() && (isNull || branch.Type == member || branch.Type.Equal(member)) {
			w.long(int64(i))
			return w.value(v, branch)
		}
	}
	if v.IsNull() {
		return record.ErrRequired
	}
	return record.BadValue(v.String(), "fits no branch of the union")
}

func (w *Writer) array(elems []record.Value, l *avroschema.Layout) error {
	if len(elems) > 0 {
		w.long(int64(len(elems)))
	}
	for i, e := range elems {
		if err := w.value(e, l); err != nil {
			return record.InElement(i, err)
		}
	}
	w.long(0)
	return nil
}

func (w *Writer) pairs(pairs []record.Value, l *avroschema.Layout) error {
	if len(pairs) > 0 {
		w.long(int64(len(pairs) / 2))
	}
	for ; len(pairs) > 0; pairs = pairs[2:] {
		w.out.Buf = appendSized(w.out.Buf, pairs[0].Bytes())
		if err := w.value(pairs[1], l); err != nil {
			return record.InField(pairs[0].String(), err)
		}
	}
	w.long(0)
	return nil
}

func (w *Writer) scalar(v record.Value, l *avroschema.Layout) (err error) {
	switch l.Base {
	case avroschema.Boolean:
		if w.out.Buf = append(w.out.Buf, 0); v.Bool() {
			w.out.Buf[len(w.out.Buf)-1] = 1
		}
	case avroschema.Int, avroschema.Long:
		n, _ := v.Int64()
		if l.Type.Kind.IsTemporal() {
			n, err = scaled.Count(v, l.Type)
		}
		w.long(n)
	case avroschema.Float:
		w.out.Buf = binary.LittleEndian.AppendUint32(w.out.Buf, math.Float32bits(float32(v.Float64())))
	case avroschema.Double:
		w.out.Buf = binary.LittleEndian.AppendUint64(w.out.Buf, math.Float64bits(v.Float64()))
	case avroschema.Enum:
		w.long(int64(slices.Index(l.Type.Symbols, v.String())))
	case avroschema.String:
		w.out.Buf = appendSized(w.out.Buf, v.Bytes())
	default:
		return w.binary(v, l)
	}
	return err
}

func (w *Writer) binary(v record.Value, l *avroschema.Layout) (err error) {
	if l.Type.Kind == record.KindDecimal {
		w.scratch, err = scaled.AppendDecimal(w.scratch[:0], v, l.Type, l.Size)
		v = record.BytesValue(w.scratch)
	} else {
		v, err = w.converter.Convert(v, record.TypeOf(record.KindBytes))
	}
	switch {
	case err != nil:
		return err
	case l.Base == avroschema.Bytes:
		w.out.Buf = appendSized(w.out.Buf, v.Bytes())
	case len(v.Bytes()) != l.Size:
		return record.BadValue(v.String(), fmt.Sprintf("does not have the %d bytes of the fixed %q", l.Size, l.Name))
	default:
		w.out.Buf = append(w.out.Buf, v.Bytes()...)
	}
	return nil
}
