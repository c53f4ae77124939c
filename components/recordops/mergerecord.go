package recordops

import (
	"fmt"
	"strings"
	"time"

	"millrace/components/internal/binning"
	"millrace/proc"
	"millrace/record"
	"millrace/record/avroschema"
)

func init() { proc.Register(standard+"MergeRecord", mergeRecord) }

const binPacking, defragment = "Bin-Packing Algorithm", "Defragment"

type merger struct {
	services
	strategy, correlation        *proc.Prop[string]
	attributes                   binning.AttributeStrategy
	minRecords, maxRecords, bins *proc.Prop[int]
	minSize, maxSize             *proc.Prop[int64]
	maxAge                       *proc.Prop[time.Duration]
	merged, original             *proc.Rel
	reason                       string
}

func mergeRecord(s *proc.Spec) proc.Run {
	s.Doc("Merges the records of several FlowFiles into one.\n\n" +
		"FlowFiles with the same schema gather in a bin. It is merged when it has reached both minimums and either a maximum or a " +
		`lull in the input, or else at its "Max Bin Age". A FlowFile is never split, so it may carry a bin past a maximum. ` +
		"Records keep their order of arrival. FlowFiles stay queued on disk while they wait.").Stable().Pure()
	s.Tags("combine", "batch", "concatenate", "bin", "defragment")
	m := &merger{services: declareServices(s)}
	m.strategy = s.Enum("Merge Strategy", binPacking, defragment).Was("merge-strategy").Default(binPacking).
		Doc("Whether bins fill by counts and sizes, or each takes the fragment.count FlowFiles that have one fragment.identifier, whatever their schemas.")
	m.correlation = s.String("Correlation Attribute Name").Was("correlation-attribute-name").Optional().
		Doc("In bin-packing, only FlowFiles with the same value of this attribute share a bin.")
	m.attributes = binning.DeclareAttributeStrategy(s)
	m.minRecords = s.Int("Minimum Number of Records").Was("min-records").Default("1").Env().Check(proc.AtLeast(1)).Doc("The fewest records in a bin.")
	m.maxRecords = s.Int("Maximum Number of Records").Was("max-records").Default("1000").Optional().Env().Check(proc.AtLeast(1)).
		Doc("The records at which a bin is full.")
	m.minSize = s.Size("Minimum Bin Size").Was("min-bin-size").Default("0 B").Doc("The least size of a bin's FlowFiles together.")
	m.maxSize = s.Size("Maximum Bin Size").Was("max-bin-size").Optional().Doc("Their size at which a bin is full.")
	m.maxAge = s.Duration("Max Bin Age").Was("max-bin-age").Optional().Doc("How long a bin waits at most. Fragments that are incomplete by then fail.")
	m.bins = s.Int("Maximum Number of Bins").Was("max.bin.count").Default("10").Check(proc.AtLeast(1)).Doc("With more, the oldest is merged as it is.")
	m.merged = s.Rel("merged", "The merged records.")
	m.original = s.Rel("original", "The FlowFiles that were merged.")
	s.Failure("failure", "A FlowFile that cannot be read, or all of a bin that cannot be merged.")
	m.reason = s.Writes("merge.completion.reason", "Why the bin was merged.")
	s.Validate(func() error {
		if m.maxRecords.Get() < m.minRecords.Get() {
			return fmt.Errorf("%q is less than %q", m.maxRecords.Name(), m.minRecords.Name())
		}
		if m.maxSize.IsSet() && m.maxSize.Get() < m.minSize.Get() {
			return fmt.Errorf("%q is less than %q", m.maxSize.Name(), m.minSize.Name())
		}
		return nil
	})
	return binning.Shape(s, m)
}

func (m *merger) Rules() binning.Rules {
	return binning.Rules{
		MinCount: int64(m.minRecords.Get()), MaxCount: int64(m.maxRecords.Get()), MinSize: m.minSize.Get(), MaxSize: m.maxSize.Get(),
		MaxAge: m.maxAge.Get(), MaxBins: m.bins.Get(), Defragment: m.strategy.Get() == defragment, Soft: true, Unordered: true,
	}
}

func (m *merger) Ticket(c *proc.Ctx, f *proc.File) (binning.Ticket, error) {
	t := binning.Ticket{Grouped: true}
	if m.strategy.Get() == defragment {
		return t, nil // a fragment that cannot be read fails with its set, which could never be whole without it
	}
	in, err := open(m.reader, f)
	if err != nil {
		return t, err
	}
	defer in.Close()
	group := []string{avroschema.Format(in.Schema()), f.Get(m.correlation.Get())}
	for _, field := range in.Schema().Fields() { // Avro has no spelling for some names and types
		group = append(group, field.Name, field.Type.Kind.String())
	}
	t.Group = strings.Join(group, "\x00")
	err = in.eachBatch(c, func(rows []record.Record) error {
		t.Count += int64(len(rows))
		return nil
	})
	return t, err
}

var completionReasons = map[binning.Reason]string{
	binning.MaxCount: "Bin is full",
	binning.MaxSize:  "Bin is full",
	binning.Minimums: "Bin is full enough",
	binning.Timeout:  "Bin has reached Max Bin Age",
	binning.Crowded:  "Maximum number of bins has been exceeded",
}

func (m *merger) Merge(c *proc.Ctx, q *proc.Queue, b binning.Bin) error {
	schema, err := m.schemaOf(b)
	if err != nil {
		return err
	}
	out := m.attributes.Join(q, b).Set(m.reason, completionReasons[b.Reason])
	set, err := proc.NewRecordSet(out, m.merged, m.writer, schema, b.Files[0])
	if err == nil {
		err = m.eachInput(b.Files, func(in *input) error { return in.eachBatch(c, set.Write) })
	}
	if err == nil {
		err = set.Close()
	}
	if err != nil {
		out.Drop()
		return err
	}
	id := out.Get("uuid")
	for _, f := range b.Files {
		f.To(m.original).Set(binning.UUIDAttribute, id)
	}
	c.Count("Records Merged", set.Count())
	return nil
}

// schemaOf returns the schema to write with. Each fragment may have had its own inferred.
func (m *merger) schemaOf(b binning.Bin) (*record.Schema, error) {
	files, all := b.Files, new(union)
	if m.strategy.Get() != defragment {
		files = files[:1]
	}
	err := m.eachInput(files, func(in *input) error { return all.observe((*record.Arena)(nil).Record(in.Schema())) })
	if err != nil {
		return nil, err
	}
	schema, err := m.writer.Get().Schema(files[0], all.schema())
	return schema, m.writer.Blame(err)
}

func (m *merger) eachInput(files []*proc.File, visit func(*input) error) error {
	for _, f := range files {
		in, err := open(m.reader, f)
		if err == nil {
			err = visit(in)
			in.Close()
		}
		if err != nil {
			return fmt.Errorf("In %s, %w", proc.Quote(f.Get("filename")), err)
		}
	}
	return nil
}
