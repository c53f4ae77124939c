// Package scaled converts between values and the whole numbers in which binary formats store decimals, dates and times.
// It never rounds: a value that does not fit is an error.
package scaled

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/cockroachdb/apd/v3"

	"millrace/record"
)

const secondsPerDay = 24 * 60 * 60

// perSecond returns how many units of a time or timestamp make a second.
func perSecond(t *record.Type) int64 {
	switch {
	case t.Scale > 6:
		return 1e9
	case t.Scale > 3:
		return 1e6
	}
	return 1e3
}

// Moment reads a count of days since 1970, or of t's units since then or since midnight.
func Moment(n int64, t *record.Type) (record.Value, error) {
	if t.Kind == record.KindDate {
		return record.DateValue(time.Unix(n*secondsPerDay, 0).UTC()), nil
	}
	units := perSecond(t)
	instant := time.Unix(n/units, n%units*(1e9/units)).UTC()
	if t.Kind == record.KindTimestamp {
		return record.TimestampValue(instant), nil
	}
	if n < 0 || n/units >= secondsPerDay {
		return record.Value{}, record.BadValue(fmt.Sprint(n), "is not a time of day")
	}
	return record.TimeValue(instant), nil
}

// Count is the reverse of Moment.
func Count(v record.Value, t *record.Type) (int64, error) {
	instant, units := v.Time(time.UTC), perSecond(t)
	seconds, nanos := instant.Unix(), int64(instant.Nanosecond())
	if t.Kind == record.KindDate {
		if days := seconds / secondsPerDay; days == int64(int32(days)) {
			return days, nil
		}
	} else if nanos%(1e9/units) != 0 {
		return 0, record.BadValue(instant.Format(time.RFC3339Nano), "has more digits of a second than the schema keeps. Give the field a finer type, such as "+t.Kind.String()+"-micros")
	} else if n := seconds*units + nanos/(1e9/units); max(seconds, -seconds) <= math.MaxInt64/units+1 && (n < 0) == (seconds < 0) && max(n/units-seconds, seconds-n/units) <= 1 {
		return n, nil
	}
	return 0, record.BadValue(instant.Format(time.RFC3339Nano), "is out of range for its type in the schema")
}

// SmallDecimal returns n with scale digits after the point.
func SmallDecimal(a *record.Arena, n int64, scale int) record.Value {
	var d apd.Decimal
	return a.Decimal(d.SetFinite(n, int32(-scale)))
}

// Decimal is SmallDecimal for a number in big-endian two's complement.
func Decimal(a *record.Arena, data []byte, scale int) (record.Value, error) {
	if len(data) > record.MaxNumberLength {
		return record.Value{}, fmt.Errorf("a decimal has more than %d bytes", record.MaxNumberLength)
	}
	d := apd.Decimal{Exponent: int32(-scale), Negative: len(data) > 0 && data[0] >= 0x80}
	if d.Negative {
		var buf [32]byte
		data = append(buf[:0], data...)
		negate(data)
	}
	d.Coeff.SetBytes(data)
	return a.Decimal(&d), nil
}

func negate(data []byte) {
	carry := true
	for i := len(data) - 1; i >= 0; i-- {
		if data[i] = ^data[i]; carry {
			data[i]++
			carry = data[i] == 0
		}
	}
}

// AppendDecimal is the reverse of Decimal. It appends size bytes or, if that is 0, as few as it can.
func AppendDecimal(dst []byte, v record.Value, t *record.Type, size int) ([]byte, error) {
	var d apd.Decimal
	if !v.DecimalInto(&d) {
		return dst, record.BadValue(v.String(), "is not a decimal")
	}
	if shift := int64(d.Exponent) + int64(t.Scale); shift != 0 {
		var power, rest apd.BigInt
		power.Exp(apd.NewBigInt(10), apd.NewBigInt(max(shift, -shift)), nil)
		if shift > 0 {
			d.Coeff.Mul(&d.Coeff, &power)
		} else if d.Coeff.QuoRem(&d.Coeff, &power, &rest); rest.Sign() != 0 {
			return dst, record.BadValue(v.String(), fmt.Sprintf("has more than the schema's %d digits after the point. Round it first, or raise the scale", t.Scale))
		}
	}
	start, n := len(dst), max(size, d.Coeff.BitLen()/8+1)
	if d.NumDigits() > int64(t.Precision) || size > 0 && n > size {
		return dst, record.BadValue(v.String(), fmt.Sprintf("is too large for a decimal with a precision of %d and a scale of %d", t.Precision, t.Scale))
	}
	dst = slices.Grow(dst, n)[:start+n]
	if d.Coeff.FillBytes(dst[start:]); d.Negative {
		negate(dst[start:])
	}
	return dst, nil
}
