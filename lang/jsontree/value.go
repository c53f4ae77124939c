// Package jsontree holds a JSON document in memory, for JSON paths, Jolt and the JSON processors.
// Objects keep their order and numbers their digits. It reads and writes as Jackson, NiFi's library, does.
package jsontree

import (
	"slices"
	"strconv"
	"strings"

	"millrace/lang/javanum"
)

// Kind is the type of a Value.
type Kind uint8

// The kinds of JSON, and the result of a JSON path's keys(), which is a scalar that prints as "[a, b]".
const (
	Null Kind = iota
	Bool
	Number
	String
	Array
	Object
	KeySet
)

// String names the kind for a message, with its article.
func (k Kind) String() string {
	return [...]string{"null", "a boolean", "a number", "a string", "an array", "an object", "a set of keys"}[k]
}

// Value is a node of a JSON document. Scalars are never changed, so they may be shared.
type Value struct {
	Kind  Kind
	Long  bool     // a whole number that is a Java long, however small it is
	Text  string   // a string's content; any other scalar as the document spells it
	Keys  []string // an object's, in the order of Items. Change them through the methods
	Items []*Value // an array's elements or an object's values

	places map[string]int // of the keys, in an object too large to search
}

// ValueCost is about what a Value takes in memory, with its place in its parent and without its text.
const ValueCost = 112

const maxSearched = 16

// NewNull returns null.
func NewNull() *Value { return &Value{Text: "null"} }

// NewString returns a string.
func NewString(s string) *Value { return &Value{Kind: String, Text: s} }

// NewBool returns true or false.
func NewBool(b bool) *Value { return &Value{Kind: Bool, Text: strconv.FormatBool(b)} }

// NewInt returns a whole number.
func NewInt(n int64) *Value { return &Value{Kind: Number, Text: strconv.FormatInt(n, 10)} }

// NewFloat returns a decimal number or, for NaN and the infinities, which JSON lacks, a string.
func NewFloat(f float64) *Value {
	v := &Value{Kind: Number, Text: javanum.FormatDouble(f)}
	if !strings.Contains(v.Text, ".") {
		v.Kind = String
	}
	return v
}

// NewArray returns an array that owns items.
func NewArray(items ...*Value) *Value { return &Value{Kind: Array, Items: items} }

// NewObject returns an empty object.
func NewObject() *Value { return &Value{Kind: Object} }

// IsContainer reports whether v is an array or an object.
func (v *Value) IsContainer() bool { return v.Kind == Array || v.Kind == Object }

// Elements returns an array's items, and none for any other kind.
func (v *Value) Elements() []*Value {
	if v.Kind != Array {
		return nil
	}
	return v.Items
}

// Index returns the place of an object's member, or -1.
func (v *Value) Index(key string) int {
	if v.places == nil {
		return slices.Index(v.Keys, key)
	}
	if i, ok := v.places[key]; ok {
		return i
	}
	return -1
}

// Member returns an object's member, or nil.
func (v *Value) Member(key string) *Value {
	if i := v.Index(key); i >= 0 {
		return v.Items[i]
	}
	return nil
}

// Put sets an object's member. One that is replaced keeps its place.
func (v *Value) Put(key string, item *Value) {
	if i := v.Index(key); i >= 0 {
		v.Items[i] = item
		return
	}
	v.Keys, v.Items = append(v.Keys, key), append(v.Items, item)
	if v.places == nil {
		v.index()
	} else {
		v.places[key] = len(v.Keys) - 1
	}
}

func (v *Value) index() {
	if v.places = nil; len(v.Keys) > maxSearched {
		v.places = make(map[string]int, len(v.Keys))
		for i, key := range v.Keys {
			v.places[key] = i
		}
	}
}

// DeleteFunc removes the items of a container at whose places drop is true. It asks about each once, in order.
func (v *Value) DeleteFunc(drop func(i int) bool) {
	n := 0
	for i, item := range v.Items {
		if drop(i) {
			continue
		}
		if v.Items[n] = item; v.Kind == Object {
			v.Keys[n] = v.Keys[i]
		}
		n++
	}
	if n < len(v.Items) {
		v.Keys, v.Items = v.Keys[:min(n, len(v.Keys))], v.Items[:n]
		v.index()
	}
}

// SortKeys puts an object's members in an order.
func (v *Value) SortKeys(compare func(a, b string) int) {
	order := make([]int, len(v.Keys))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return compare(v.Keys[i], v.Keys[j]) })
	keys, items := slices.Clone(v.Keys), slices.Clone(v.Items)
	for to, from := range order {
		v.Keys[to], v.Items[to] = keys[from], items[from]
	}
	v.index()
}

// Clone returns a copy that shares no container with v.
func (v *Value) Clone() *Value {
	if !v.IsContainer() {
		return v
	}
	c := &Value{Kind: v.Kind, Keys: slices.Clone(v.Keys), Items: make([]*Value, len(v.Items))}
	for i, item := range v.Items {
		c.Items[i] = item.Clone()
	}
	c.index()
	return c
}

// Count returns the number of values in v, with v itself.
func (v *Value) Count() int {
	n := 1
	for _, item := range v.Items {
		n += item.Count()
	}
	return n
}

// String returns a scalar's bare text, or a container's compact JSON. A decimal prints as
// Java's double does (1.50 as 1.5, 1e3 as 1000.0), unless that would change its value.
// A container that may be huge, or may hold itself, is for [Format.Append].
func (v *Value) String() string {
	switch v.Kind {
	case Array, Object:
		return string(v.AppendJSON(nil))
	case KeySet:
		return "[" + strings.Join(v.Keys, ", ") + "]"
	case Number:
		return javaSpelling(v.Text)
	}
	return v.Text
}

// AppendJSON appends v as compact JSON, with numbers as String prints them.
func (v *Value) AppendJSON(dst []byte) []byte {
	dst, _ = Format{}.Append(dst, v, nil) // with no budget, only a cycle fails
	return dst
}
