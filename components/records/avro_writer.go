package records

import (
	"io"

	"millrace/lang/el"
	"millrace/proc"
	"millrace/record"
	"millrace/record/avro"
)

func init() { proc.RegisterService("org.apache.nifi.avro.AvroRecordSetWriter", avroWriter) }

// Avro has no LZO, and NiFi writes xz under that name.
var avroCodecs = map[string]string{"NONE": "null", "BZIP2": "bzip2", "DEFLATE": "deflate", "SNAPPY": "snappy", "LZO": "xz"}

func avroWriter(s *proc.Spec) proc.Enable[record.Writing] {
	const embedded = "avro-embedded"
	s.Doc("Writes records as an Avro file that holds its schema. Under any other \"Schema Write Strategy\" than avro-embedded, it writes bare records.").Stable().Pure()
	s.Tags("avro", "binary", "record", "writer")
	w := declareWriting(s, embedded)
	format := s.Enum("Compression Format", "BZIP2", "DEFLATE", "NONE", "SNAPPY", "LZO").Was("compression-format").Default("NONE").
		Doc("How a file's blocks are compressed. LZO gives xz, as in NiFi. Bare records have no blocks.")
	cacheSize := declareCacheSize(s)
	s.Int("Encoder Pool Size").Was("encoder-pool-size").Default("32").Check(proc.AtLeast(1)).Env().
		Doc("The most idle encoders that NiFi keeps. Millrace keeps none.")

	return func(*proc.Ctx) (record.Writing, error) {
		opts := avro.WriteOptions{Bare: w.strategy.Get() != embedded, Codec: avroCodecs[format.Get()], Cache: avro.NewCache(cacheSize.Get())}
		w.encode = func(dst io.Writer, schema *record.Schema, _ el.Scope) (encoder, string, error) {
			out, err := avro.NewWriter(dst, schema, opts)
			return out, avro.MediaType, err
		}
		return w, nil
	}
}
