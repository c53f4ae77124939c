package record

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"

	"millrace/lang/javatime"
)

func toBool(v Value, t *Type) (Value, error) {
	if b, ok := parseBool(v.view()); ok && v.kind.IsText() {
		return b, nil
	}
	return Value{}, mismatch(v, t)
}

func parseBool(s string) (Value, bool) {
	switch {
	case s == "true", len(s) == len("true") && s[0]|0x20 == 't' && strings.EqualFold(s, "true"):
		return BoolValue(true), true
	case s == "false", len(s) == len("false") && s[0]|0x20 == 'f' && strings.EqualFold(s, "false"):
		return BoolValue(false), true
	}
	return Value{}, false
}

func (c *Converter) toNumber(v Value, t *Type) (Value, error) {
	switch {
	case v.kind.IsText():
		return textToNumber(v, t)
	case v.kind.IsNumber():
		return convertNumber(v, t)
	case v.kind.IsTemporal() && t.Kind == KindLong:
		return LongValue(v.Time(c.Formats.Location()).UnixMilli()), nil
	}
	return Value{}, mismatch(v, t)
}

var nonFinite = map[string]float64{
	"NaN": math.NaN(), "Infinity": math.Inf(1), "+Infinity": math.Inf(1), "-Infinity": math.Inf(-1),
}

func textToNumber(v Value, t *Type) (Value, error) {
	text := v.Bytes()
	n, ok := scanNumeral(view(text))
	if !ok {
		if text = bytes.TrimSpace(text); len(text) == 0 {
			return Null(), nil
		}
		if t.Kind != KindFloat && t.Kind != KindDouble { // Java allows spaces round these two alone
			return Value{}, mismatch(v, t)
		}
		if f, ok := nonFinite[string(text)]; ok {
			return convertNumber(DoubleValue(f), t)
		}
		n, ok = scanNumeral(view(text))
	}
	if !ok || t.Kind.IsInteger() && !n.isInteger() {
		return Value{}, mismatch(v, t)
	}
	number, err := n.value(text)
	if err != nil || number.kind == t.Kind {
		return number, err
	}
	if t.Kind == KindDecimal && n.exponent { // a double would change its scale
		return spelled(KindDecimal, respell(text)), nil
	}
	return convertNumber(number, t)
}

var integerBits = [...]int{KindByte: 8, KindShort: 16, KindInt: 32, KindLong: 64}

func convertNumber(v Value, t *Type) (Value, error) {
	switch {
	case t.Kind == KindFloat, t.Kind == KindDouble:
		return toBinaryFloat(v, t)
	case !v.IsFinite():
		return Value{}, mismatch(v, t)
	case v.flag && (t.Kind == KindDecimal || v.kind.IsInteger() && v.kind <= t.Kind):
		v.kind = t.Kind
		return v, nil
	case t.Kind == KindDecimal:
		return spelled(KindDecimal, v.AppendNumber(nil)), nil
	}
	if n, ok := v.Int64(); ok && t.Kind != KindBigInt {
		if high := n >> (integerBits[t.Kind] - 1); high == 0 || high == -1 {
			return Value{tag: tag{kind: t.Kind}, n: n}, nil
		}
	}
	whole, fraction, _ := bytes.Cut(v.AppendPlainNumber(nil), []byte("."))
	switch {
	case len(bytes.Trim(fraction, "0")) > 0:
		return Value{}, fmt.Errorf("%w: it has a fraction", mismatch(v, t))
	case t.Kind == KindBigInt:
		return spelled(KindBigInt, respell(whole)), nil
	}
	return Value{}, outOfRange(v, t)
}

func outOfRange(v Value, t *Type) error {
	return BadValue(describe(v), "is out of range for "+withArticle(t))
}

// toBinaryFloat rounds to the nearest float or double, since a schema that names one asks for just that.
func toBinaryFloat(v Value, t *Type) (Value, error) {
	digits := doubleDigits
	if t.Kind == KindFloat {
		digits = floatDigits
	}
	var f float64
	if v.flag {
		if n, _ := scanNumeral(v.view()); !n.exponent && n.whole+n.fraction <= digits {
			v.kind = t.Kind
			return v, nil
		}
		f, _ = strconv.ParseFloat(v.view(), floatBits(t.Kind))
	} else {
		f = v.Float64()
	}
	out := DoubleValue(f)
	if t.Kind == KindFloat {
		out = FloatValue(float32(f))
	}
	if v.IsFinite() && !out.IsFinite() {
		return Value{}, outOfRange(v, t)
	}
	return out, nil
}

func (c *Converter) toText(v Value, t *Type) (Value, error) {
	if t.Kind == KindString {
		return c.toString(v)
	}
	switch {
	case t.Kind == KindUUID:
		return c.toUUID(v, t)
	case !v.kind.IsText(),
		t.Kind == KindEnum && !t.hasSymbol(v.view()),
		t.Kind == KindChar && utf8.RuneCount(v.Bytes()) != 1:
		return Value{}, mismatch(v, t)
	}
	v.kind = t.Kind
	return v, nil
}

func (t *Type) hasSymbol(s string) bool { return slices.Contains(t.Symbols, s) }

func (c *Converter) toString(v Value) (Value, error) {
	switch {
	case v.kind == KindBytes && !utf8.Valid(v.Bytes()):
		return Value{}, fmt.Errorf("the bytes %w", BadValue(describe(v), "are not UTF-8 text"))
	case v.hasBytes():
		return TextValue(v.Bytes()), nil
	case v.kind.IsNested():
		c.scratch = c.Formats.AppendJSON(c.scratch[:0], v)
	default:
		c.scratch = Formats{Zone: c.Formats.Zone}.AppendText(c.scratch[:0], v)
	}
	return TextValue(c.Arena.Copy(c.scratch)), nil
}

func (c *Converter) toUUID(v Value, t *Type) (Value, error) {
	id, err := uuid.FromBytes(v.Bytes())
	if v.kind != KindBytes {
		id, err = uuid.ParseBytes(bytes.TrimSpace(v.Bytes()))
	}
	if err != nil || v.kind.IsNumber() {
		return Value{}, mismatch(v, t)
	}
	out := StringValue(id.String())
	out.kind = KindUUID
	return out, nil
}

func (c *Converter) toBytes(v Value, t *Type) (Value, error) {
	switch {
	case v.kind == KindUUID:
		id, err := uuid.ParseBytes(v.Bytes())
		return BytesValue(c.Arena.Copy(id[:])), err
	case v.kind.IsText() && !c.FromJSON:
		return BytesValue(v.Bytes()), nil
	case v.kind != KindArray:
		return Value{}, mismatch(v, t)
	}
	c.scratch = c.scratch[:0]
	for i, e := range v.Elems() {
		n, ok := e.Int64()
		if !ok || n < math.MinInt8 || n > math.MaxUint8 {
			return Value{}, InElement(i, mismatch(e, TypeOf(KindByte)))
		}
		c.scratch = append(c.scratch, byte(n))
	}
	return BytesValue(c.Arena.Copy(c.scratch)), nil
}

// NiFi reads a timestamp past this count of milliseconds, the year 10000, as microseconds.
const lastMillisecond = 253_402_300_800_000

var formatProperties = [...]string{KindTimestamp: "Timestamp Format", KindDate: "Date Format", KindTime: "Time Format"}

func (c *Converter) toTemporal(v Value, t *Type) (Value, error) {
	zone := c.Formats.Location()
	switch {
	case v.kind.IsTemporal():
		return temporal(t.Kind, v.Time(zone)), nil
	case v.kind.IsText():
		return c.textToTemporal(v, t)
	case !v.kind.IsNumber():
		return Value{}, mismatch(v, t)
	}
	instant, ok := epochInstant(v, t.Kind)
	if !ok {
		return Value{}, mismatch(v, t)
	}
	return temporal(t.Kind, instant.In(zone)), nil
}

// epochInstant reads a count since 1970: of milliseconds or, for a timestamp with a point, seconds.
func epochInstant(v Value, k Kind) (time.Time, bool) {
	if k == KindTimestamp && !v.kind.IsInteger() {
		d := v.Decimal()
		if d == nil || math.Abs(v.Float64()) > lastMillisecond {
			return time.Time{}, false
		}
		if v.Float64() > lastMillisecond/1000 {
			d.Exponent -= 3
		}
		whole, fraction, _ := strings.Cut(d.Text('f'), ".")
		seconds, _ := strconv.ParseInt(whole, 10, 64)
		nanos, _ := strconv.ParseInt((fraction + "000000000")[:9], 10, 64)
		return time.Unix(seconds, nanos*int64(d.Sign())), true
	}
	n, ok := v.Int64()
	if k == KindTimestamp && n > lastMillisecond {
		return time.UnixMicro(n), ok
	}
	return time.UnixMilli(n), ok
}

func (c *Converter) textToTemporal(v Value, t *Type) (Value, error) {
	text := bytes.TrimSpace(v.Bytes())
	if len(text) == 0 {
		return Null(), nil
	}
	if parsed, ok := c.Formats.parse(view(text), t.Kind); ok {
		return parsed, nil
	}
	layout, property := c.Formats.Layout(t.Kind), formatProperties[t.Kind]
	// Under a layout of digits alone, digits that do not match are a bad date, not a count since 1970.
	if layout == nil || t.Kind == KindTimestamp && !writesDigits(layout) {
		if number, err := ParseNumber(text); err == nil {
			return c.toTemporal(number, t)
		}
	}
	if layout == nil {
		return Value{}, fmt.Errorf("%w in milliseconds since 1970. Set %q to its pattern", mismatch(v, t), property)
	}
	parts, err := layout.ParseParts(string(text))
	switch {
	case err != nil:
		return Value{}, fmt.Errorf("%w in the %q %s", mismatch(v, t), property, layout)
	case parts.Clamped:
		return Value{}, fmt.Errorf("%w: the month has no such day", mismatch(v, t))
	}
	return Value{}, fmt.Errorf("%w: the %q %s does not give all its parts", mismatch(v, t), property, layout)
}

func writesDigits(layout *javatime.Layout) bool {
	_, ok := scanNumeral(layout.Format(time.Unix(0, 0).UTC()))
	return ok
}

// parse reads s with the layout for kind k, if there is one.
func (f Formats) parse(s string, k Kind) (Value, bool) {
	layout := f.Layout(k)
	if layout == nil {
		return Value{}, false
	}
	parts, ok := layout.TryParse(s)
	switch {
	case !ok, parts.Clamped, k != KindTime && !parts.HasDate, k != KindDate && !parts.HasTime:
		return Value{}, false
	case k == KindTimestamp:
		return TimestampValue(parts.In(f.Zone)), true
	}
	return temporal(k, parts.Wall), true
}

func temporal(k Kind, t time.Time) Value {
	switch k {
	case KindDate:
		return DateValue(t)
	case KindTime:
		return TimeValue(t)
	}
	return TimestampValue(t)
}
