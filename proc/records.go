package proc

import (
	"slices"

	"millrace/lang/el"
	"millrace/record"
)

// RecordsShape is the shape that [Records] returns. Its methods refine it.
type RecordsShape struct {
	reader    *Service[record.Reading]
	writer    *Service[record.Writing]
	step      func(*Ctx, *record.Batch, *RecordOut) error
	finally   func(*Ctx, *RecordOut) error
	original  *Rel
	empty     *Rel
	keepEmpty *Prop[bool]
}

// Records calls step with each batch of a FlowFile's records, and sets record.count, mime.type and the writer's
// schema attributes on every FlowFile that step writes. The batch is refilled after the call.
//
// The input is used up, unless it has somewhere to go by [RecordsShape.OriginalTo]. An error at any point fails it,
// and undoes all that was written.
func Records(reader *Service[record.Reading], writer *Service[record.Writing],
	step func(c *Ctx, in *record.Batch, out *RecordOut) error,
) *RecordsShape {
	return &RecordsShape{reader: reader, writer: writer, step: step}
}

// EmptyTo sends a set of no records to r if nothing else was written, provided that keep is true or nil.
func (s *RecordsShape) EmptyTo(r *Rel, keep *Prop[bool]) *RecordsShape {
	s.empty, s.keepEmpty = r, keep
	return s
}

// OriginalTo sends the input to r, with its content unchanged, after the sets made from it.
func (s *RecordsShape) OriginalTo(r *Rel) *RecordsShape { s.original = r; return s }

// Finally adds a call after a FlowFile's last batch, once all its sets are closed.
func (s *RecordsShape) Finally(finish func(c *Ctx, out *RecordOut) error) *RecordsShape {
	s.finally = finish
	return s
}

func (s *RecordsShape) shape() Shape { return Each(s.run) }

func (s *RecordsShape) run(c *Ctx, f *File) error {
	reader, err := s.reader.Get().NewReader(f)
	if err != nil {
		return s.reader.Blame(err)
	}
	defer reader.Close()
	out := &RecordOut{shape: s, input: f, read: reader.Schema()}
	for batch, err := range record.Batches(reader) {
		if err != nil {
			return s.reader.Blame(err)
		}
		if err := c.Context().Err(); err != nil {
			return err
		}
		out.records += int64(batch.Len())
		if err := s.step(c, batch, out); err != nil {
			return err
		}
	}
	return s.finish(c, out)
}

func (s *RecordsShape) finish(c *Ctx, out *RecordOut) error {
	if out.schema == nil && s.empty != nil && (s.keepEmpty == nil || s.keepEmpty.Get()) {
		if _, err := out.shared(s.empty); err != nil {
			return err
		}
	}
	// The input's own set ends last, so that its attributes are changed only after every child is made.
	for _, set := range append(out.open, out.inPlace) {
		if set == nil {
			continue
		}
		if err := set.Close(); err != nil {
			return err
		}
	}
	if s.finally != nil {
		if err := s.finally(c, out); err != nil {
			return err
		}
	}
	if s.original != nil {
		out.input.To(s.original)
	} else if out.inPlace == nil {
		out.input.Drop()
	}
	return nil
}

// RecordOut is where a [Records] step writes the records of one FlowFile.
type RecordOut struct {
	// State is the step's own, to carry from batch to batch. It starts as nil for each FlowFile.
	State any

	shape   *RecordsShape
	input   *File
	read    *record.Schema
	schema  *record.Schema // to write with; nil until a set is opened
	records int64
	byRel   []*RecordSet
	open    []*RecordSet // children; some may be closed
	inPlace *RecordSet
}

// Input returns the FlowFile being read.
func (o *RecordOut) Input() *File { return o.input }

// Count returns how many records have been read, the current batch included.
func (o *RecordOut) Count() int64 { return o.records }

// Write adds a batch to the one set that goes to r. Without [RecordsShape.OriginalTo], the first such set
// becomes the input's new content; any other is a child.
func (o *RecordOut) Write(r *Rel, b *record.Batch) error { return o.WriteRows(r, b.Rows()) }

// WriteRows is Write for some of a batch's rows.
func (o *RecordOut) WriteRows(r *Rel, rows []record.Record) error {
	if len(rows) > 0 && o.schema == nil {
		o.read = rows[0].Schema() // the step may have added or removed fields
	}
	set, err := o.shared(r)
	if err != nil {
		return err
	}
	return set.Write(rows)
}

func (o *RecordOut) shared(r *Rel) (set *RecordSet, err error) {
	for _, set := range o.byRel {
		if set.rel == r {
			return set, nil
		}
	}
	if o.inPlace == nil && o.shape.original == nil {
		set, err = o.begin(o.input, r)
		o.inPlace = set
	} else {
		set, err = o.New(r)
	}
	if err == nil {
		o.byRel = append(o.byRel, set)
	}
	return set, err
}

// New starts a set of its own in a child of the input, which goes to r when the set is closed.
// A set that the step leaves open is closed after the last batch.
func (o *RecordOut) New(r *Rel) (*RecordSet, error) {
	set, err := o.begin(o.input.Child(Content{}), r)
	if err != nil {
		return nil, err
	}
	if len(o.open) == cap(o.open) { // a split closes as many sets as it opens, and must not keep them
		o.open = slices.DeleteFunc(o.open, func(s *RecordSet) bool { return s.writer == nil })
	}
	o.open = append(o.open, set)
	return set, nil
}

func (o *RecordOut) begin(f *File, r *Rel) (_ *RecordSet, err error) {
	writing := o.shape.writer.Get()
	if o.schema == nil {
		if o.schema, err = writing.Schema(o.input, o.read); err != nil {
			return nil, o.shape.writer.Blame(err)
		}
	}
	return NewRecordSet(f, r, o.shape.writer, o.schema, o.input)
}

// NewRecordSet starts a set as the content of f, for a processor of another shape than [Records].
// The schema is one that the writer's Schema has returned for attrs.
func NewRecordSet(f *File, r *Rel, writer *Service[record.Writing], schema *record.Schema, attrs el.Scope) (_ *RecordSet, err error) {
	set := &RecordSet{file: f, rel: r, content: f.Create(), service: writer}
	if set.writer, err = writer.Get().NewWriter(set.content, schema, attrs); err != nil {
		return nil, writer.Blame(err)
	}
	return set, nil
}

// A RecordSet is one FlowFile's worth of records, being written.
type RecordSet struct {
	file    *File
	rel     *Rel
	content *Writer
	service *Service[record.Writing]
	writer  record.Writer // nil once closed
	count   int64
}

// File returns the FlowFile, to set attributes on before the set is closed.
func (s *RecordSet) File() *File { return s.file }

// Count returns how many records were written.
func (s *RecordSet) Count() int64 { return s.count }

// Write adds rows to the set.
func (s *RecordSet) Write(rows []record.Record) error {
	if s.writer == nil {
		return errWriterClosed
	}
	s.count += int64(len(rows))
	return s.service.Blame(s.writer.Write(rows))
}

// Close ends the set and routes its FlowFile.
func (s *RecordSet) Close() error {
	w := s.writer
	if w == nil {
		return nil
	}
	s.writer = nil
	if err := w.Close(); err != nil {
		return err
	}
	if err := s.content.Close(); err != nil {
		return err
	}
	s.file.SetInt(RecordCount, s.count).Set(mimeType, w.MimeType())
	for name, value := range w.Attributes() {
		s.file.Set(name, value)
	}
	s.file.To(s.rel)
	return nil
}

// RecordCount is the attribute that says how many records a FlowFile has.
const RecordCount = "record.count"

const mimeType = "mime.type"

// WritesRecords documents the attributes that the [Records] shape sets.
func (s *Spec) WritesRecords() *Spec {
	s.Writes(RecordCount, "How many records the FlowFile has.")
	s.Writes(mimeType, "The media type that the record writer gives.")
	return s
}
