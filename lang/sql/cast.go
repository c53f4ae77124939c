package sql

import (
	"bytes"
	"math"
	"strconv"
	"time"
	"unsafe"

	"github.com/cockroachdb/apd/v3"

	"millrace/lang/javanum"
	"millrace/lang/javastring"
	"millrace/record"
)

// A conversion changes a value that is not null.
type conversion func(e *env, v value) value

// converted applies a conversion, if there is one.
func (s settings) converted(x expr, t *record.Type, convert conversion) expr {
	if convert == nil {
		return x
	} else if x.constant {
		return s.folded(strict1(t, x, convert))
	}
	return strict1(t, x, convert)
}

func init() {
	define("cast", 1, 2, func(c *call) expr {
		x, to := c.in[0], c.typ
		if len(c.in) == 2 {
			return castWithFormat(c)
		}
		if !castable(x.family(), familyOf(to)) {
			c.at.failf("%v cannot be cast to %v", x.family(), familyOf(to))
		}
		result := to
		switch {
		case to == bareDecimal:
			if result = c.defaultDecimal(); c.rescales {
				to = result
			}
		case to.Kind == record.KindString, to.Kind == record.KindBytes:
			result = record.TypeOf(to.Kind)
		}
		return strict1(result, x, caster(c.at, x.typ, to))
	})
}

func castable(from, to family) bool {
	switch {
	case from == to, from == nulls, from == mixed, from == texts:
		return true
	case to == texts:
		return !from.isInterval()
	case to == numbers:
		return from == timestamps || from.isInterval()
	case from == numbers:
		return to == booleans || to == timestamps
	}
	return from.isTemporal() && to.isTemporal() && (from == timestamps || to == timestamps)
}

// caster returns the conversion that CAST makes. The kind of the value decides how, since from may be mixed.
func caster(at pos, from, to *record.Type) conversion {
	if u := unitsByType[from]; u != nil {
		return func(e *env, v value) value { return e.toNumber(at, record.LongValue(long(v)/u.size()), to) }
	}
	target := familyOf(to)
	return func(e *env, v value) value {
		if !castable(familyOfValue(v), target) {
			at.failf("%s cannot be cast to %v", quote(v), target)
		}
		switch target {
		case texts:
			if v = e.toText(at, v, from.Precision); to.Precision > 0 {
				end, _ := javastring.Offset(view(v.Bytes()), to.Precision)
				return record.TextValue(v.Bytes()[:end])
			}
			return v
		case binaries:
			if to.Precision > 0 {
				return record.BytesValue(v.Bytes()[:min(to.Precision, len(v.Bytes()))])
			}
			return record.BytesValue(v.Bytes())
		case numbers:
			return e.toNumber(at, v, to)
		case booleans:
			return toBool(at, v)
		}
		return e.toTemporal(at, v, to.Kind)
	}
}

// view returns bytes as a string that must not outlive them.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

func quote(v value) string {
	if v.Kind().IsNested() {
		return record.Quote(string(record.Formats{}.AppendJSON(nil, v)))
	}
	return record.Quote(v.String())
}

// toText spells a value as Calcite does. A time shows so many digits of its second's fraction.
func (e *env) toText(at pos, v value, digits int) value {
	b := e.buffer[:0]
	switch k := v.Kind(); {
	case k.IsText():
		return record.TextValue(v.Bytes())
	case k == record.KindBool && v.Bool():
		return record.StringValue("TRUE")
	case k == record.KindBool:
		return record.StringValue("FALSE")
	case isBinary(k) && v.Float64() == 0:
		return record.StringValue("0E0")
	case isBinary(k):
		b = javanum.AppendDouble(b, double(v))
	case k.IsNumber():
		b = v.AppendPlainNumber(b)
		if zero := int(bit(b[0] == '-')); bytes.HasPrefix(b[zero:], []byte("0.")) {
			b = append(b[:zero], b[zero+1:]...)
		}
	case k == record.KindDate:
		b = e.wall(v).AppendFormat(b, time.DateOnly)
	case k.IsTemporal():
		layout := "2006-01-02 15:04:05.000000000"[:len(time.DateTime)+min(digits, 1)+digits]
		if k == record.KindTime {
			layout = layout[len(time.DateOnly)+1:]
		}
		b = e.wall(v).AppendFormat(b, layout)
	default:
		converter := record.Converter{Arena: &e.arena}
		text, err := converter.Convert(v, typeString)
		at.check(err)
		return text
	}
	e.buffer = b
	return e.text(at, b)
}

func toBool(at pos, v value) value {
	switch text := bytes.TrimSpace(v.Bytes()); {
	case v.Kind() == record.KindBool:
		return v
	case v.Kind().IsNumber():
		return record.BoolValue(v.Float64() != 0)
	case bytes.EqualFold(text, []byte("true")), bytes.EqualFold(text, []byte("false")):
		return record.BoolValue(len(text) == len("true"))
	}
	at.failf("%s is neither true nor false", quote(v))
	return v
}

// parseNumber reads text as a long or else as a decimal, so that no digit is lost.
func (e *env) parseNumber(text []byte) (value, bool) {
	text = bytes.TrimSpace(text)
	if len(text) == 0 || text[0] > '9' {
		return value{}, false
	}
	if bytes.IndexByte(text, '.') < 0 {
		if n, err := strconv.ParseInt(view(text), 10, 64); err == nil {
			return record.LongValue(n), true
		}
	}
	var converter record.Converter
	v, err := converter.Parse(text, bareDecimal)
	return v, err == nil
}

// number returns a number as it is, and text as the number that it spells.
func (e *env) number(at pos, v value) value {
	if v.Kind().IsNumber() {
		return v
	}
	n, ok := e.parseNumber(v.Bytes())
	if !ok || !v.Kind().IsText() {
		at.failf("%s is not a number", quote(v))
	}
	return n
}

// double returns a number as a double. A float keeps the digits that it prints with, and gains none.
func double(v value) float64 {
	if v.Kind() != record.KindFloat {
		return v.Float64()
	}
	var buffer [48]byte
	f, _ := strconv.ParseFloat(view(v.AppendNumber(buffer[:0])), 64)
	return f
}

func finite(at pos, f float64) value {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		at.failf("the result is %s, and not a finite number", javanum.FormatDouble(f))
	}
	return record.DoubleValue(f)
}

// toNumber cuts off the fraction that a type has no room for, and fails if the rest does not fit.
func (e *env) toNumber(at pos, v value, to *record.Type) value {
	n := v
	if v.Kind() == record.KindTimestamp {
		n = record.LongValue(v.Time(time.UTC).UnixMilli())
	}
	switch n = e.number(at, n); {
	case to.Kind == record.KindDecimal:
		d := e.decimal(at, 0, n)
		if to != bareDecimal {
			if rescale(d, to.Scale, apd.RoundDown); !d.IsZero() && int(d.NumDigits()) > to.Precision {
				at.failf("%s does not fit in a DECIMAL(%d, %d)", quote(v), to.Precision, to.Scale)
			}
		}
		return e.decimalValue(at, d)
	case to.Kind.IsInteger() && !n.Kind().IsInteger():
		if _, whole := n.Int64(); v.Kind().IsText() && !whole && n.Kind() == record.KindDecimal && bytes.ContainsAny(v.Bytes(), ".eE") {
			at.failf("%s is not a whole number. CAST it AS DECIMAL first", quote(v))
		} else if f := math.Trunc(n.Float64()); isBinary(n.Kind()) && math.Abs(f) < 1<<53 {
			n = record.LongValue(int64(f))
		} else {
			n = e.decimalValue(at, rescale(e.decimal(at, 0, n), 0, apd.RoundDown))
		}
	case to.Kind == record.KindDouble && n.Kind() == record.KindFloat:
		return record.DoubleValue(double(n))
	}
	var converter record.Converter
	result, err := converter.Convert(n, to)
	at.check(err)
	return result
}

// coerce gives an expression the type that commonType has found for it and others.
func (s settings) coerce(at pos, x expr, to *record.Type) expr {
	var convert conversion
	switch from := x.family(); {
	case x.typ.Kind == to.Kind, from == nulls, to.Kind == record.KindChoice:
	case to.Kind == record.KindDecimal:
		convert = caster(at, x.typ, bareDecimal)
	default:
		convert = caster(at, x.typ, to)
	}
	x = s.converted(x, to, convert)
	x.typ, x.required = to, false
	return x
}

// unify gives expressions their common type.
func (s settings) unify(at pos, exprs []expr) *record.Type {
	t := typeNull
	for _, x := range exprs {
		t = s.commonType(at, t, x.typ)
	}
	for i, x := range exprs {
		exprs[i] = s.coerce(at, x, t)
	}
	return t
}

func needs(at pos, x expr, wanted family) {
	at.failf("%v is needed here, and this is %v", wanted, x.family())
}

// The methods named as... make the casts that Calcite makes unasked.

func (s settings) asText(at pos, x expr) expr {
	if f := x.family(); f == texts || f == nulls {
		return x
	} else if f.isNested() || f.isInterval() {
		needs(at, x, texts)
	}
	return s.converted(x, typeString, caster(at, x.typ, typeString))
}

func (s settings) asNumber(at pos, x expr) expr {
	switch x.family() {
	case nulls:
		x.typ = typeInt
	case texts, mixed:
		return s.converted(x, typeNumber, func(e *env, v value) value { return e.number(at, v) })
	case numbers:
		if x.typ.Kind == record.KindChoice {
			x.typ = typeNumber
		}
	default:
		needs(at, x, numbers)
	}
	return x
}

func (s settings) asLong(at pos, x expr) expr {
	if x = s.asNumber(at, x); isWhole(x.typ.Kind) {
		return x
	}
	return s.converted(x, typeLong, caster(at, x.typ, typeLong))
}

func (s settings) asBool(at pos, x expr) expr {
	if f := x.family(); f == texts || f == mixed {
		return s.converted(x, typeBool, caster(at, x.typ, typeBool))
	} else if f != booleans && f != nulls {
		needs(at, x, booleans)
	}
	return x
}

func (s settings) asTemporal(at pos, x expr) expr {
	if f := x.family(); f.isTemporal() {
		return x
	} else if f != texts && f != mixed && f != nulls {
		needs(at, x, timestamps)
	}
	return s.converted(x, typeTimestamp, caster(at, x.typ, typeTimestamp))
}

func (c *call) text(i int) expr     { return c.asText(c.args[i].at, c.in[i]) }
func (c *call) number(i int) expr   { return c.asNumber(c.args[i].at, c.in[i]) }
func (c *call) long(i int) expr     { return c.asLong(c.args[i].at, c.in[i]) }
func (c *call) temporal(i int) expr { return c.asTemporal(c.args[i].at, c.in[i]) }

// as converts the arguments that there are: the first by the first method, and so on, and the rest by the last.
func (c *call) as(kinds ...func(int) expr) []expr {
	args := make([]expr, len(c.in))
	for i := range args {
		args[i] = kinds[min(i, len(kinds)-1)](i)
	}
	return args
}
