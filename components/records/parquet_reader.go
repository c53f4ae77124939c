package records

import (
	"millrace/proc"
	"millrace/record"
	"millrace/record/parquet"
)

func init() { proc.RegisterService("org.apache.nifi.parquet.ParquetReader", parquetReader) }

func parquetReader(s *proc.Spec) proc.Enable[record.Reading] {
	s.Doc("Reads records from a Parquet file, by the file's own schema.").Stable().Pure()
	s.Tags("parquet", "columnar", "record", "reader", "parse")
	s.Bool("Avro Read Compatibility").Was("avro-read-compatibility").Default("true").Doc("NiFi's choice of Java classes. The records are the same under both.")
	wrap := s.Bool("Avro Add List Element Records").Was("avro-add-list-element-records").FaultyDefault("true").
		Doc("Read each element of a list as a record with one field, as NiFi does by default, unless the file was made from Avro or by Millrace.")

	return enable[record.Reading](reading(func(src record.Source) (record.Reader, error) {
		return parquet.NewReader(src.Open(), parquet.ReadOptions{WrapElements: wrap.Get(), Budget: budgetOf(src)})
	}))
}
