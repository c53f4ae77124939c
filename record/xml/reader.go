package xml

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"millrace/lang/memory"
	"millrace/record"
)

// ReadOptions configures NewReader.
type ReadOptions struct {
	Naming
	// Schema is the schema of the records. If it is nil, a first pass over the content infers one.
	Schema  *record.Schema
	Formats record.Formats
	Array   bool // each element in the root is a record; otherwise the root is the only one
	Budget  *memory.Budget
	Keep    record.Keep
}

// NewReader returns a reader of the document that open returns. A name counts without its namespace.
func NewReader(open func() *io.SectionReader, opts ReadOptions) (record.Reader, error) {
	opts.ContentField = cmp.Or(opts.ContentField, "value")
	r := &reader{cursor: cursor{naming: opts.Naming, budget: opts.Budget, holdsRecords: func(string) bool { return opts.Array }}}
	r.converter.Formats, r.converter.Keep = opts.Formats, opts.Keep
	if opts.Schema == nil {
		inference, name := record.NewInference(opts.Formats), ""
		if err := r.each(open(), func(e *element) error {
			name = cmp.Or(name, e.name)
			return observeFields(inference, r.fieldsOf(e))
		}); err != nil {
			return nil, err
		}
		opts.Schema = inference.Schema()
		opts.Schema.Name = name
	}
	return r.rows(open(), opts.Schema)
}

type reader struct {
	cursor
	converter record.Converter
	reshape   func(*element) error // if set, sees each record first
}

func (r *reader) nextRecord(arena *record.Arena) (*element, error) {
	e, err := r.next(arena)
	if err == nil && r.reshape != nil {
		err = r.reshape(e)
	}
	return e, err
}

func (r *reader) each(content *io.SectionReader, visit func(*element) error) error {
	if err := r.start(content); err != nil {
		return err
	}
	for arena := new(record.Arena); ; arena.Reset() {
		e, err := r.nextRecord(arena)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			err = visit(e)
		}
		if err != nil {
			return err
		}
	}
}

func (r *reader) rows(content *io.SectionReader, schema *record.Schema) (record.Reader, error) {
	if err := r.start(content); err != nil {
		return nil, err
	}
	return record.RowReader(schema, func(b *record.Batch) error {
		r.converter.Arena = &b.Arena
		e, err := r.nextRecord(&b.Arena)
		if err != nil {
			return err
		}
		return r.fill(b.Add(), e)
	}), nil
}

// fieldsOf returns what e holds when it is taken for a record or a map.
func (r *reader) fieldsOf(e *element) []*element {
	if len(e.children) == 0 && e.text != nil {
		return []*element{r.textOf(e)}
	}
	return e.children
}

func observeFields(in *record.Inference, children []*element) error {
	for _, group := range grouped(children) {
		field, err := in.Field(record.StringValue(group[0].name).Bytes())
		if err != nil {
			return err
		}
		if len(group) > 1 {
			field = field.Elements()
		}
		for _, e := range group {
			switch {
			case len(e.children) > 0:
				err = observeFields(field, e.children)
			case len(e.text) == 0:
				err = field.Value(record.Null())
			default:
				field.Text(e.text)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *reader) fill(row *record.Record, e *element) error {
	schema := row.Schema()
	groups := grouped(r.fieldsOf(e))
	if r.converter.Keep != record.KeepNothing {
		defer row.SetGiven(r.given(groups, schema)) // last, since setting a field forgets it
	}
	for _, group := range groups {
		i := schema.Index(group[0].name)
		if i < 0 || !row.Values()[i].IsMissing() && schema.Fields()[i].Name != group[0].name {
			continue
		}
		v, err := r.values(group, schema.Fields()[i].Type)
		if err != nil {
			return record.InField(schema.Fields()[i].Name, err)
		}
		row.Set(i, v)
	}
	return nil
}

// given returns names and values as text. A value that a field of the schema holds is left null.
func (r *reader) given(groups [][]*element, schema *record.Schema) []record.Value {
	pairs := r.converter.Arena.Values(2 * len(groups))
	for i, group := range groups {
		name := group[0].name
		pairs[2*i], pairs[2*i+1] = record.StringValue(name), record.Null()
		if schema == nil || schema.Index(name) < 0 || schema.Fields()[schema.Index(name)].Name != name {
			pairs[2*i+1] = r.untyped(group)
		}
	}
	return pairs
}

// untyped returns the elements of one name as they stand.
func (r *reader) untyped(group []*element) record.Value {
	switch e := group[0]; {
	case len(group) > 1:
		elems := r.converter.Arena.Values(len(group))
		for i := range group {
			elems[i] = r.untyped(group[i : i+1])
		}
		return record.ArrayValue(elems)
	case len(e.children) > 0:
		return record.MapValue(r.given(grouped(e.children), nil))
	case len(e.text) > 0:
		return record.TextValue(e.text)
	}
	return record.Null()
}

// values converts the elements of one name.
func (r *reader) values(group []*element, t *record.Type) (record.Value, error) {
	if t.Kind == record.KindBytes && (len(group) > 1 || isByte(group[0].text)) { // as the writer spells them
		v, err := r.values(group, record.ArrayOf(record.TypeOf(record.KindShort)))
		if err != nil {
			return v, err
		}
		return r.converter.Convert(v, t)
	}
	if len(group) == 1 {
		return r.value(group[0], t)
	}
	array := t.Member(record.KindArray)
	if array == nil && r.converter.Keep == record.KeepAll {
		return r.untyped(group), nil
	} else if array == nil {
		return record.Value{}, fmt.Errorf("it comes %d times, and its type is %v. Make it an array in the schema", len(group), t)
	}
	return r.array(group, array.Elem)
}

func isByte(text []byte) bool {
	v, err := record.ParseNumber(text)
	n, whole := v.Int64()
	return err == nil && whole && n == int64(int8(n))
}

func (r *reader) array(group []*element, t *record.Type) (record.Value, error) {
	elems := r.converter.Arena.Values(len(group))
	for i, e := range group {
		var err error
		if elems[i], err = r.value(e, t); err != nil {
			return record.Value{}, record.InElement(i, err)
		}
	}
	return record.ArrayValue(elems), nil
}

func (r *reader) value(e *element, t *record.Type) (record.Value, error) {
	if len(e.children) == 0 && len(e.text) == 0 {
		return record.Null(), nil
	}
	switch t = memberFor(e, t); t.Kind {
	case record.KindArray:
		return r.array([]*element{e}, t.Elem)
	case record.KindRecord:
		row := r.converter.Arena.Record(t.Schema)
		return record.RecordValue(row), r.fill(row, e)
	case record.KindMap:
		return r.pairs(grouped(r.fieldsOf(e)), t.Elem)
	case record.KindString, record.KindChoice:
	default:
		e.text = bytes.TrimSpace(e.text)
	}
	if e.nested && r.converter.Keep == record.KeepAll {
		return r.untyped([]*element{e}), nil
	} else if e.nested && e.text == nil {
		return record.Value{}, fmt.Errorf("it has elements inside, and its type is %v. Make it a record in the schema", t)
	}
	return r.converter.Parse(e.text, t)
}

func (r *reader) pairs(groups [][]*element, t *record.Type) (record.Value, error) {
	pairs := r.converter.Arena.Values(2 * len(groups))
	for i, group := range groups {
		v, err := r.values(group, t)
		if err != nil {
			return v, record.InField(group[0].name, err)
		}
		pairs[2*i], pairs[2*i+1] = record.StringValue(group[0].name), v
	}
	return record.MapValue(pairs), nil
}

// memberFor picks the nested member of a choice that e belongs to. It leaves the pick among scalars to the text.
func memberFor(e *element, t *record.Type) *record.Type {
	var best *record.Type
	scalar, most := false, -1
	for _, m := range t.Members {
		scalar = scalar || !m.Kind.IsNested()
		if known := knownChildren(e, m); known > most {
			best, most = m, known
		}
	}
	if best == nil || scalar && (len(e.children) == 0 || best.Kind == record.KindArray && !e.nested) {
		return t
	}
	return best
}

// knownChildren scores a type by how much of e it would keep, and gives -1 to a scalar.
func knownChildren(e *element, t *record.Type) (score int) {
	switch t.Kind {
	case record.KindArray:
		return 0
	case record.KindMap:
		return 2*len(e.children) + 1
	case record.KindRecord:
		for _, child := range e.children {
			if t.Schema.Index(child.name) >= 0 {
				score += 2
			}
		}
		return score + 2
	}
	return -1
}
