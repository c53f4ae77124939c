package parquet

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"

	"millrace/lang/memory"
	"millrace/record"
	"millrace/record/internal/scaled"
)

// ReadOptions configures NewReader.
type ReadOptions struct {
	// WrapElements makes each element of a standard list a record with one field, unless the file was made from Avro.
	WrapElements bool
	Zone         *time.Location // of timestamps that are stored without one; nil means the machine's
	Budget       *memory.Budget
}

const createdBy = "millrace"

// reader holds one page of each column at a time.
type reader struct {
	record.Reader
	root      *column
	groups    []parquet.RowGroup // those not yet begun
	left      int64              // rows of the current one
	leaves    []leaf
	converter record.Converter
	budget    *memory.Budget
	stack     []record.Value // the items of the arrays and maps that are open
	values    int            // in the row so far
}

// NewReader returns a reader of a Parquet file.
func NewReader(content *io.SectionReader, opts ReadOptions) (_ record.Reader, err error) {
	defer survive(&err)
	f, err := parquet.OpenFile(content, content.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, fmt.Errorf("it is not a whole Parquet file: %v", err) //nolint:errorlint // it may wrap io.EOF
	}
	_, ours := f.Lookup("parquet.avro.schema")
	ours = ours || strings.HasPrefix(f.Metadata().CreatedBy, createdBy)
	d := describer{unions: ours, wrapElements: opts.WrapElements && !ours}
	r := &reader{groups: f.RowGroups(), budget: opts.Budget, converter: record.Converter{Formats: record.Formats{Zone: opts.Zone}}}
	if r.root, err = d.group(f.Root().Name(), f.Root().Fields(), levels{}); err != nil {
		return nil, err
	}
	r.root.Schema.Name, r.leaves = strings.Clone(f.Root().Name()), make([]leaf, d.leaves)
	r.Reader = record.RowReader(r.root.Schema, r.add)
	return r, nil
}

// survive turns a panic of the library's into an error, since it trusts what a file says of itself.
func survive(err *error) {
	if p := recover(); p != nil {
		*err = fmt.Errorf("%w: %v", errDamaged, p)
	}
}

var errDamaged = errors.New("the Parquet file is damaged")

func (r *reader) Close() error {
	for i := range r.leaves {
		r.leaves[i].close()
	}
	return nil
}

func (r *reader) add(b *record.Batch) (err error) {
	defer survive(&err)
	for r.left <= 0 {
		if err := r.nextGroup(); err != nil {
			return err
		}
	}
	r.left--
	r.converter.Arena, r.values = &b.Arena, 0
	return r.fill(b.Add(), r.root)
}

func (r *reader) nextGroup() error {
	for i := range r.leaves {
		if l := &r.leaves[i]; l.pages != nil {
			if v, err := l.peek(); err != nil {
				return err
			} else if v != nil {
				return fmt.Errorf("%w: a column has more rows than its row group", errDamaged)
			}
			l.close()
		}
	}
	if len(r.groups) == 0 {
		return io.EOF
	}
	group := r.groups[0]
	if r.groups, r.left = r.groups[1:], group.NumRows(); r.left > 0 {
		r.budget.Forget()
		for i, chunk := range group.ColumnChunks() {
			r.leaves[i] = leaf{pages: chunk.Pages(), buffer: r.leaves[i].buffer, budget: r.budget}
		}
	}
	return nil
}

func (r *reader) fill(row *record.Record, c *column) error {
	for i, part := range c.parts {
		v, err := r.value(part)
		if err != nil {
			return record.InField(c.Schema.Fields()[i].Name, err)
		}
		row.Set(i, v)
	}
	return nil
}

func (r *reader) value(c *column) (record.Value, error) {
	next, err := r.leaves[c.first].need()
	if r.values++; err == nil && (r.values > record.MaxRecordValues || r.converter.Arena.Size() > record.MaxRecordBytes) {
		err = record.ErrTooLarge
	}
	switch {
	case err != nil:
		return record.Value{}, err
	case next.DefinitionLevel() < c.defined:
		return record.Null(), r.skip(c)
	case len(c.parts) == 0:
		r.leaves[c.first].advance()
		return r.scalar(next, c)
	case c.Kind == record.KindRecord:
		row := r.converter.Arena.Record(c.Schema)
		return record.RecordValue(row), r.fill(row, c)
	case c.Kind == record.KindChoice:
		return r.member(c)
	case next.DefinitionLevel() > c.defined:
		return r.items(c)
	case c.Kind == record.KindMap:
		return record.MapValue(nil), r.skip(c)
	}
	return record.ArrayValue(nil), r.skip(c)
}

// skip takes the one value that stands in each leaf for something null or empty.
func (r *reader) skip(c *column) error {
	for i := c.first; i < c.end; i++ {
		if _, err := r.leaves[i].need(); err != nil {
			return err
		}
		r.leaves[i].advance()
	}
	return nil
}

func (r *reader) member(c *column) (record.Value, error) {
	found := record.Null()
	for _, part := range c.parts {
		if v, err := r.value(part); err != nil {
			return v, err
		} else if !v.IsNull() && !found.IsNull() {
			return v, errors.New("a union has two members at once")
		} else if !v.IsNull() {
			found = v
		}
	}
	return found, nil
}

func (r *reader) items(c *column) (record.Value, error) {
	start := len(r.stack)
	for i, more := 0, true; more; i++ {
		for _, part := range c.parts {
			v, err := r.value(part)
			if err != nil {
				return v, record.InElement(i, err)
			}
			r.stack = append(r.stack, v)
		}
		next, err := r.leaves[c.first].peek()
		if err != nil {
			return record.Value{}, err
		}
		more = next != nil && next.RepetitionLevel() >= c.repeats
	}
	items := r.converter.Arena.Values(len(r.stack) - start)
	copy(items, r.stack[start:])
	if r.stack = r.stack[:start]; c.Kind == record.KindArray {
		return record.ArrayValue(items), nil
	}
	for i := 0; i < len(items); i += 2 {
		if items[i].Kind() != record.KindString {
			items[i] = record.StringValue(items[i].String())
		}
	}
	return record.DistinctMap(items)
}

func (r *reader) scalar(v *parquet.Value, c *column) (record.Value, error) {
	if v.IsNull() {
		return record.Null(), nil
	}
	switch v.Kind() {
	case parquet.Boolean:
		return record.BoolValue(v.Boolean()), nil
	case parquet.Int32:
		if c.noSign {
			return record.LongValue(int64(v.Uint32())), nil
		}
		return r.integer(int64(v.Int32()), c)
	case parquet.Int64:
		return r.integer(v.Int64(), c)
	case parquet.Int96:
		words := v.Int96()
		return record.TimestampValue(time.Unix((int64(words[2])-julianEpoch)*secondsPerDay, int64(words[1])<<32|int64(words[0]))), nil
	case parquet.Float:
		return record.FloatValue(v.Float()), nil
	case parquet.Double:
		return record.DoubleValue(v.Double()), nil
	}
	return r.binary(v.ByteArray(), c)
}

// An INT96 is the nanoseconds of a day, and then its Julian number.
const julianEpoch, secondsPerDay = 2_440_588, 24 * 60 * 60

func (r *reader) integer(n int64, c *column) (record.Value, error) {
	switch {
	case c.noSign:
		return r.converter.Parse(strconv.AppendUint(nil, uint64(n), 10), c.Type)
	case c.Kind == record.KindInt:
		return record.IntValue(int32(n)), nil
	case c.Kind == record.KindDecimal:
		return scaled.SmallDecimal(r.converter.Arena, n, c.Scale), nil
	case !c.Kind.IsTemporal():
		return record.LongValue(n), nil
	}
	v, err := scaled.Moment(n, c.Type)
	if t := v.Time(time.UTC); c.local && err == nil {
		v = record.TimestampValue(time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), r.converter.Formats.Location()))
	}
	return v, err
}

func (r *reader) binary(data []byte, c *column) (record.Value, error) {
	switch arena := r.converter.Arena; {
	case c.Kind == record.KindDecimal:
		return scaled.Decimal(arena, data, c.Scale)
	case c.Kind == record.KindFloat:
		return record.FloatValue(halfFloat(uint16(data[0]) | uint16(data[1])<<8)), nil
	case c.Kind != record.KindString:
		return r.converter.Convert(record.BytesValue(arena.Copy(data)), c.Type)
	case !utf8.Valid(data):
		return record.Value{}, record.BadValue(string(data), "is not UTF-8")
	default:
		return record.TextValue(arena.Copy(data)), nil
	}
}

func halfFloat(bits uint16) float32 {
	sign, exponent, fraction := float64(1-2*int(bits>>15)), int(bits>>10&0x1f), float64(bits&0x3ff)
	switch {
	case exponent == 0:
		return float32(sign * math.Ldexp(fraction, -24))
	case exponent < 0x1f:
		return float32(sign * math.Ldexp(1024+fraction, exponent-25))
	case fraction == 0:
		return float32(sign * math.Inf(1))
	}
	return float32(math.NaN())
}
