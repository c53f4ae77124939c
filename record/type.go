// Package record is the model that every record format and record processor shares: schemas, values,
// batches of rows, conversion between types, type inference, and the interfaces of the record services.
//
// Rows and the values in them are borrowed: they point into their Batch's memory, which the next Read
// reuses. Clone keeps them.
package record

import (
	"fmt"
	"slices"
	"strings"
)

// Kind is the family of a Type or a Value.
type Kind uint8

// The kinds. Inferred choices list their members in this order, as NiFi's do.
const (
	KindNull Kind = iota // of values only
	KindBool
	KindByte
	KindShort
	KindInt
	KindLong
	KindBigInt
	KindFloat
	KindDouble
	KindDecimal
	KindTimestamp
	KindDate
	KindTime
	KindUUID
	KindChar
	KindEnum
	KindString
	KindRecord
	KindChoice // of types only: a value has the kind of one member
	KindArray
	KindMap
	KindBytes
	kindCount
)

var kindNames = [kindCount]string{
	"null", "boolean", "byte", "short", "int", "long", "bigint", "float", "double", "decimal", "timestamp",
	"date", "time", "uuid", "char", "enum", "string", "record", "choice", "array", "map", "bytes",
}

func (k Kind) String() string { return kindNames[k] }

// IsInteger reports whether k is byte, short, int, long or bigint.
func (k Kind) IsInteger() bool { return KindByte <= k && k <= KindBigInt }

// IsNumber reports whether k is an integer kind, float, double or decimal.
func (k Kind) IsNumber() bool { return KindByte <= k && k <= KindDecimal }

// IsTemporal reports whether k is timestamp, date or time.
func (k Kind) IsTemporal() bool { return KindTimestamp <= k && k <= KindTime }

// IsText reports whether k is uuid, char, enum or string.
func (k Kind) IsText() bool { return KindUUID <= k && k <= KindString }

// IsNested reports whether k is record, array or map.
func (k Kind) IsNested() bool { return k == KindRecord || k == KindArray || k == KindMap }

// Type describes the values of a field. It is immutable once in use.
type Type struct {
	Kind      Kind
	Elem      *Type    // of an array's elements or a map's values
	NullElems bool     // the elements or values may be null
	Schema    *Schema  // of a record
	Members   []*Type  // of a choice; none is itself a choice
	Symbols   []string // of an enum
	Precision int      // a decimal's digits in all
	Scale     int      // a decimal's digits after the point; for a time or timestamp, 6 or 9 if it is finer than milliseconds
}

var plainTypes = func() (types [kindCount]Type) {
	for k := range kindCount {
		types[k].Kind = k
	}
	return types
}()

// TypeOf returns the shared Type of a kind that takes no parameters.
func TypeOf(k Kind) *Type { return &plainTypes[k] }

// ArrayOf returns the type of arrays of elem.
func ArrayOf(elem *Type) *Type { return &Type{Kind: KindArray, Elem: elem} }

// MapOf returns the type of maps from strings to elem.
func MapOf(elem *Type) *Type { return &Type{Kind: KindMap, Elem: elem} }

// RecordOf returns the type of records with schema s.
func RecordOf(s *Schema) *Type { return &Type{Kind: KindRecord, Schema: s} }

// EnumOf returns the type whose values are the given symbols.
func EnumOf(symbols ...string) *Type { return &Type{Kind: KindEnum, Symbols: symbols} }

// DecimalOf returns a decimal type. Its values keep all their digits; only a format with fixed widths rounds them.
func DecimalOf(precision, scale int) *Type {
	return &Type{Kind: KindDecimal, Precision: precision, Scale: scale}
}

// ChoiceOf returns the type that allows each of members, or the member itself if there is only one.
func ChoiceOf(members ...*Type) *Type {
	var flat []*Type
	for _, m := range members {
		if m.Kind == KindChoice {
			flat = append(flat, m.Members...)
		} else {
			flat = append(flat, m)
		}
	}
	if len(flat) == 1 {
		return flat[0]
	}
	return &Type{Kind: KindChoice, Members: flat}
}

// Member returns t if it has kind k, its first member of that kind if it is a choice, or else nil.
func (t *Type) Member(k Kind) *Type {
	if t.Kind == k {
		return t
	}
	for _, m := range t.Members {
		if m.Kind == k {
			return m
		}
	}
	return nil
}

// Equal reports whether t and other describe the same values.
func (t *Type) Equal(other *Type) bool { return new(comparison).types(t, other) }

// String names the type for messages. It does not descend into records, which may be recursive.
func (t *Type) String() string {
	switch t.Kind {
	case KindArray, KindMap:
		return fmt.Sprintf("%v of %v", t.Kind, t.Elem)
	case KindDecimal:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	case KindEnum:
		return "enum(" + strings.Join(t.Symbols, ", ") + ")"
	case KindChoice:
		names := make([]string, len(t.Members))
		for i, m := range t.Members {
			names[i] = m.String()
		}
		return "choice(" + strings.Join(names, ", ") + ")"
	}
	return t.Kind.String()
}

// comparison assumes that schemas it has already entered are equal, which ends the walk of recursive ones.
type comparison struct{ entered map[[2]*Schema]bool }

func (c *comparison) types(a, b *Type) bool {
	if a == b || a == nil || b == nil {
		return a == b
	}
	return a.Kind == b.Kind && a.Precision == b.Precision && a.Scale == b.Scale && a.NullElems == b.NullElems &&
		slices.Equal(a.Symbols, b.Symbols) && c.types(a.Elem, b.Elem) &&
		slices.EqualFunc(a.Members, b.Members, c.types) && c.schemas(a.Schema, b.Schema)
}

func (c *comparison) schemas(a, b *Schema) bool {
	if a == b || a == nil || b == nil {
		return a == b
	}
	pair := [2]*Schema{a, b}
	if c.entered[pair] {
		return true
	}
	if c.entered == nil {
		c.entered = map[[2]*Schema]bool{}
	}
	c.entered[pair] = true
	return slices.EqualFunc(a.fields, b.fields, func(x, y Field) bool {
		return x.Name == y.Name && x.Required == y.Required && slices.Equal(x.Aliases, y.Aliases) &&
			x.Default.Equal(y.Default) && c.types(x.Type, y.Type)
	})
}
