package records

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"millrace/lang/recordpath"
	"millrace/proc"
	"millrace/record"
)

// startRecords begins a result, and returns the function that writes its records.
type startRecords = func(*record.Schema) (write func([]record.Record) error, err error)

// A recordStream reads an input one record at a time.
type recordStream struct {
	file   *proc.File
	reader record.Reader
	batch  record.Batch
	rest   []record.Record
	ended  bool
}

// next returns a record that is valid until the next call, or nil at the end.
func (s *recordStream) next(c *proc.Ctx) (*record.Record, error) {
	if len(s.rest) == 0 && !s.ended {
		err := s.reader.Read(&s.batch)
		if s.ended = errors.Is(err, io.EOF); err != nil && !s.ended {
			return nil, inRole(s.file, err)
		}
		if err := c.Context().Err(); err != nil {
			return nil, err
		}
		s.rest = s.batch.Rows()
	}
	if s.ended {
		return nil, nil
	}
	r := &s.rest[0]
	s.rest = s.rest[1:]
	return r, nil
}

// inStep yields the first record of each input, then the second of each, and so on. One that has ended gives nil.
func inStep(c *proc.Ctx, inputs []*recordInput, yield func(records []*record.Record) error) error {
	streams, records := make([]recordStream, len(inputs)), make([]*record.Record, len(inputs))
	for i, in := range inputs {
		reader, err := in.open()
		if err != nil {
			return inRole(in.file, err)
		}
		defer reader.Close()
		streams[i] = recordStream{file: in.file, reader: reader}
	}
	for {
		var err error
		for i := range streams {
			if records[i], err = streams[i].next(c); err != nil {
				return err
			}
		}
		if !slices.ContainsFunc(records, func(r *record.Record) bool { return r != nil }) {
			return nil
		}
		if err := yield(records); err != nil {
			return err
		}
	}
}

// wrapRecords leaves out the field of an input that has no record at all, as NiFi does.
func wrapRecords(c *proc.Ctx, inputs []*recordInput, start startRecords) error {
	var write func([]record.Record) error
	var row []record.Record
	var sides []int
	err := inStep(c, inputs, func(records []*record.Record) (err error) {
		if write == nil {
			var fields []record.Field
			for i, name := range []string{"original", "enrichment"} {
				if records[i] != nil {
					fields, sides = append(fields, record.Field{Name: name, Type: record.RecordOf(inputs[i].schema)}), append(sides, i)
				}
			}
			row = []record.Record{*record.NewRecord(record.NewSchema(fields...), make([]record.Value, len(fields))...)}
			if write, err = start(row[0].Schema()); err != nil {
				return err
			}
		}
		for i, side := range sides {
			if row[0].Set(i, record.Null()); records[side] != nil {
				row[0].Set(i, record.RecordValue(records[side]))
			}
		}
		return write(row)
	})
	if err == nil && write == nil {
		_, err = start(record.NewSchema())
	}
	return err
}

// insertionPlaces is a tree of the fields that lead to the records which get more of them.
type insertionPlaces struct {
	here  bool
	below map[string]*insertionPlaces
}

// at returns the place of a result, and adds it if it is new. An element or an entry has that of its array or map.
func (p *insertionPlaces) at(r *recordpath.Result) *insertionPlaces {
	if r.Parent == nil {
		return p
	}
	parent := p.at(r.Parent)
	if r.Parent.Value.Kind() != record.KindRecord {
		return parent
	}
	if parent.below == nil {
		parent.below = map[string]*insertionPlaces{}
	}
	if parent.below[r.Name] == nil {
		parent.below[r.Name] = &insertionPlaces{}
	}
	return parent.below[r.Name]
}

// widen returns a type with the added fields at the places.
func (p *insertionPlaces) widen(t *record.Type, added *record.Schema) *record.Type {
	if p == nil {
		return t
	}
	wider := *t
	switch t.Kind {
	case record.KindArray, record.KindMap:
		wider.Elem = p.widen(t.Elem, added)
	case record.KindChoice:
		wider.Members = nil
		for _, member := range t.Members {
			wider.Members = append(wider.Members, p.widen(member, added))
		}
	case record.KindRecord:
		fields := slices.Clone(t.Schema.Fields())
		for i, f := range fields {
			fields[i].Type = p.below[f.Name].widen(f.Type, added)
		}
		if wider.Schema = record.NewSchema(fields...); p.here {
			wider.Schema = withFieldsOf(wider.Schema, added)
		}
	}
	return &wider
}

// withFieldsOf returns a schema for records that have a's fields, and may have b's in their place or after them.
func withFieldsOf(a, b *record.Schema) *record.Schema {
	fields := slices.Clone(a.Fields())
	for _, f := range b.Fields() {
		if i := a.Index(f.Name); i < 0 {
			f.Required = false
			fields = append(fields, f)
		} else {
			fields[i].Type, fields[i].Required = eitherType(fields[i].Type, f.Type), fields[i].Required && f.Required
		}
	}
	return record.NewSchema(fields...)
}

func eitherType(a, b *record.Type) *record.Type {
	var members []*record.Type
	for _, t := range []*record.Type{a, b} {
		options := t.Members
		if t.Kind != record.KindChoice {
			options = []*record.Type{t}
		}
		for _, option := range options {
			switch i := slices.IndexFunc(members, func(m *record.Type) bool { return m.Kind == option.Kind }); {
			case i < 0:
				members = append(members, option)
			case option.Equal(members[i]):
			case option.Kind == record.KindRecord:
				members = append(members, option)
			default:
				members[i] = bothOfKind(members[i], option)
			}
		}
	}
	return record.ChoiceOf(members...)
}

// bothOfKind returns one type for two of a kind, since Avro allows a union only one of each.
func bothOfKind(a, b *record.Type) *record.Type {
	t := &record.Type{Kind: a.Kind, Scale: max(a.Scale, b.Scale), NullElems: a.NullElems || b.NullElems}
	switch a.Kind {
	case record.KindDecimal:
		t.Precision = max(a.Precision-a.Scale, b.Precision-b.Scale) + t.Scale
	case record.KindEnum:
		t.Symbols = slices.Compact(slices.Sorted(slices.Values(slices.Concat(a.Symbols, b.Symbols))))
	case record.KindArray, record.KindMap:
		t.Elem = eitherType(a.Elem, b.Elem)
	}
	return t
}

// An insertion gives the records that a path selects the fields of another.
type insertion struct {
	path      *recordpath.Path
	evaluator recordpath.Evaluator
	widened   map[[2]*record.Schema]*record.Schema
	arena     record.Arena
	rows      int
}

func (in *insertion) eachTarget(original *record.Record, visit func(*recordpath.Result)) error {
	in.rows++
	results, err := in.evaluator.Eval(in.path, original)
	if err != nil {
		return record.At(original.Line, in.rows, fmt.Errorf(`in "Insertion Record Path", %w`, err))
	}
	for _, r := range results {
		if r.Value.Kind() == record.KindRecord && !r.Computed {
			visit(r)
		}
	}
	return nil
}

func (in *insertion) insert(target, added *record.Record) {
	pair := [2]*record.Schema{target.Schema(), added.Schema()}
	if in.widened[pair] == nil {
		in.widened[pair] = withFieldsOf(pair[0], pair[1])
	}
	wider := in.arena.Record(in.widened[pair])
	for i, v := range target.Values() {
		wider.Set(i, v)
	}
	for i, f := range added.Schema().Fields() {
		if v := added.Get(i); !v.IsMissing() {
			wider.Set(wider.Schema().Index(f.Name), v)
		}
	}
	wider.Line = target.Line
	*target = *wider
}

func insertFields(c *proc.Ctx, path *recordpath.Path, inputs []*recordInput, start startRecords) error {
	in := &insertion{path: path, widened: map[[2]*record.Schema]*record.Schema{}}
	places := &insertionPlaces{here: path.String() == "/"}
	if !places.here { // the result's schema must be known first, and any record may be the only one with such a place
		err := inStep(c, inputs[:1], func(records []*record.Record) error {
			return in.eachTarget(records[0], func(r *recordpath.Result) { places.at(r).here = true })
		})
		if in.rows = 0; err != nil {
			return err
		}
	}
	write, err := start(places.widen(record.RecordOf(inputs[0].schema), inputs[1].schema).Schema)
	if err != nil {
		return err
	}
	unused, row := 0, make([]record.Record, 1)
	err = inStep(c, inputs, func(records []*record.Record) (err error) {
		original, added, used := records[0], records[1], false
		if in.arena.Reset(); original != nil && added != nil {
			err = in.eachTarget(original, func(r *recordpath.Result) { in.insert(r.Value.Record(), added); used = true })
		}
		if added != nil && !used {
			unused++
		}
		if original == nil || err != nil {
			return err
		}
		row[0] = *original
		return write(row)
	})
	if err == nil && unused > 0 {
		c.Warn(fmt.Errorf("%d of the enrichment's records for %s were left out: the original has no record for them, or %s selects none in it",
			unused, proc.Quote(inputs[0].file.Get("filename")), path))
	}
	return err
}
