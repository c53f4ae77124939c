package record

import "millrace/record/internal/jsonstring"

// Verbatim reports whether r can be written as the JSON object that it was read from, with that object's order
// and types. As in NiFi, that takes a record in which nothing was changed and nothing is null, at any depth.
func (r *Record) Verbatim() bool {
	return r.origin.kind == KindMap && !r.IsGiven() && intact(r.values, true)
}

func intact(values []Value, refuseNull bool) bool {
	for _, v := range values {
		switch {
		case v.kind == KindNull && v.flag && refuseNull,
			v.kind == KindRecord && !v.Record().Verbatim(),
			v.kind == KindArray && !intact(v.children(), true),
			v.kind == KindMap && !intact(v.children(), false):
			return false
		}
	}
	return true
}

// AppendVerbatim appends a Verbatim record as compact JSON, less the members that its schema leaves out.
func (r *Record) AppendVerbatim(dst []byte) []byte {
	dst = append(dst, '{')
	previous := -1
	for pairs := r.origin.Pairs(); len(pairs) > 0; pairs = pairs[2:] {
		name := pairs[0].view()
		i := r.schema.indexAfter(previous, name)
		if i < 0 || r.schema.fields[i].Name != name && !r.readFromAlias(i, name) {
			continue
		}
		previous = i
		dst = append(appendSource(appendKey(dst, pairs[0]), pairs[1], r.values[i]), ',')
	}
	return closeList(dst, '}')
}

// readFromAlias reports whether alias gave field i its value: the source has neither its name nor an earlier alias.
func (r *Record) readFromAlias(i int, alias string) bool {
	field := &r.schema.fields[i]
	for pairs := r.origin.Pairs(); len(pairs) > 0; pairs = pairs[2:] {
		if pairs[0].view() == field.Name {
			return false
		}
	}
	for pairs := r.origin.Pairs(); len(pairs) > 0; pairs = pairs[2:] {
		if key := pairs[0].view(); r.schema.Index(key) == i {
			return key == alias
		}
	}
	return false
}

// appendSource appends source, and consults the value read from it for the schemas of nested records.
func appendSource(dst []byte, source, read Value) []byte {
	switch {
	case source.kind == KindString:
		return jsonstring.Append(dst, source.Bytes())
	case source.kind.IsNumber():
		return source.AppendNumber(dst)
	case read.kind == KindRecord:
		return read.Record().AppendVerbatim(dst)
	case read.kind == KindArray:
		dst = append(dst, '[')
		for i, e := range source.Elems() {
			dst = append(appendSource(dst, e, read.Elems()[i]), ',')
		}
		return closeList(dst, ']')
	case read.kind == KindMap:
		dst = append(dst, '{')
		for i, pairs := 0, source.Pairs(); i < len(pairs); i += 2 {
			dst = append(appendSource(appendKey(dst, pairs[i]), pairs[i+1], read.Pairs()[i+1]), ',')
		}
		return closeList(dst, '}')
	}
	return Formats{}.AppendJSON(dst, source)
}
