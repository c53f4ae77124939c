package parquet

import (
	"cmp"
	"encoding/binary"
	"io"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/deprecated"

	"millrace/lang/memory"
	"millrace/record"
	"millrace/record/internal/scaled"
)

// Codecs holds the compressions that can be written, by Parquet's names.
var Codecs = map[string]compress.Codec{
	"UNCOMPRESSED": &parquet.Uncompressed, "SNAPPY": &parquet.Snappy, "GZIP": &parquet.Gzip,
	"BROTLI": &parquet.Brotli, "ZSTD": &parquet.Zstd, "LZ4_RAW": &parquet.Lz4Raw,
}

// The sizes that a Writer uses unless it is given others.
const (
	DefaultRowGroupBytes   = 32 << 20
	DefaultPageBytes       = 256 << 10
	DefaultDictionaryBytes = 1 << 20
)

// WriteOptions configures a Writer.
type WriteOptions struct {
	Codec                                     string // a key of Codecs
	RowGroupBytes, PageBytes, DictionaryBytes int64
	NoDictionary                              bool
	Version2                                  bool     // of data pages
	OldLists                                  bool     // lay a list out in two levels where that can hold it
	Int96                                     []string // the dotted paths of timestamps, or of 12 bytes, to store as INT96
	Budget                                    *memory.Budget
}

// Writer writes records of one schema. It holds one row group in memory.
type Writer struct {
	file       *parquet.GenericWriter[any]
	root       *column
	leaves     [][]parquet.Value // the values of the current row, by column
	row        [1]parquet.Row
	converter  record.Converter
	projection record.Projection
	arena      record.Arena
	scratch    []byte
	rows       int

	budget               *memory.Budget
	groupBytes, buffered int64
	closed               bool
}

// NewWriter starts a file.
func NewWriter(dst io.Writer, schema *record.Schema, opts WriteOptions) (*Writer, error) {
	p := planner{opts: opts}
	root, node, err := p.plan(record.RecordOf(schema), false, levels{}, "")
	if err != nil {
		return nil, err
	}
	version := 1
	if opts.Version2 {
		version = 2
	}
	w := &Writer{root: root, leaves: make([][]parquet.Value, p.leaves), budget: opts.Budget, groupBytes: cmp.Or(opts.RowGroupBytes, DefaultRowGroupBytes)}
	w.converter.Arena = &w.arena
	w.file = parquet.NewGenericWriter[any](dst, parquet.NewSchema(cmp.Or(schema.Name, "nifiRecord"), node),
		parquet.Compression(Codecs[cmp.Or(opts.Codec, "UNCOMPRESSED")]), parquet.DataPageVersion(version), parquet.CreatedBy(createdBy, "1.0.0", "0"),
		parquet.PageBufferSize(int(cmp.Or(opts.PageBytes, DefaultPageBytes))), parquet.DictionaryMaxBytes(cmp.Or(opts.DictionaryBytes, DefaultDictionaryBytes)))
	return w, nil
}

// Write implements record.Writer.
func (w *Writer) Write(rows []record.Record) error {
	for i := range rows {
		w.rows++
		w.arena.Reset()
		for j := range w.leaves {
			w.leaves[j] = w.leaves[j][:0]
		}
		if err := w.fields(&rows[i], w.root, 0); err != nil {
			return record.At(rows[i].Line, w.rows, err)
		}
		if err := w.writeRow(); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) writeRow() error {
	row, size := w.row[0][:0], 0
	for _, values := range w.leaves {
		row = append(row, values...)
	}
	for i := range row {
		if size += 8; row[i].Kind() == parquet.ByteArray || row[i].Kind() == parquet.FixedLenByteArray {
			size += len(row[i].ByteArray())
		}
	}
	w.row[0] = row
	if err := w.budget.Charge(size); err != nil {
		return err
	}
	if _, err := w.file.WriteRows(w.row[:]); err != nil {
		return err
	}
	if w.buffered += int64(size); w.buffered < w.groupBytes {
		return nil
	}
	w.buffered = 0
	w.budget.Forget()
	return w.file.Flush()
}

// Close implements record.Writer.
func (w *Writer) Close() error {
	if w.closed {
		return nil
	}
	w.closed = true
	return w.file.Close()
}

// absent marks in each leaf of c that the row goes no deeper than a definition level.
func (w *Writer) absent(c *column, repeats, defined int) {
	for i := c.first; i < c.end; i++ {
		w.leaves[i] = append(w.leaves[i], parquet.NullValue().Level(repeats, defined, i))
	}
}

func (w *Writer) fields(r *record.Record, c *column, repeats int) error {
	for i, part := range c.parts {
		if err := w.value(w.projection.Get(r, c.Schema, i), part, repeats); err != nil {
			return record.InField(c.Schema.Fields()[i].Name, err)
		}
	}
	return nil
}

func (w *Writer) value(v record.Value, c *column, repeats int) error {
	v, member, err := w.converter.Settle(v, c.Type)
	switch {
	case err != nil:
		return err
	case v.IsNull() && !c.optional:
		return record.ErrRequired
	case v.IsNull():
		w.absent(c, repeats, c.defined-1)
	case c.Kind == record.KindRecord:
		return w.fields(v.Record(), c, repeats)
	case c.Kind == record.KindChoice:
		chosen := c.parts[slices.Index(c.Members, member)]
		for _, part := range c.parts {
			if part != chosen {
				w.absent(part, repeats, c.defined)
			}
		}
		return w.value(v, chosen, repeats)
	case c.Kind == record.KindArray:
		return w.items(v.Elems(), c, repeats)
	case c.Kind == record.KindMap:
		return w.items(v.Pairs(), c, repeats)
	default:
		stored, err := w.scalar(v, c)
		w.leaves[c.first] = append(w.leaves[c.first], stored.Level(repeats, c.defined, c.first))
		return err
	}
	return nil
}

func (w *Writer) items(items []record.Value, c *column, repeats int) error {
	if len(items) == 0 {
		w.absent(c, repeats, c.defined)
	}
	for i, item := range items {
		if i == len(c.parts) {
			repeats = c.repeats
		}
		if err := w.value(item, c.parts[i%len(c.parts)], repeats); err != nil {
			return record.InElement(i/len(c.parts), err)
		}
	}
	return nil
}

func (w *Writer) scalar(v record.Value, c *column) (_ parquet.Value, err error) {
	switch c.stored {
	case parquet.Boolean:
		return parquet.BooleanValue(v.Bool()), nil
	case parquet.Float:
		return parquet.FloatValue(float32(v.Float64())), nil
	case parquet.Double:
		return parquet.DoubleValue(v.Float64()), nil
	case parquet.Int96:
		return int96(v)
	case parquet.FixedLenByteArray:
		w.scratch, err = scaled.AppendDecimal(w.scratch[:0], v, c.Type, c.size)
		return parquet.FixedLenByteArrayValue(w.arena.Copy(w.scratch)), err
	case parquet.ByteArray:
		return parquet.ByteArrayValue(v.Bytes()), nil
	}
	n, _ := v.Int64()
	if c.Kind.IsTemporal() {
		n, err = scaled.Count(v, c.Type)
	}
	if c.stored == parquet.Int32 {
		return parquet.Int32Value(int32(n)), err
	}
	return parquet.Int64Value(n), err
}

func int96(v record.Value) (parquet.Value, error) {
	var words deprecated.Int96
	if v.Kind() == record.KindBytes {
		if n, err := binary.Decode(v.Bytes(), binary.LittleEndian, &words); err != nil || n != len(v.Bytes()) {
			return parquet.Value{}, record.BadValue(v.String(), "does not have the 12 bytes of an INT96")
		}
		return parquet.Int96Value(words), nil
	}
	instant := v.Time(time.UTC)
	midnight := instant.Truncate(secondsPerDay * time.Second)
	nanos, day := instant.Sub(midnight), midnight.Unix()/secondsPerDay+julianEpoch
	if day != int64(uint32(day)) {
		return parquet.Value{}, record.BadValue(instant.String(), "is out of range for an INT96")
	}
	return parquet.Int96Value(deprecated.Int96{uint32(nanos), uint32(nanos >> 32), uint32(day)}), nil
}
