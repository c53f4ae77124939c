package record

import (
	"strconv"
	"time"

	"millrace/lang/javatime"
	"millrace/record/internal/jsonstring"
)

// Formats says how dates and times are written as text. Without a layout, they are milliseconds since 1970.
type Formats struct {
	Date, Time, Timestamp *javatime.Layout
	Zone                  *time.Location // nil means the machine's
}

// Layout returns the layout for a temporal kind, or nil.
func (f Formats) Layout(k Kind) *javatime.Layout {
	switch k {
	case KindDate:
		return f.Date
	case KindTime:
		return f.Time
	case KindTimestamp:
		return f.Timestamp
	}
	return nil
}

// Location returns the zone of dates and times that name none.
func (f Formats) Location() *time.Location {
	if f.Zone == nil {
		return time.Local
	}
	return f.Zone
}

// AppendText appends v as a flat format shows it: text as it is, null as "null",
// an array or bytes as [a, b], a map as {k=v}, and a record as JSON.
func (f Formats) AppendText(dst []byte, v Value) []byte {
	switch k := v.kind; {
	case k.IsText():
		return append(dst, v.Bytes()...)
	case k == KindBytes:
		return appendBytes(dst, v.Bytes(), ", ")
	case k.IsNumber():
		return v.AppendNumber(dst)
	case k == KindBool:
		return strconv.AppendBool(dst, v.Bool())
	case k.IsTemporal():
		t := v.Time(f.Location())
		if layout := f.Layout(k); layout != nil {
			return layout.AppendFormat(dst, t)
		}
		return strconv.AppendInt(dst, t.UnixMilli(), 10)
	case k == KindArray:
		return append(f.appendList(append(dst, '['), v.Elems(), ", "), ']')
	case k == KindMap:
		return append(f.appendList(append(dst, '{'), v.Pairs(), "="), '}')
	case k == KindRecord:
		return f.AppendJSON(dst, v)
	}
	return append(dst, "null"...)
}

// appendBytes lists binary data as Java's signed bytes.
func appendBytes(dst, data []byte, comma string) []byte {
	dst = append(dst, '[')
	for i, b := range data {
		if i > 0 {
			dst = append(dst, comma...)
		}
		dst = strconv.AppendInt(dst, int64(int8(b)), 10)
	}
	return append(dst, ']')
}

// appendList separates values with commas, but puts beforeOdd before the second, the fourth, and so on.
func (f Formats) appendList(dst []byte, values []Value, beforeOdd string) []byte {
	for i, v := range values {
		if i%2 == 1 {
			dst = append(dst, beforeOdd...)
		} else if i > 0 {
			dst = append(dst, ", "...)
		}
		dst = f.AppendText(dst, v)
	}
	return dst
}

// AppendJSON appends v as compact JSON. A record that is Verbatim appears as its source had it.
func (f Formats) AppendJSON(dst []byte, v Value) []byte {
	switch k := v.kind; {
	case k.IsText():
		return jsonstring.Append(dst, v.Bytes())
	case k.IsTemporal() && f.Layout(k) != nil, !v.IsFinite():
		return jsonstring.Append(dst, f.AppendText(nil, v))
	case k == KindBytes:
		return appendBytes(dst, v.Bytes(), ",")
	case k == KindArray:
		dst = append(dst, '[')
		for _, e := range v.Elems() {
			dst = append(f.AppendJSON(dst, e), ',')
		}
		return closeList(dst, ']')
	case k == KindMap:
		dst = append(dst, '{')
		for pairs := v.Pairs(); len(pairs) > 0; pairs = pairs[2:] {
			dst = append(f.AppendJSON(appendKey(dst, pairs[0]), pairs[1]), ',')
		}
		return closeList(dst, '}')
	case k == KindRecord:
		return f.appendRecord(dst, v.Record())
	}
	return f.AppendText(dst, v)
}

func (f Formats) appendRecord(dst []byte, r *Record) []byte {
	if r.Verbatim() {
		return r.AppendVerbatim(dst)
	}
	dst = append(dst, '{')
	for i := range r.values {
		if v := r.Get(i); !v.IsMissing() {
			dst = append(f.AppendJSON(appendKey(dst, StringValue(r.schema.fields[i].Name)), v), ',')
		}
	}
	return closeList(dst, '}')
}

func appendKey(dst []byte, key Value) []byte { return append(jsonstring.Append(dst, key.Bytes()), ':') }

// closeList ends a list in which every member was followed by a comma.
func closeList(dst []byte, bracket byte) []byte {
	if last := len(dst) - 1; dst[last] == ',' {
		dst = dst[:last]
	}
	return append(dst, bracket)
}
