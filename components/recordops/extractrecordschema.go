package recordops

import (
	lru "github.com/hashicorp/golang-lru/v2"

	"millrace/proc"
	"millrace/record"
	"millrace/record/avroschema"
)

func init() { proc.Register(standard+"ExtractRecordSchema", extractRecordSchema) }

func extractRecordSchema(s *proc.Spec) proc.Run {
	const maxCached = 1000
	s.Doc("Puts the schema that a reader has for a FlowFile, be it inferred, into an attribute.").Stable().Pure()
	s.Tags("infer", "avro", "fields", "types")
	reader := declareReader(s, "record-reader")
	size := s.Int("Schema Cache Size").Was("cache-size").Default("10").Check(proc.AtLeast(1)).Doc("For how many schemas the text is kept. At most 1,000 are.")
	texts := proc.Open(s, func(*proc.Ctx) (*lru.Cache[*record.Schema, string], error) {
		return lru.New[*record.Schema, string](min(size.Get(), maxCached))
	})
	success := s.Rel("success", "The FlowFile, with its schema.")
	declareFailure(s)
	attribute := s.Writes("avro.schema", "The schema, in Avro's language.")

	return proc.Each(func(_ *proc.Ctx, f *proc.File) error {
		in, err := open(reader, f)
		if err != nil {
			return err
		}
		defer in.Close()
		text, known := texts.Get().Get(in.Schema())
		if !known {
			text = avroschema.Format(in.Schema())
			texts.Get().Add(in.Schema(), text)
		}
		f.To(success).Set(attribute, text)
		return nil
	})
}
