package recordpath

import "millrace/record"

var collectionFunctions = []Function{
	{Name: "count", Args: "path", MinArgs: 1, MaxArgs: 1, whole: count,
		Doc: "How many values the path selects. An array is one value; `[*]` selects its elements."},
	{Name: "coalesce", Args: "value, ...", MinArgs: 1, MaxArgs: Many, whole: coalesce,
		Doc: "The first argument that is not null."},
	{Name: "replaceNull", Args: "value, other", MinArgs: 2, MaxArgs: 2, each: replaceNull, seesNull: true,
		Doc: "The value, or the other if it is null."},
	{Name: "arrayOf", Args: "value, ...", MinArgs: 1, MaxArgs: Many, whole: arrayOf,
		Doc: "An array of all the values."},
	{Name: "mapOf", Args: "key, value, ...", MinArgs: 2, MaxArgs: Many, whole: mapOf, takesPairs: true,
		Doc: "A map from each key to its value's text."},
	{Name: "recordOf", Args: "name, value, ...", MinArgs: 2, MaxArgs: Many, whole: recordOf, takesPairs: true,
		Doc: "A record with a field for each name and value."},
	{Name: "anchored", Args: "records, path", MinArgs: 2, MaxArgs: 2, whole: anchored,
		Doc: "What the path gives with each of the records, or each record in an array, as its root."},
}

func count(c call) {
	m := c.mark()
	n := len(c.gather(0))
	c.release(m)
	c.give(record.LongValue(int64(n)))
}

func coalesce(c call) {
	m := c.mark()
	for _, arg := range c.expr.args {
		if results := c.results(arg, c.current); len(results) > 0 && !results[0].Value.IsNull() {
			c.stack = c.stack[:m.stack+1]
			return
		}
		c.release(m)
	}
}

func replaceNull(c call, in *Result) record.Value {
	if in.Value.IsNull() {
		if other, _ := c.first(1); !other.IsNull() {
			return other
		}
	}
	return in.Value
}

func arrayOf(c call) {
	m := c.mark()
	parts := c.gather(0)
	elems := c.arena.Values(len(parts))
	for i, part := range parts {
		elems[i] = c.counted(part.Value)
	}
	if c.release(m); len(elems) > 0 && c.hasRoom(0) {
		c.give(record.ArrayValue(elems))
	}
}

// counted copies v, so that it counts towards MaxText. A value that shared its parts could double at each call.
func (e *Evaluator) counted(v record.Value) record.Value {
	if !e.hasRoom(0) {
		return record.Value{}
	}
	return e.arena.Clone(v)
}

// pairs reads the arguments as keys and values. A later key replaces an earlier one like it.
func (c call) pairs(convert func(record.Value) record.Value) []record.Value {
	pairs := c.arena.Values(len(c.expr.args))[:0]
	for i := 0; i < len(c.expr.args) && c.hasRoom(0); i += 2 {
		key, value := record.TextValue(c.plainText(c.required(i))), convert(c.required(i+1))
		if at := findKey(pairs, key.String()); at >= 0 {
			pairs[2*at+1] = value
		} else {
			pairs = append(pairs, key, value)
		}
	}
	return pairs
}

func mapOf(c call) {
	c.give(record.MapValue(c.pairs(func(v record.Value) record.Value { return record.TextValue(c.plainText(v)) })))
}

func recordOf(c call) {
	c.give(recordOfPairs(c.pairs(c.counted)))
}

func recordOfPairs(pairs []record.Value) record.Value {
	fields, values := make([]record.Field, len(pairs)/2), make([]record.Value, len(pairs)/2)
	for i := range fields {
		values[i] = pairs[2*i+1]
		fields[i] = record.Field{Name: pairs[2*i].String(), Type: TypeOf(values[i])}
	}
	return record.RecordValue(record.NewRecord(record.NewSchema(fields...), values...))
}

// TypeOf returns a type for a value that no schema describes.
func TypeOf(v record.Value) *record.Type {
	switch v.Kind() {
	case record.KindRecord:
		return record.RecordOf(v.Record().Schema())
	case record.KindArray:
		return record.ArrayOf(commonType(v.Elems(), 0, 1))
	case record.KindMap:
		return record.MapOf(commonType(v.Pairs(), 1, 2))
	case record.KindNull, record.KindEnum, record.KindDecimal:
		return commonType([]record.Value{v}, 0, 1)
	}
	return record.TypeOf(v.Kind())
}

// commonType returns a type for every stride'th of the values, or string if they have too many fields for one.
func commonType(values []record.Value, first, stride int) *record.Type {
	inference := record.NewInference(record.Formats{})
	for i := first; i < len(values); i += stride {
		if inference.Value(values[i]) != nil {
			return record.TypeOf(record.KindString)
		}
	}
	return inference.Type()
}

func anchored(c call) {
	start, root := len(c.stack), c.root
	within := func(v record.Value) {
		if r := v.Record(); r != nil && c.err == nil {
			c.root = c.rootOf(r)
			c.expr.args[1].eval(c.Evaluator, c.root)
		}
	}
	c.expr.args[0].eval(c.Evaluator, c.current)
	c.expand(start, func(anchor *Result) {
		within(anchor.Value)
		for _, elem := range anchor.Value.Elems() {
			within(elem)
		}
	})
	c.root = root
}
