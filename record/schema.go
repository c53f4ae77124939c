package record

import "slices"

// Field is one named column of a Schema.
type Field struct {
	Name     string
	Type     *Type
	Required bool     // null is not allowed
	Default  Value    // stands in for a null or missing value; the zero Value means none
	Aliases  []string // other names that the field has in the data
}

// SchemaID is how a registry knows a schema. Zero parts are unknown.
type SchemaID struct {
	Name      string
	Branch    string
	Version   int
	ID        int64
	VersionID int64
}

// Schema is an ordered list of fields. It is immutable once in use, so tasks share it freely.
type Schema struct {
	Name      string // of the record type, such as Avro's record name or XML's element
	Namespace string
	ID        SchemaID
	AvroText  string // the Avro schema that this was read from, if any

	fields []Field
	index  map[string]int // names and aliases; nil while a scan is faster
}

// scannedFields is the most fields for which comparing each name beats building a map.
const scannedFields = 16

// NewSchema returns a schema that owns fields, whose names must differ.
func NewSchema(fields ...Field) *Schema {
	s := new(Schema)
	s.Define(fields)
	return s
}

// Define gives a new schema its fields. It is apart from NewSchema so that a field can refer to its own schema.
func (s *Schema) Define(fields []Field) {
	s.fields, s.index = fields, nil
	if len(fields) <= scannedFields {
		return
	}
	s.index = make(map[string]int, len(fields))
	for i, f := range slices.Backward(fields) {
		for _, alias := range f.Aliases {
			s.index[alias] = i
		}
	}
	for i, f := range fields {
		s.index[f.Name] = i
	}
}

// Fields returns the fields in order. The caller must not change them.
func (s *Schema) Fields() []Field { return s.fields }

// Len returns the number of fields.
func (s *Schema) Len() int { return len(s.fields) }

// Index returns the position of the field with this name or, failing that, alias; or -1.
func (s *Schema) Index(name string) int {
	if s.index != nil {
		if i, ok := s.index[name]; ok {
			return i
		}
		return -1
	}
	for i := range s.fields {
		if s.fields[i].Name == name {
			return i
		}
	}
	for i := range s.fields {
		if slices.Contains(s.fields[i].Aliases, name) {
			return i
		}
	}
	return -1
}

// indexAfter is Index with a guess: keys mostly come in the schema's order.
func (s *Schema) indexAfter(previous int, name string) int {
	if next := previous + 1; next < len(s.fields) && s.fields[next].Name == name {
		return next
	}
	return s.Index(name)
}

// Equal reports whether two schemas have the same fields, whatever they are called.
func (s *Schema) Equal(other *Schema) bool { return s == other || new(comparison).schemas(s, other) }

// Projection finds the fields of one schema in records of another, by name or alias.
// The zero value is ready; it remembers the schemas that it has seen, and is not safe for concurrent use.
type Projection struct {
	last  *projected
	known map[[2]*Schema]*projected
}

type projected struct {
	from, to *Schema
	equal    bool
	sources  []int // for each field of to, its position in from, or -1
}

// maxProjections bounds what a Projection remembers when every record brings a schema of its own.
const maxProjections = 1024

func (p *Projection) between(from, to *Schema) *projected {
	if p.last != nil && p.last.from == from && p.last.to == to {
		return p.last
	}
	key := [2]*Schema{from, to}
	if p.last = p.known[key]; p.last != nil {
		return p.last
	}
	p.last = &projected{from: from, to: to, equal: from.Equal(to), sources: make([]int, to.Len())}
	for i, f := range to.fields {
		at := from.Index(f.Name)
		for j := 0; at < 0 && j < len(f.Aliases); j++ {
			at = from.Index(f.Aliases[j])
		}
		p.last.sources[i] = at
	}
	if p.known == nil || len(p.known) >= maxProjections {
		p.known = map[[2]*Schema]*projected{}
	}
	p.known[key] = p.last
	return p.last
}

// Same reports whether records of from can be used as records of to, as they are.
func (p *Projection) Same(from, to *Schema) bool { return from == to || p.between(from, to).equal }

// Get returns r's value for field i of schema to, unconverted. A default of either schema replaces a null.
func (p *Projection) Get(r *Record, to *Schema, i int) Value {
	if r.schema == to && r.values[i].kind != KindNull {
		return r.values[i]
	}
	return p.find(r, to, i)
}

func (p *Projection) find(r *Record, to *Schema, i int) Value {
	if r.schema == to {
		return r.Get(i)
	}
	var v Value
	at := p.between(r.schema, to).sources[i]
	if at >= 0 {
		v = r.values[at]
	}
	switch {
	case !v.IsNull(), v.IsRemoved():
		return v
	case !to.fields[i].Default.IsNull():
		return to.fields[i].Default
	case at >= 0:
		return r.Get(at)
	}
	return v
}
