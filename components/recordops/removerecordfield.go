package recordops

import (
	"errors"
	"strings"

	"millrace/lang/recordpath"
	"millrace/proc"
	"millrace/record"
)

func init() { proc.Register(standard+"RemoveRecordField", removeRecordField) }

func removeRecordField(s *proc.Spec) proc.Run {
	s.Doc("Removes fields, array elements and map entries from each record.\n\n" +
		"A field leaves the schema unless some record still has a value in it.").Stable().Pure()
	s.Tags("delete", "drop", "column", "recordpath")
	with := declareServices(s)
	added := proc.DynamicOf(s.Dynamic("Any name, and a RecordPath to what is to be removed."), func(text string) (*recordpath.Path, error) {
		if strings.TrimSpace(text) == "/" {
			return nil, errors.New("which is the whole record. Name a field, such as /note")
		}
		return recordpath.Compile(text)
	}).PerFile()
	requireAdded(s, added.Len, "there is nothing to remove. Add a property whose value is a RecordPath, such as /note")
	return editInPlace(s, with, func(r *rewriting) (step, error) {
		paths, err := pathsFor(added, r.f)
		return func(row *record.Record) error {
			for _, path := range paths {
				results, err := path.eval(&r.paths, row)
				if err != nil {
					return err
				}
				remove(results)
			}
			return nil
		}, err
	})
}
