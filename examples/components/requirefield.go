package components

import (
	"millrace/proc"
	"millrace/record"
)

func init() { proc.Register("com.example.RequireField", requireField) }

func requireField(s *proc.Spec) proc.Run {
	s.Doc("Sorts records by whether a field has a value.").Pure().WritesRecords()
	reader := proc.Use[record.Reading](s, "Record Reader").Doc("Parses the input.")
	writer := proc.Use[record.Writing](s, "Record Writer").Doc("Writes the output.")
	field := s.String("Field").Doc("The field's name.")
	complete := s.Rel("complete", "The records in which it has a value.")
	incomplete := s.Rel("incomplete", "The others.")
	s.Failure("failure", "The input, unchanged.")
	return proc.Records(reader, writer, func(_ *proc.Ctx, in *record.Batch, out *proc.RecordOut) error {
		rows := in.Rows()
		for i := range rows {
			to := complete
			if rows[i].Lookup(field.Get()).IsNull() {
				to = incomplete
			}
			if err := out.WriteRows(to, rows[i:i+1]); err != nil {
				return err
			}
		}
		return nil
	})
}
