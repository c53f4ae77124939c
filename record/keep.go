package record

// Keep says how much of what does not fit its schema a reader hands on, for a processor that checks records.
// A reader honours it by giving [Keeping]'s answer to its Converter. If it builds records without [Converter.Fill],
// it also calls [Record.SetGiven], and leaves a missing required value for the processor to find.
type Keep uint8

// The choices of Keep.
const (
	KeepNothing Keep = iota // a misfit is an error, and a field that the schema lacks is dropped
	KeepExtras              // a misfit is an error, and a field that the schema lacks is in [Record.Given]
	KeepAll                 // that too, and a value is not coerced: "3" in JSON stays a string, and so does 3x in CSV
)

// Keeping returns how src is to be read.
func Keeping(src Source) Keep {
	if asker, ok := src.(interface{ Keeping() Keep }); ok {
		return asker.Keeping()
	}
	return KeepNothing
}

// UnnamedPrefix starts the name of a value that has no column. Its position, from 0, follows.
const UnnamedPrefix = "unknown_field_index_"

// SetGiven notes all the names and values that r's source had, alternating, in the source's order.
func (r *Record) SetGiven(pairs []Value) {
	r.origin = MapValue(pairs)
	r.origin.flag = true
}

// IsGiven reports whether r was read with its misfits kept, and is unchanged. A writer whose format allows it
// then writes [Record.Given] in place of its own schema's fields.
func (r *Record) IsGiven() bool { return r.origin.flag }

// Given yields the fields that r's source had, with those that its schema lacks if r [Record.IsGiven].
func (r *Record) Given(yield func(name []byte, v Value) bool) {
	if !r.IsGiven() {
		RecordValue(r).Members(yield)
		return
	}
	for name, v := range r.origin.Members {
		if i := r.schema.Index(view(name)); i >= 0 && r.schema.fields[i].Name == view(name) {
			v = r.Get(i)
		}
		if !yield(name, v) {
			return
		}
	}
}

// GivenVerbatim returns the source of a record that [Record.IsGiven] as a map, unless it has a null.
func (r *Record) GivenVerbatim() (source Value, ok bool) {
	return MapValue(r.origin.Pairs()), r.IsGiven() && intact(r.origin.children(), true)
}

// uncoerced is Convert under KeepAll. It gives v only the types that a format such as JSON has no way to spell.
func (c *Converter) uncoerced(v Value, t *Type) (Value, error) {
	if t.Kind == KindChoice && !v.IsNull() {
		if t = c.Choose(v, t); t == nil {
			return v, nil
		}
	}
	switch {
	case v.kind.IsNested() && t.Kind.IsNested() && (v.kind == KindArray) == (t.Kind == KindArray):
		return c.toNested(v, t)
	case v.kind == KindString && t.Kind.IsTemporal():
		if converted, err := c.toTemporal(v, t); err == nil {
			return converted, nil
		}
	}
	return v, nil
}

// parseOrKeep is Parse under KeepAll.
func (c *Converter) parseOrKeep(text []byte, t *Type) Value {
	c.Keep = KeepExtras
	v, err := c.Parse(text, t)
	if c.Keep = KeepAll; err != nil {
		return TextValue(text)
	}
	return v
}
