package recordops

import (
	"fmt"
	"slices"

	"millrace/lang/recordpath"
	"millrace/record"
)

// An editor changes records in place, at the results of RecordPaths. A record that gains a field or a type gets a
// schema of its own, while its parent goes on declaring the old one; a union puts the whole together again.
type editor struct {
	arena     record.Arena
	converter record.Converter
	derived   map[derivation][]derivedSchema
}

// A derivation is a kind of change to a schema. Most rows repeat the changes of the row before.
type derivation struct {
	from       *record.Schema
	with       *record.Schema // whose fields are added, but for the one named
	name, next string
	null       bool
}

type derivedSchema struct {
	given  *record.Type
	schema *record.Schema
}

const maxDerivations, maxTypesPerDerivation = 4096, 8

func (e *editor) derive(d derivation, given *record.Type, change func(fields []record.Field) []record.Field) *record.Schema {
	known := e.derived[d]
	for _, k := range known {
		if k.given == given || k.given.Equal(given) {
			return k.schema
		}
	}
	schema := record.NewSchema(change(slices.Clone(d.from.Fields()))...)
	if schema.Name, schema.Namespace = d.from.Name, d.from.Namespace; schema.Equal(d.from) {
		schema = d.from
	}
	if e.derived == nil || len(e.derived) == maxDerivations {
		e.derived = map[derivation][]derivedSchema{}
	}
	e.derived[d] = append(known[:len(known)%maxTypesPerDerivation], derivedSchema{given, schema})
	return schema
}

// reshape gives r a schema that starts with fields for the values that it has.
func (e *editor) reshape(r *record.Record, schema *record.Schema) {
	if schema != r.Schema() {
		wider := e.arena.Record(schema)
		copy(wider.Values(), r.Values())
		wider.Line = r.Line
		*r = *wider
	}
}

// ownDefaults copies the nested defaults that v relies on, since those of the schema are shared.
func (e *editor) ownDefaults(v record.Value) {
	r := v.Record()
	if r == nil {
		for _, elem := range v.Elems() {
			e.ownDefaults(elem)
		}
		for _, part := range v.Pairs() {
			e.ownDefaults(part)
		}
		return
	}
	for i, member := range r.Values() {
		switch {
		case member.Kind().IsNested():
			e.ownDefaults(member)
		case !member.IsNull() || !r.Get(i).Kind().IsNested():
		case member.IsMissing():
			r.Values()[i] = e.arena.Clone(r.Get(i)) // the record still reads as its source did
		default:
			r.Set(i, e.arena.Clone(r.Get(i)))
		}
	}
}

// set puts a copy of v, which is declared to be of type t, in the place of a result.
func (e *editor) set(at *recordpath.Result, v record.Value, t *record.Type) error {
	if e.arena.Size() > record.MaxRecordBytes {
		return record.ErrTooLarge
	}
	if v = e.arena.Clone(v); v.IsNull() {
		v = record.Null()
	}
	switch parent := at.Parent; {
	case parent == nil:
		if root := at.Value.Record(); root != nil && !at.Computed {
			e.setField(root, at.Name, v, t)
		}
	case parent.Value.Record() != nil:
		e.setField(parent.Value.Record(), at.Name, v, t)
	case isItem(at):
		v, err := e.asItem(v, at.Type)
		if err != nil {
			return record.InField(at.Name, err)
		}
		store(at, v)
	default:
		// As in NiFi, a field below one that does not exist goes to the nearest record. It replaces nothing there.
		for parent.Parent != nil && parent.Value.Record() == nil && !declares(parent.Type, record.KindRecord) {
			parent = parent.Parent
		}
		if r := parent.Value.Record(); r != nil && r.Lookup(at.Name).IsNull() {
			e.setField(r, at.Name, v, t)
		}
	}
	return nil
}

func declares(t *record.Type, k record.Kind) bool { return t != nil && t.Member(k) != nil }

// isItem reports whether a result is an array's element or a map's entry.
func isItem(at *recordpath.Result) bool {
	return at.Parent != nil && at.Parent.Value.Record() == nil && (at.Index >= 0 || at.Key != "")
}

// asItem converts a scalar to the type of an array's or a map's items, unless that would change how it reads.
func (e *editor) asItem(v record.Value, t *record.Type) (record.Value, error) {
	if t == nil || v.Kind().IsNested() {
		return v, nil
	}
	converted, err := e.converter.Convert(v, t)
	if err == nil && v.Kind().IsText() && converted.Kind().IsNumber() && !isPlainNumber(v.Bytes()) {
		return v, nil
	}
	return converted, err
}

// setField sets or adds a field, whose type becomes a choice of the old one and t.
func (e *editor) setField(r *record.Record, name string, v record.Value, t *record.Type) {
	from := r.Schema()
	i := from.Index(name)
	if t == nil || i >= 0 && (v.IsNull() && t.Kind == record.KindString || fillsRecord(v, from.Fields()[i].Type)) {
		if t = recordpath.TypeOf(v); i >= 0 && (v.IsNull() || fillsRecord(v, from.Fields()[i].Type)) {
			t = from.Fields()[i].Type
		}
	}
	if i < 0 || t != from.Fields()[i].Type || v.IsNull() && from.Fields()[i].Required {
		e.reshape(r, e.derive(derivation{from: from, name: name, null: v.IsNull()}, t, func(fields []record.Field) []record.Field {
			if i < 0 {
				return append(fields, record.Field{Name: name, Type: t})
			}
			fields[i].Type, fields[i].Required = either(fields[i].Type, t), fields[i].Required && !v.IsNull()
			return fields
		}))
	}
	if i < 0 {
		i = from.Len()
	}
	v = e.asMember(v, r.Schema().Fields()[i].Type)
	if old := r.Values()[i]; v.IsNull() || v.Kind() != old.Kind() || v.Kind().IsNested() || !v.Equal(old) || string(v.Bytes()) != string(old.Bytes()) {
		r.Set(i, v)
	}
}

// fillsRecord reports whether v is a map that is to become the record which t declares.
func fillsRecord(v record.Value, t *record.Type) bool {
	return v.Kind() == record.KindMap && declares(t, record.KindRecord) && !declares(t, record.KindMap)
}

// either returns the type that allows what a or b does.
func either(a, b *record.Type) *record.Type {
	members := slices.Clone(membersOf(a))
	for _, m := range membersOf(b) {
		if !slices.ContainsFunc(members, m.Equal) {
			members = append(members, m)
		}
	}
	return record.ChoiceOf(members...)
}

func membersOf(t *record.Type) []*record.Type {
	if t.Kind == record.KindChoice {
		return t.Members
	}
	return []*record.Type{t}
}

// asMember reads text as the number, boolean or time that a choice has, if it spells just that.
func (e *editor) asMember(v record.Value, t *record.Type) record.Value {
	if t.Kind != record.KindChoice || v.Kind() != record.KindString || len(v.Bytes()) == 0 {
		return v
	}
	parsed, err := e.converter.Parse(v.Bytes(), t)
	switch {
	case err != nil:
	case parsed.Kind() == record.KindBool:
		return parsed
	case !isPlainNumber(v.Bytes()):
	case parsed.Kind().IsNumber():
		number, _ := record.ParseNumber(v.Bytes()) // in its own spelling
		return number
	case declares(t, record.KindTimestamp):
		if instant, err := e.converter.Convert(v, t.Member(record.KindTimestamp)); err == nil {
			return instant
		}
	}
	return v
}

// isPlainNumber reports whether text is a number that would be written as the same text: 12 or 2.50, and not 007 or +1.
func isPlainNumber(text []byte) bool {
	var buffer [32]byte
	number, err := record.ParseNumber(text)
	return err == nil && string(number.AppendPlainNumber(buffer[:0])) == string(text)
}

// typeOfResult returns the type that a result brings to the field that it is put in. Text keeps the type that its
// function passed on, as in NiFi, only if it spells a plain number or a boolean for it: a number's hash is text.
func typeOfResult(r *recordpath.Result) *record.Type {
	v, t := r.Value, r.Type
	switch {
	case t == nil || !r.Computed || v.IsNull() || declares(t, v.Kind()) && !v.Kind().IsNested():
		return t
	case v.Kind().IsText():
		if text := string(v.Bytes()); isPlainNumber(v.Bytes()) || declares(t, record.KindBool) && (text == "true" || text == "false") {
			return t
		}
	case v.Kind().IsTemporal() && declares(t, record.KindString):
		return t
	}
	return recordpath.TypeOf(v)
}

// extend adds the fields of other that r lacks, except the one named.
func (e *editor) extend(r *record.Record, other *record.Schema, except string) {
	from := r.Schema()
	e.reshape(r, e.derive(derivation{from: from, with: other, name: except}, nil, func(fields []record.Field) []record.Field {
		for _, f := range other.Fields() {
			if f.Name != except && from.Index(f.Name) < 0 {
				fields = append(fields, record.Field{Name: f.Name, Type: f.Type})
			}
		}
		return fields
	}))
}

// rename puts a new field after field i, moves the value there, and removes field i.
func (e *editor) rename(r *record.Record, i int, name string) error {
	from := r.Schema()
	old := from.Fields()[i]
	taken := slices.IndexFunc(from.Fields(), func(f record.Field) bool { return f.Name == name })
	switch {
	case taken == i:
		return nil
	case name == "":
		return fmt.Errorf("the new name of %s comes out empty", record.Quote(old.Name))
	case taken >= 0 && !r.Values()[taken].IsRemoved():
		return fmt.Errorf("%s cannot be renamed to %s, since another field has that name", record.Quote(old.Name), record.Quote(name))
	}
	renamed := e.arena.Record(e.derive(derivation{from: from, name: old.Name, next: name}, nil, func(fields []record.Field) []record.Field {
		moved := old
		moved.Name, fields[i].Aliases = name, nil
		return moveOver(fields, i, taken, moved)
	}))
	values := append(e.arena.Values(from.Len() + 1)[:0], r.Values()...)
	v := values[i]
	values[i] = record.Removed()
	copy(renamed.Values(), moveOver(values, i, taken, v))
	renamed.Line = r.Line
	*r = *renamed
	return nil
}

// moveOver inserts an item after place i, and deletes the one that was at taken, if that is a place.
func moveOver[T any](items []T, i, taken int, item T) []T {
	if items = slices.Insert(items, i+1, item); taken > i {
		taken++
	}
	if taken < 0 {
		return items
	}
	return slices.Delete(items, taken, taken+1)
}
