// Package records holds the record readers and writers, the schema registry, and the processors that use them.
package records

import (
	"millrace/proc"
	"millrace/record"
)

func init() { proc.Register("org.apache.nifi.processors.standard.ConvertRecord", convertRecord) }

func convertRecord(s *proc.Spec) proc.Run {
	s.Doc("Rewrites records in another format or schema.").Stable().Pure().WritesRecords()
	s.Tags("convert", "record", "csv", "json", "excel", "format")
	reader := proc.Use[record.Reading](s, "Record Reader").Was("record-reader").Doc("Parses the input.")
	writer := proc.Use[record.Writing](s, "Record Writer").Was("record-writer").Doc("Writes the output.")
	keepEmpty := s.Bool("Include Zero Record FlowFiles").Was("include-zero-record-flowfiles").
		Default("true").Doc("Send a FlowFile on even when it holds no record.")
	success := s.Rel("success", "The converted FlowFile.")
	s.Failure("failure", "The input, unchanged.").AlsoWrites(s.Writes("record.error.message", "Why the FlowFile failed."))
	return proc.Records(reader, writer, func(_ *proc.Ctx, in *record.Batch, out *proc.RecordOut) error {
		return out.Write(success, in)
	}).EmptyTo(success, keepEmpty).Finally(func(c *proc.Ctx, out *proc.RecordOut) error {
		c.Count("Records Processed", out.Count())
		return nil
	})
}
