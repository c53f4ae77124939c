package sql

import (
	"cmp"
	"slices"
	"time"

	"millrace/record"
)

// An expression's type is a record type. Some are told by their address: these, and those of intervals.
var (
	typeNull    = &record.Type{Kind: record.KindNull}
	typeAny     = &record.Type{Kind: record.KindChoice} // only the value tells, as with RPATH
	typeNumber  = &record.Type{Kind: record.KindChoice} // only the value tells which kind of number
	bareDecimal = &record.Type{Kind: record.KindDecimal}
)

var (
	typeBool      = record.TypeOf(record.KindBool)
	typeInt       = record.TypeOf(record.KindInt)
	typeLong      = record.TypeOf(record.KindLong)
	typeFloat     = record.TypeOf(record.KindFloat)
	typeDouble    = record.TypeOf(record.KindDouble)
	typeString    = record.TypeOf(record.KindString)
	typeBytes     = record.TypeOf(record.KindBytes)
	typeDate      = record.TypeOf(record.KindDate)
	typeTime      = record.TypeOf(record.KindTime)
	typeTimestamp = record.TypeOf(record.KindTimestamp)
)

// A family is types whose values can be compared with one another as they are.
type family uint8

const (
	nulls family = iota
	booleans
	numbers
	texts
	binaries
	dates
	times
	timestamps
	arrays
	dictionaries
	records
	monthIntervals
	milliIntervals
	mixed
)

var familyNames = [...]string{"null", "a boolean", "a number", "text", "bytes", "a date", "a time", "a timestamp", "an array", "a map",
	"a record", "an interval of months", "an interval of time", "a value of mixed type"}

func (f family) String() string   { return familyNames[f] }
func (f family) isTemporal() bool { return f == dates || f == times || f == timestamps }
func (f family) isInterval() bool { return f == monthIntervals || f == milliIntervals }
func (f family) isNested() bool   { return f == arrays || f == dictionaries || f == records }

var kindFamilies = [...]family{
	record.KindBool: booleans, record.KindByte: numbers, record.KindShort: numbers, record.KindInt: numbers, record.KindLong: numbers,
	record.KindBigInt: numbers, record.KindFloat: numbers, record.KindDouble: numbers, record.KindDecimal: numbers,
	record.KindTimestamp: timestamps, record.KindDate: dates, record.KindTime: times, record.KindUUID: texts, record.KindChar: texts,
	record.KindEnum: texts, record.KindString: texts, record.KindRecord: records, record.KindChoice: mixed, record.KindArray: arrays,
	record.KindMap: dictionaries, record.KindBytes: binaries,
}

func familyOfValue(v value) family { return kindFamilies[v.Kind()] }

func familyOf(t *record.Type) family {
	if u := unitsByType[t]; u != nil && u.months > 0 {
		return monthIntervals
	} else if u != nil {
		return milliIntervals
	}
	if t.Kind == record.KindChoice && t != typeAny && !slices.ContainsFunc(t.Members, func(m *record.Type) bool { return !m.Kind.IsNumber() }) {
		return numbers
	}
	return kindFamilies[t.Kind]
}

func isWhole(k record.Kind) bool  { return k.IsInteger() && k != record.KindBigInt }
func isBinary(k record.Kind) bool { return k == record.KindDouble || k == record.KindFloat }

func typeOfValue(v value) *record.Type {
	switch v.Kind() {
	case record.KindNull:
		return typeNull
	case record.KindDecimal:
		d := v.Decimal()
		return decimalType(int(d.NumDigits())+int(d.Exponent), -int(d.Exponent))
	}
	return record.TypeOf(v.Kind())
}

// isOpen reports whether a type must be inferred from the values before they can be written.
func isOpen(t *record.Type) bool {
	return t == typeAny || t == typeNumber || t.Elem != nil && isOpen(t.Elem)
}

// storedType returns a type as a schema has it.
func storedType(t *record.Type) *record.Type {
	switch {
	case t == typeNull:
		return typeString
	case unitsByType[t] != nil:
		return typeLong
	case t.Kind.IsTemporal() && t.Precision > 3:
		return &record.Type{Kind: t.Kind, Scale: (t.Precision + 2) / 3 * 3}
	case t.Kind.IsTemporal() && t.Precision > 0:
		return &record.Type{Kind: t.Kind, Scale: t.Scale}
	}
	return t
}

// settings are Options with the gaps filled.
type settings struct {
	zone             *time.Location
	precision, scale int
	rescales         bool // a cast to a bare DECIMAL cuts to the scale
}

func settingsOf(o Options) settings {
	s := settings{zone: cmp.Or(o.Zone, time.Local), precision: 38, scale: 18, rescales: o.Scale != nil}
	if o.Precision != nil {
		s.precision, s.scale = *o.Precision, min(s.scale, *o.Precision/2)
	}
	if o.Scale != nil {
		s.scale = *o.Scale
	}
	return s
}

// defaultDecimal is the type of a decimal whose digits the query does not bound. Its values keep theirs all the same.
func (s settings) defaultDecimal() *record.Type { return decimalType(s.precision-s.scale, s.scale) }

func decimalType(whole, scale int) *record.Type {
	whole, scale = min(max(whole, 0), record.MaxNumberLength), min(max(scale, 0), record.MaxNumberLength)
	return record.DecimalOf(max(1, whole+scale), scale)
}

// digitsOf returns how many digits a number of this type can have, before and after the point.
func (s settings) digitsOf(t *record.Type) (whole, scale int) {
	switch {
	case t.Kind == record.KindDecimal:
		return t.Precision - t.Scale, t.Scale
	case t.Kind <= record.KindInt:
		return 10, 0
	case t.Kind == record.KindLong:
		return 19, 0
	case t.Kind == record.KindBigInt:
		return 38, 0
	}
	return s.digitsOf(s.defaultDecimal())
}

// doubleDigits is how many digits a double always keeps.
const doubleDigits = 15

// commonType returns the type that holds the values of both, as the branches of a CASE need.
func (s settings) commonType(at pos, a, b *record.Type) *record.Type {
	fa, fb := familyOf(a), familyOf(b)
	if fa > fb {
		a, b, fa, fb = b, a, fb, fa
	}
	switch {
	case fa == nulls || a == b:
		return b
	case fa == fb && !isOpen(a) && !isOpen(b) && a.Equal(b):
		return b
	case fb == mixed, fa == fb && fa.isNested():
		return typeAny
	case fa == numbers && fb == numbers:
		return s.commonNumber(a, b)
	case fb == texts:
		return typeString
	case fa == fb, fa == dates && fb == timestamps, fa == texts && fb.isTemporal():
		return b
	}
	at.failf("%v and %v have no type in common. CAST one of them", fa, fb)
	return nil
}

func (s settings) commonNumber(a, b *record.Type) *record.Type {
	if a.Kind > b.Kind {
		a, b = b, a
	}
	wholeA, scaleA := s.digitsOf(a)
	wholeB, scaleB := s.digitsOf(b)
	switch {
	case b.Kind == record.KindChoice:
		return typeNumber
	case b.Kind.IsInteger():
		return b
	case !isBinary(a.Kind) && !isBinary(b.Kind):
		return decimalType(max(wholeA, wholeB), max(scaleA, scaleB))
	case !isBinary(a.Kind) && wholeA+scaleA > doubleDigits, !isBinary(b.Kind) && wholeB+scaleB > doubleDigits:
		return typeNumber // a double would round the other
	}
	return typeDouble
}
