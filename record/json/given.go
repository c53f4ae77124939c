package json

import "millrace/record"

// given writes a record with the fields and types that its source had, whatever the schema says.
func (w *Writer) given(r *record.Record, schema *record.Schema) error {
	if source, ok := r.GivenVerbatim(); ok && w.opts.Verbatim && w.projection.Same(r.Schema(), schema) {
		return w.untyped(source)
	}
	return w.untyped(record.RecordValue(r))
}

func (w *Writer) untyped(v record.Value) error {
	members := v.Members
	switch v.Kind() {
	case record.KindRecord:
		members = v.Record().Given
	case record.KindMap:
	case record.KindArray:
		w.put('[')
		for i, e := range v.Elems() {
			w.beforeElement(i)
			if err := w.untyped(e); err != nil {
				return record.InElement(i, err)
			}
		}
		w.endArray()
		return nil
	case record.KindEnum:
		return w.value(v, record.TypeOf(record.KindString))
	default:
		return w.value(v, record.TypeOf(v.Kind()))
	}
	w.beginObject()
	n := 0
	for name, member := range members {
		if member.IsNull() && w.opts.Nulls == OmitNulls {
			continue
		}
		w.beforeMember(n)
		w.out.Buf = w.appendName(w.out.Buf, name)
		if err := w.untyped(member); err != nil {
			return record.InField(string(name), err)
		}
		n++
	}
	w.endObject(n)
	return nil
}
