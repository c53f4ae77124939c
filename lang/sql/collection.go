package sql

import (
	"slices"

	"millrace/record"
)

func arrayOf(elem *record.Type) *record.Type {
	return &record.Type{Kind: record.KindArray, Elem: storedType(elem), NullElems: true}
}

// elementType returns the type of what an array or a map holds.
func elementType(at pos, x expr, allowed ...family) *record.Type {
	switch f := x.family(); {
	case f == nulls:
		return typeNull
	case f == mixed:
		return typeAny
	case f == records:
		at.failf("this is a record. Reach into it like RPATH(home, '/city')")
	case !slices.Contains(allowed, f):
		needs(at, x, arrays)
	}
	return x.typ.Elem
}

// elementsOf is for a value whose type may be mixed. RPATH gives a single result bare, so that counts as an array of one.
func (e *env) elementsOf(v value) []value {
	if v.Kind() == record.KindArray || v.IsNull() {
		return v.Elems()
	}
	return append(e.arena.Values(1)[:0], v)
}

func (e *env) sizeOf(v value) int64 {
	if v.Kind() == record.KindMap {
		return int64(len(v.Pairs()) / 2)
	}
	return int64(len(e.elementsOf(v)))
}

func init() {
	define(opRow, 1, many, row).volatile = true // folding would lose its parts
	define("array", 1, many, func(c *call) expr {
		return expr{typ: arrayOf(c.unify(c.at, c.in)), eval: func(e *env) value { return record.ArrayValue(e.evalRow(c.in)) }}
	})
	define("map", 2, many, mapOf)
	define("item", 2, 2, item)
	define("CARDINALITY", 1, 1, func(c *call) expr {
		elementType(c.at, c.in[0], arrays, dictionaries)
		return strict1(typeInt, c.in[0], func(e *env, v value) value { return intValue(e.sizeOf(v)) })
	})
	define("is empty", 1, 1, func(c *call) expr {
		elementType(c.at, c.in[0], arrays, dictionaries)
		return strict1(typeBool, c.in[0], func(e *env, v value) value { return record.BoolValue(e.sizeOf(v) == 0) })
	})
	define("ELEMENT", 1, 1, func(c *call) expr {
		return strict1(elementType(c.at, c.in[0], arrays), c.in[0], func(e *env, v value) value {
			elems := e.elementsOf(v)
			if len(elems) > 1 {
				c.at.failf("the array has %d elements, and ELEMENT takes at most one", len(elems))
			}
			return elementAt(elems, 1)
		})
	})
	define("member of", 2, 2, func(c *call) expr {
		toWanted, toElement := align(c.at, "=", c.in[0].typ, elementType(c.at, c.in[1], arrays))
		return strict2(typeBool, c.converted(c.in[0], typeAny, toWanted), c.in[1], func(e *env, wanted, array value) value {
			return record.BoolValue(slices.ContainsFunc(e.elementsOf(array), func(v value) bool {
				return !v.IsNull() && order(wanted, toElement.apply(e, v)) == 0
			}))
		})
	})
}

func (convert conversion) apply(e *env, v value) value {
	if convert == nil || v.IsNull() {
		return v
	}
	return convert(e, v)
}

func row(c *call) expr {
	fields, t := make([]record.Field, len(c.in)), typeAny
	for i, x := range c.in {
		fields[i] = record.Field{Name: "EXPR$" + itoa(i), Type: storedType(x.typ)}
	}
	schema := record.NewSchema(fields...)
	if !slices.ContainsFunc(c.in, func(x expr) bool { return isOpen(x.typ) }) {
		t = record.RecordOf(schema)
	}
	return expr{typ: t, parts: c.in, eval: func(e *env) value {
		r := e.arena.Record(schema)
		for i, x := range c.in {
			r.Set(i, x.eval(e))
		}
		return record.RecordValue(r)
	}}
}

func mapOf(c *call) expr {
	if len(c.in)%2 != 0 {
		c.at.failf("MAP takes keys and values in turn")
	}
	var keys, values []expr
	for i := 0; i < len(c.in); i += 2 {
		keys, values = append(keys, c.text(i)), append(values, c.in[i+1])
	}
	t := &record.Type{Kind: record.KindMap, Elem: storedType(c.unify(c.at, values)), NullElems: true}
	return expr{typ: t, eval: func(e *env) value {
		pairs := e.arena.Values(len(c.in))[:0]
		for i := range keys {
			key := keys[i].eval(e)
			if key.IsNull() || !lookUp(record.MapValue(pairs), key).IsMissing() {
				c.at.failf("the key %s is null, or comes twice", quote(key))
			}
			pairs = append(pairs, key, values[i].eval(e))
		}
		return record.MapValue(pairs)
	}}
}

func lookUp(dictionary, key value) value {
	for pairs := dictionary.Pairs(); len(pairs) > 0; pairs = pairs[2:] {
		if pairs[0].Equal(key) {
			return pairs[1]
		}
	}
	return value{}
}

// elementAt counts from 1.
func elementAt(elems []value, i int64) value {
	if i < 1 || i > int64(len(elems)) {
		return record.Null()
	}
	return elems[i-1]
}

func item(c *call) expr {
	t, f := elementType(c.at, c.in[0], arrays, dictionaries), c.in[0].family()
	if f == dictionaries || f != arrays && c.in[1].family() == texts {
		return strict2(t, c.in[0], c.text(1), func(_ *env, v, key value) value {
			if r := v.Record(); r != nil {
				return r.Lookup(view(key.Bytes()))
			}
			return lookUp(v, key)
		})
	}
	return strict2(t, c.in[0], c.long(1), func(e *env, v, i value) value { return elementAt(e.elementsOf(v), long(i)) })
}

func concatenateArrays(c *call) expr {
	t, other := elementType(c.at, c.in[0], arrays), elementType(c.at, c.in[1], arrays)
	if isOpen(other) || !t.Equal(other) {
		t = typeAny
	}
	return strict2(arrayOf(t), c.in[0], c.in[1], func(e *env, a, b value) value {
		first, second := e.elementsOf(a), e.elementsOf(b)
		if e.arena.Size() > record.MaxRecordBytes {
			c.at.check(record.ErrTooLarge)
		}
		return record.ArrayValue(append(append(e.arena.Values(len(first) + len(second))[:0], first...), second...))
	})
}
