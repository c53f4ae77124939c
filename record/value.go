package record

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strconv"
	"time"
	"unsafe"

	"github.com/cockroachdb/apd/v3"

	"millrace/lang/javatime"
)

// Value is one datum of any kind, in three words. The zero Value is a missing one: null, and absent from the source.
//
// A number that was read from text keeps that spelling, and is parsed only when something asks for it.
// A Value refers to the bytes, elements or record that it was made from, and never copies them.
type Value struct {
	_   [0]func()      // == would compare addresses; use Equal
	ptr unsafe.Pointer // first byte, first element, or *Record
	n   int64          // length, or the number itself
	tag
}

// tag is a struct of its own because the compiler keeps in registers only structs of at most four fields.
type tag struct {
	nanos int32 // of a timestamp or time
	kind  Kind
	flag  bool // a number is spelled; a null is explicit
}

// Null returns a null that, unlike the zero Value, was present in the source.
func Null() Value { return Value{tag: tag{flag: true}} }

// Removed returns a null that stands where a processor has removed a field. No default replaces it, and a format
// that can leave a field out does so.
func Removed() Value { return Value{n: 1} }

// IsRemoved reports whether v is [Removed].
func (v Value) IsRemoved() bool { return v.kind == KindNull && v.n == 1 }

// BoolValue returns a boolean.
func BoolValue(b bool) Value {
	if b {
		return Value{tag: tag{kind: KindBool}, n: 1}
	}
	return Value{tag: tag{kind: KindBool}}
}

// IntValue returns an int.
func IntValue(n int32) Value { return Value{tag: tag{kind: KindInt}, n: int64(n)} }

// LongValue returns a long.
func LongValue(n int64) Value { return Value{tag: tag{kind: KindLong}, n: n} }

// FloatValue returns a float.
func FloatValue(f float32) Value {
	return Value{tag: tag{kind: KindFloat}, n: int64(math.Float64bits(float64(f)))}
}

// DoubleValue returns a double.
func DoubleValue(f float64) Value {
	return Value{tag: tag{kind: KindDouble}, n: int64(math.Float64bits(f))}
}

// DecimalValue returns a decimal with the digits of d, which must be finite.
func DecimalValue(d *apd.Decimal) Value { return spelled(KindDecimal, d.Append(nil, 'f')) }

// StringValue returns a string.
func StringValue(s string) Value {
	return Value{tag: tag{kind: KindString}, ptr: unsafe.Pointer(unsafe.StringData(s)), n: int64(len(s))}
}

// TextValue returns the string that the UTF-8 in b spells.
func TextValue(b []byte) Value { return viewing(KindString, b) }

// BytesValue returns binary data.
func BytesValue(b []byte) Value { return viewing(KindBytes, b) }

// TimestampValue returns the instant t.
func TimestampValue(t time.Time) Value {
	return Value{tag: tag{kind: KindTimestamp, nanos: int32(t.Nanosecond())}, n: t.Unix()}
}

// DateValue returns the day that t shows in its own zone.
func DateValue(t time.Time) Value {
	y, m, d := t.Date()
	return Value{tag: tag{kind: KindDate}, n: time.Date(y, m, d, 0, 0, 0, 0, time.UTC).Unix()}
}

// TimeValue returns the time of day that t shows in its own zone.
func TimeValue(t time.Time) Value {
	h, m, s := t.Clock()
	return Value{tag: tag{kind: KindTime, nanos: int32(t.Nanosecond())}, n: int64(h*3600 + m*60 + s)}
}

// ArrayValue returns an array of elems.
func ArrayValue(elems []Value) Value { return holding(KindArray, elems) }

// MapValue returns a map of pairs: a string key, its value, the next key, and so on. The keys must differ.
func MapValue(pairs []Value) Value { return holding(KindMap, pairs) }

// RecordValue returns r as a value.
func RecordValue(r *Record) Value { return Value{tag: tag{kind: KindRecord}, ptr: unsafe.Pointer(r)} }

func viewing(k Kind, b []byte) Value {
	return Value{tag: tag{kind: k}, ptr: unsafe.Pointer(unsafe.SliceData(b)), n: int64(len(b))}
}

func holding(k Kind, values []Value) Value {
	return Value{tag: tag{kind: k}, ptr: unsafe.Pointer(unsafe.SliceData(values)), n: int64(len(values))}
}

// spelled returns a number kept as text. Invariant: text is a JSON number, has an exponent only if k is
// decimal, and names a value that k holds without loss.
func spelled(k Kind, text []byte) Value {
	v := viewing(k, text)
	v.flag = true
	return v
}

// Kind returns the kind of v, which is KindNull for a null or missing value.
func (v Value) Kind() Kind { return v.kind }

// IsNull reports whether v is null or missing.
func (v Value) IsNull() bool { return v.kind == KindNull }

// IsMissing reports whether the source did not mention v at all.
func (v Value) IsMissing() bool { return v.kind == KindNull && !v.flag }

func (v Value) isSpelled() bool { return v.flag && v.kind != KindNull }

func (v Value) hasBytes() bool { return v.kind.IsText() || v.kind == KindBytes || v.isSpelled() }

// Bytes returns the content of text or binary data, or the source spelling of a number that has one; otherwise nil.
// The caller must not change it.
func (v Value) Bytes() []byte {
	if !v.hasBytes() {
		return nil
	}
	return unsafe.Slice((*byte)(v.ptr), v.n)
}

// view is Bytes as a string that must not outlive v's memory.
func (v Value) view() string { return view(v.Bytes()) }

func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// Bool returns a boolean's value, and false for other kinds.
func (v Value) Bool() bool { return v.kind == KindBool && v.n != 0 }

// Int64 returns a number's value, and whether it is a whole number that fits.
func (v Value) Int64() (int64, bool) {
	switch {
	case !v.kind.IsNumber():
		return 0, false
	case v.flag:
		return wholeNumber(v.view())
	case v.kind.IsInteger():
		return v.n, true
	}
	f := v.Float64()
	return int64(f), f == math.Trunc(f) && f >= -(1<<63) && f < 1<<63
}

// Float64 returns the double nearest to a number, and 0 for other kinds.
func (v Value) Float64() float64 {
	switch {
	case !v.kind.IsNumber():
		return 0
	case v.flag:
		f, _ := strconv.ParseFloat(v.view(), floatBits(v.kind)) // out of range gives an infinity
		return f
	case v.kind.IsInteger():
		return float64(v.n)
	}
	return math.Float64frombits(uint64(v.n))
}

// Decimal returns a number's digits exactly, or nil for other kinds, NaN and infinities.
func (v Value) Decimal() *apd.Decimal {
	if d := new(apd.Decimal); v.DecimalInto(d) {
		return d
	}
	return nil
}

// DecimalInto is Decimal without an allocation, for numbers of up to 19 digits. It reports whether it has set d.
func (v Value) DecimalInto(d *apd.Decimal) bool {
	if !v.kind.IsNumber() || !v.IsFinite() {
		return false
	}
	var buffer [48]byte
	setDecimal(d, view(v.AppendNumber(buffer[:0])))
	return true
}

// IsFinite is false only for NaN and the infinities.
func (v Value) IsFinite() bool {
	if v.flag || v.kind != KindFloat && v.kind != KindDouble {
		return true
	}
	f := v.Float64()
	return !math.IsNaN(f) && !math.IsInf(f, 0)
}

// Time returns a timestamp as seen in zone, a date's midnight there, or a time of day there on 1 January 1970.
func (v Value) Time(zone *time.Location) time.Time {
	if !v.kind.IsTemporal() {
		return time.Time{}
	}
	t := time.Unix(v.n, int64(v.nanos))
	if v.kind == KindTimestamp || zone == time.UTC {
		return t.In(zone)
	}
	return javatime.AtWall(t.UTC(), zone)
}

// Elems returns an array's elements, and nil for other kinds. To change one, Set a new array in the record that holds it.
func (v Value) Elems() []Value {
	if v.kind != KindArray {
		return nil
	}
	return v.children()
}

// Pairs returns a map's keys and values, alternating, and nil for other kinds.
func (v Value) Pairs() []Value {
	if v.kind != KindMap {
		return nil
	}
	return v.children()
}

func (v Value) children() []Value { return unsafe.Slice((*Value)(v.ptr), v.n) }

// Record returns a nested record, and nil for other kinds.
func (v Value) Record() *Record {
	if v.kind != KindRecord {
		return nil
	}
	return (*Record)(v.ptr)
}

// String returns v as text of its own, as Formats.AppendText writes it when no format is set.
func (v Value) String() string {
	if v.kind.IsText() {
		return string(v.Bytes())
	}
	return string(Formats{}.AppendText(nil, v))
}

// Equal reports whether two values are the same datum. Numbers are compared exactly, whatever their kinds.
func (v Value) Equal(other Value) bool {
	switch {
	case v.kind.IsNumber() && other.kind.IsNumber():
		return CompareNumbers(v, other) == 0
	case v.kind.IsText() && other.kind.IsText(), v.kind == KindBytes && other.kind == KindBytes:
		return bytes.Equal(v.Bytes(), other.Bytes())
	case v.kind != other.kind:
		return false
	case v.kind == KindRecord:
		return v.Record().Equal(other.Record())
	case v.kind.IsNested():
		return slices.EqualFunc(v.children(), other.children(), Value.Equal)
	}
	return v.n == other.n && v.nanos == other.nanos
}

// CompareNumbers orders two numbers of any kinds without rounding either.
func CompareNumbers(a, b Value) int {
	if x, ok := a.Int64(); ok {
		if y, ok := b.Int64(); ok {
			return cmp.Compare(x, y)
		}
	}
	if a.kind == b.kind && (a.kind == KindDouble || a.kind == KindFloat) || !a.IsFinite() || !b.IsFinite() {
		return cmp.Compare(a.Float64(), b.Float64())
	}
	return a.Decimal().Cmp(b.Decimal())
}

// Clone returns a deep copy that no Batch owns.
func (v Value) Clone() Value { return (*Arena)(nil).Clone(v) }
