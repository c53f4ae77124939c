package grok

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"millrace/lang/javanum"
	"millrace/lang/javatime"
)

// A Type is what a field's text is converted to.
type Type uint8

// The types.
const (
	String Type = iota
	Boolean
	Byte
	Short
	Int
	Long
	Float
	Double
	Instant
)

var typeNames = map[string]Type{
	"string": String, "text": String, "boolean": Boolean, "byte": Byte, "short": Short, "int": Int, "integer": Int,
	"long": Long, "float": Float, "double": Double, "datetime": Instant, "date": Instant,
}

// A Value is one capture.
type Value struct {
	Field int    // its place in [Pattern.Fields]
	Null  bool   // its part of the expression took no part in the match
	Type  Type   // String, if Err is set
	Text  string // as Java prints the type; a string has lost the quotes round it
	Err   error  // why the text is not of the type that was asked for
}

// IsNumber reports whether Text is a finite number.
func (v *Value) IsNumber() bool {
	return Byte <= v.Type && v.Type <= Double && v.Text != "NaN" && !strings.HasSuffix(v.Text, "Infinity")
}

// Find appends the captures of the first match in text, in the order of the expression, and reports whether there is one.
func (p *Pattern) Find(dst []Value, text string) ([]Value, bool, error) {
	m, err := p.re.FindMatch(text)
	if m == nil {
		return dst, false, err
	}
	for _, c := range p.captures {
		v := Value{Null: true}
		if captured, tookPart := m.Group(text, c.group); tookPart {
			v = c.convert(captured)
		}
		v.Field = c.field
		dst = append(dst, v)
	}
	return dst, true, nil
}

type conversion struct {
	to     Type
	name   string
	layout *javatime.Layout // nil for ISO 8601
}

// parseField reads name, name:type or name:date:pattern, in which a semicolon serves as the colon.
func parseField(field string) (name string, c conversion, err error) {
	cut := func(s string) (string, string, bool) {
		if i := strings.IndexAny(s, ":;"); i >= 0 {
			return s[:i], s[i+1:], true
		}
		return s, "", false
	}
	name, rest, typed := cut(field)
	if !typed {
		return name, c, nil
	}
	typeName, pattern, hasPattern := cut(rest)
	c.name = strings.ToLower(typeName)
	var known bool
	if c.to, known = typeNames[c.name]; !known {
		return name, c, fmt.Errorf("%q is no type. Use string, boolean, byte, short, int, long, float, double or date", typeName)
	}
	if hasPattern && c.to == Instant {
		c.layout, err = javatime.Compile(pattern)
	}
	return name, c, err
}

func (c *conversion) convert(text string) Value {
	var converted string
	ok := true
	switch c.to {
	case String:
		converted = unquote(text)
	case Boolean:
		converted = strconv.FormatBool(strings.EqualFold(text, "true"))
	case Float, Double:
		converted, ok = convertFloat(text, c.to == Float)
	case Instant:
		converted, ok = c.convertTime(text)
	default:
		n, err := strconv.ParseInt(text, 10, 8<<(c.to-Byte))
		converted, ok = strconv.FormatInt(n, 10), err == nil
	}
	if !ok {
		return Value{Text: unquote(text), Err: fmt.Errorf("%.100q is no %s", text, c.name)}
	}
	return Value{Type: c.to, Text: converted}
}

func convertFloat(text string, single bool) (string, bool) {
	if single {
		f, ok := javanum.ParseFloat(text, 32)
		return string(javanum.AppendFloat(nil, float32(f))), ok
	}
	f, ok := javanum.ParseFloat(text, 64)
	return javanum.FormatDouble(f), ok
}

var isoTime = javatime.MustCompile("uuuu-MM-dd'T'HH:mm[:ss[.SSSSSSSSS][.SSSSSS][.SSS][.SS][.S]][XXX]['['VV']']")

func (c *conversion) convertTime(text string) (string, bool) {
	parsed, ok := cmp.Or(c.layout, isoTime).TryParse(text)
	if !ok || !parsed.HasDate || parsed.Clamped {
		return "", false
	}
	return javatime.FormatInstant(parsed.In(time.Local)), true
}

// unquote takes off a pair of quotes that has none of its kind inside.
func unquote(s string) string {
	if len(s) >= 2 && (s[0] == '"' || s[0] == '\'') && strings.IndexByte(s[1:], s[0]) == len(s)-2 {
		return s[1 : len(s)-1]
	}
	return s
}
