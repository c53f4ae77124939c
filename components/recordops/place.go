package recordops

import (
	"slices"

	"millrace/lang/recordpath"
	"millrace/record"
)

// load returns what is in a result's place now, which an edit may have changed since it was selected.
func load(at *recordpath.Result) record.Value {
	switch {
	case at.Parent == nil || at.Value.Record() != nil:
		return at.Value
	case at.Parent.Value.Record() != nil:
		return at.Parent.Value.Record().Lookup(at.Name)
	}
	if slot := slotOf(at, load(at.Parent)); slot != nil {
		return *slot
	}
	return record.Value{}
}

// slotOf returns where an array or a map holds a result, or nil.
func slotOf(at *recordpath.Result, container record.Value) *record.Value {
	if elems := container.Elems(); 0 <= at.Index && at.Index < len(elems) {
		return &elems[at.Index]
	}
	pairs := container.Pairs()
	if i := 2 * at.Index; 0 <= i && i < len(pairs) && string(pairs[i].Bytes()) == at.Key {
		return &pairs[i+1]
	}
	for i := 0; i < len(pairs); i += 2 {
		if string(pairs[i].Bytes()) == at.Key {
			return &pairs[i+1]
		}
	}
	return nil
}

// store puts v in a result's place as it is. It adds a map's entry, but no field.
func store(at *recordpath.Result, v record.Value) {
	if at.Parent == nil {
		return
	}
	if r := at.Parent.Value.Record(); r != nil {
		if i := r.Schema().Index(at.Name); i >= 0 {
			r.Set(i, v)
		}
		return
	}
	container := load(at.Parent)
	if slot := slotOf(at, container); slot != nil {
		*slot = v
	} else if at.Key != "" && !v.IsRemoved() && (container.IsNull() || container.Kind() == record.KindMap) {
		container = record.MapValue(append(slices.Clip(container.Pairs()), record.StringValue(at.Key), v))
	} else {
		return
	}
	store(at.Parent, container) // so that the record which holds it counts as changed
}

// remove takes fields, elements and entries out. All are marked first, since closing a gap moves the others.
func remove(results []*recordpath.Result, fieldsStay bool) {
	for _, at := range results {
		if fieldsStay && !isItem(at) && isOptional(at) {
			store(at, record.Null())
		} else {
			store(at, record.Removed())
		}
	}
	var closed *recordpath.Result
	for _, at := range slices.Backward(results) {
		if !isItem(at) || at.Parent == closed {
			continue
		}
		closed = at.Parent
		switch container := load(closed); container.Kind() {
		case record.KindArray:
			store(closed, record.ArrayValue(slices.DeleteFunc(container.Elems(), record.Value.IsRemoved)))
		case record.KindMap:
			kept := container.Pairs()[:0]
			for pair := range slices.Chunk(container.Pairs(), 2) {
				if !pair[1].IsRemoved() {
					kept = append(kept, pair...)
				}
			}
			store(closed, record.MapValue(kept))
		}
	}
}

// isOptional reports whether a result is a field in which a null reads as a null.
func isOptional(at *recordpath.Result) bool {
	if at.Parent == nil || at.Parent.Value.Record() == nil {
		return false
	}
	schema := at.Parent.Value.Record().Schema()
	i := schema.Index(at.Name)
	return i >= 0 && !schema.Fields()[i].Required && schema.Fields()[i].Default.IsNull()
}
