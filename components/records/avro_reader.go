package records

import (
	"millrace/proc"
	"millrace/record"
	"millrace/record/avro"
)

func init() { proc.RegisterService("org.apache.nifi.avro.AvroReader", avroReader) }

func avroReader(s *proc.Spec) proc.Enable[record.Reading] {
	const embedded = "embedded-avro-schema"
	s.Doc("Reads records from an Avro file or, given a schema, from bare Avro records.").Stable().Pure()
	s.Tags("avro", "binary", "record", "reader", "parse")
	access := declareSchemaAccess(s, embedded, schemaByName, schemaByText, schemaByReference, embedded)
	cacheSize := declareCacheSize(s)
	s.Bool("Fast Reader Enabled").Default("true").Doc("NiFi's choice between two decoders. One serves for both.")

	return func(*proc.Ctx) (record.Reading, error) {
		cache := avro.NewCache(cacheSize.Get())
		return reading(func(src record.Source) (record.Reader, error) {
			schema, open, err := access.forReading(src)
			if err != nil {
				return nil, err
			}
			return avro.NewReader(open(), avro.ReadOptions{Schema: schema, Cache: cache, Keep: record.Keeping(src), Reserve: reserving(src)})
		}), nil
	}
}

func declareCacheSize(s *proc.Spec) *proc.Prop[int] {
	return s.Int("Cache Size").Was("cache-size").Default("1000").Check(proc.AtLeast(1)).Doc("The most parsed schemas to keep.")
}

// reserving returns the function by which a format draws on the memory budget.
func reserving(src record.Source) func(int64) error {
	return func(bytes int64) error { return record.Reserve(src, bytes) }
}
