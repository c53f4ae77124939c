package recordops

import (
	"cmp"
	"fmt"
	"slices"

	"millrace/lang/recordpath"
	"millrace/record"
)

// A survey finds one schema for all the records shown to it.
type survey interface {
	observe(r *record.Record) error
	schema() *record.Schema
}

// A union is the survey of records that have schemas. It holds what any of those declares, less the fields that
// were removed from some records and have a value in none. If nothing was changed, it gives their very schema.
type union struct {
	root     recordShape
	fields   int
	entered  []*record.Schema // being merged, which ends the walk of recursive ones
	settled  *record.Schema   // nil after a change
	overflow bool
}

// A shape is all that was declared or seen in one place.
type shape struct {
	first          *record.Type
	scalars        []*record.Type
	records        []*recordShape // one for each name of a record type
	elems, entries *shape
	nulls          bool // among those elements or entries
}

type recordShape struct {
	first  *record.Schema
	fields []*fieldShape
	byName map[string]*fieldShape
	known  map[*record.Schema][]*fieldShape // nil while first has not been looked into
}

type fieldShape struct {
	record.Field
	shape
	removed, valued bool
}

func (u *union) observe(r *record.Record) error {
	if u.observeRecord(&u.root, r); u.overflow {
		return fmt.Errorf("the records have more than %d different fields", record.MaxFields)
	}
	return nil
}

func (u *union) schema() *record.Schema {
	if u.settled == nil {
		if u.settled = u.root.schema(); u.settled != u.root.first {
			u.settled.Name, u.settled.Namespace = u.root.first.Name, u.root.first.Namespace
		}
	}
	return u.settled
}

func (u *union) observeRecord(s *recordShape, r *record.Record) {
	for i, f := range u.fieldsOf(s, r.Schema()) {
		switch v := r.Values()[i]; {
		case v.IsRemoved():
			u.raise(&f.removed)
		case !v.IsNull():
			if u.raise(&f.valued); v.Kind().IsNested() {
				u.observeNested(&f.shape, v)
			}
		}
	}
}

func (u *union) raise(flag *bool) {
	if !*flag {
		*flag, u.settled = true, nil
	}
}

func (u *union) observeNested(s *shape, v record.Value) {
	switch {
	case v.Kind() == record.KindRecord && (s.records != nil || s.entries == nil):
		u.observeRecord(u.recordNamed(s, v.Record().Schema()), v.Record())
	case v.Kind() == record.KindArray && s.elems != nil:
		for _, elem := range v.Elems() {
			u.observeItem(s.elems, elem)
		}
	case v.Kind() != record.KindArray && s.entries != nil:
		for _, entry := range v.Members {
			u.observeItem(s.entries, entry)
		}
	case v.Kind() == record.KindArray || s.records == nil:
		u.declare(s, recordpath.TypeOf(v))
	}
}

// observeItem also notes the kinds of scalars, since no schema says what was put into an array or a map.
func (u *union) observeItem(s *shape, v record.Value) {
	switch k := v.Kind(); {
	case k.IsNested():
		u.observeNested(s, v)
	case k == record.KindString && !slices.ContainsFunc(s.scalars, func(t *record.Type) bool { return t.Kind.IsText() }):
		u.declare(s, record.TypeOf(k))
	}
}

func (u *union) recordNamed(s *shape, schema *record.Schema) *recordShape {
	for _, r := range s.records {
		if r.first.Name == schema.Name {
			return r
		}
	}
	u.settled, s.records = nil, append(s.records, &recordShape{first: schema})
	return s.records[len(s.records)-1]
}

const maxKnownSchemas = 1024

// fieldsOf returns the shape of each of a schema's fields, and takes the schema in if it is new.
func (u *union) fieldsOf(s *recordShape, schema *record.Schema) []*fieldShape {
	if fields, ok := s.known[schema]; ok {
		return fields
	}
	if s.known == nil {
		s.first, s.byName, s.known = cmp.Or(s.first, schema), map[string]*fieldShape{}, map[*record.Schema][]*fieldShape{}
		u.fieldsOf(s, s.first)
		return u.fieldsOf(s, schema)
	}
	isFirst := len(s.known) == 0
	if u.settled, u.entered = nil, append(u.entered, schema); len(s.known) == maxKnownSchemas {
		clear(s.known)
	}
	fields := make([]*fieldShape, schema.Len())
	for i, declared := range schema.Fields() {
		f := s.byName[declared.Name]
		if f == nil {
			f = &fieldShape{Field: declared}
			f.Required, s.byName[f.Name] = f.Required && isFirst, f
			u.fields++
			u.overflow = u.overflow || u.fields > record.MaxFields
			s.fields = slices.Insert(s.fields, s.placeAfter(fields[:i], schema), f)
		}
		f.Required, fields[i] = f.Required && declared.Required, f
		u.declare(&f.shape, declared.Type)
	}
	for _, f := range s.fields {
		f.Required = f.Required && schema.Index(f.Name) >= 0
	}
	s.known[schema], u.entered = fields, u.entered[:len(u.entered)-1]
	return fields
}

// placeAfter returns where a new field goes: at the end, unless its schema has it among older ones, as after a renaming.
func (s *recordShape) placeAfter(before []*fieldShape, schema *record.Schema) int {
	if next := len(before) + 1; len(before) == 0 || next == schema.Len() || s.byName[schema.Fields()[next].Name] == nil {
		return len(s.fields)
	}
	return slices.Index(s.fields, before[len(before)-1]) + 1
}

func (u *union) declare(s *shape, t *record.Type) {
	if t == s.first {
		return
	}
	s.first, u.settled = cmp.Or(s.first, t), nil
	for _, m := range membersOf(t) {
		switch m.Kind {
		case record.KindRecord:
			if r := u.recordNamed(s, m.Schema); r.first != m.Schema && !slices.Contains(u.entered, m.Schema) {
				u.fieldsOf(r, m.Schema)
			}
		case record.KindArray:
			s.elems = u.declareItems(s.elems, m)
		case record.KindMap:
			s.entries = u.declareItems(s.entries, m)
		default:
			s.addScalar(m)
		}
	}
}

func (u *union) declareItems(items *shape, container *record.Type) *shape {
	if items == nil {
		items = new(shape)
	}
	items.nulls = items.nulls || container.NullElems
	u.declare(items, container.Elem)
	return items
}

func (s *shape) addScalar(t *record.Type) {
	for i, known := range s.scalars {
		if wide := wider(known, t); wide != nil {
			s.scalars[i] = wide
			return
		}
	}
	s.scalars = append(s.scalars, t)
}

// wider returns one type that holds every value of two without loss, or nil.
func wider(a, b *record.Type) *record.Type {
	if a.Kind > b.Kind {
		a, b = b, a
	}
	const longDigits = 19
	switch {
	case a.Equal(b):
		return a
	case b.Kind == record.KindDecimal && a.Kind == record.KindDecimal:
		scale := max(a.Scale, b.Scale)
		return record.DecimalOf(max(a.Precision-a.Scale, b.Precision-b.Scale)+scale, scale)
	case b.Kind == record.KindDecimal && a.Kind.IsInteger() && a.Kind != record.KindBigInt:
		return record.DecimalOf(max(b.Precision, longDigits+b.Scale), b.Scale)
	case a.Kind.IsInteger() && b.Kind.IsInteger(), a.Kind.IsText() && b.Kind == record.KindString:
		return b
	case (b.Kind == record.KindFloat || b.Kind == record.KindDouble) && (a.Kind.IsInteger() && a.Kind <= record.KindInt || a.Kind == record.KindFloat):
		return record.TypeOf(record.KindDouble)
	case a.Kind == b.Kind && a.Kind.IsTemporal():
		return &record.Type{Kind: a.Kind, Scale: max(a.Scale, b.Scale)}
	case a.Kind == record.KindEnum && b.Kind == record.KindEnum:
		return record.TypeOf(record.KindString)
	}
	return nil
}

// schema returns a nameless schema if it differs from the first, whose name other places may still use.
func (s *recordShape) schema() *record.Schema {
	if s.known == nil {
		return s.first
	}
	fields := make([]record.Field, 0, len(s.fields))
	for _, f := range s.fields {
		if field := f.Field; f.valued || !f.removed {
			field.Type, field.Required = f.typ(), f.Required && !f.removed
			fields = append(fields, field)
		}
	}
	if schema := record.NewSchema(fields...); !schema.Equal(s.first) {
		return schema
	}
	return s.first
}

func (s *shape) typ() *record.Type {
	members := slices.Clone(s.scalars)
	for _, r := range s.records {
		members = append(members, record.RecordOf(r.schema()))
	}
	if s.elems != nil {
		members = append(members, &record.Type{Kind: record.KindArray, Elem: s.elems.typ(), NullElems: s.elems.nulls})
	}
	if s.entries != nil {
		members = append(members, &record.Type{Kind: record.KindMap, Elem: s.entries.typ(), NullElems: s.entries.nulls})
	}
	first := membersOf(s.first)
	if len(first) == len(members) && !slices.ContainsFunc(members, func(m *record.Type) bool { return !slices.ContainsFunc(first, m.Equal) }) {
		return s.first
	}
	slices.SortStableFunc(members, func(a, b *record.Type) int { return cmp.Compare(a.Kind, b.Kind) })
	return record.ChoiceOf(members...)
}
