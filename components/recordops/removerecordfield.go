package recordops

import (
	"errors"
	"regexp"
	"strings"

	"millrace/lang/recordpath"
	"millrace/proc"
	"millrace/record"
)

func init() { proc.Register(standard+"RemoveRecordField", removeRecordField) }

// picksItems finds a list of indexes or keys in a path.
var picksItems = regexp.MustCompile(`\[\s*(-?\d[-\d,\s]*|'[^\]]*')\s*\]`)

func removeRecordField(s *proc.Spec) proc.Run {
	s.Doc("Removes fields, array elements and map entries from each record.\n\n" +
		"A field leaves the schema unless some record still has a value in it. " +
		"Under a path that picks elements or entries, such as `/orders[0]/note`, an optional field becomes null, since the others keep it.").Stable().Pure()
	s.Tags("delete", "drop", "column", "recordpath")
	with := declareServices(s)
	added := proc.DynamicOf(s.Dynamic("Any name, and a RecordPath to what is to be removed.").InNiFiOrder(), func(text string) (*recordpath.Path, error) {
		if strings.TrimSpace(text) == "/" {
			return nil, errors.New("which is the whole record. Name a field, such as /note")
		}
		return recordpath.Compile(text)
	}).PerFile()
	requireAdded(s, added.Len, "there is nothing to remove. Add a property whose value is a RecordPath, such as /note")
	return editInPlace(s, with, func(r *rewriting) (step, error) {
		paths, err := pathsFor(added, r.f)
		picks := make([]bool, len(paths))
		for i, path := range paths {
			picks[i] = picksItems.MatchString(path.String())
		}
		return func(row *record.Record) error {
			for i, path := range paths {
				results, err := path.eval(&r.paths, row)
				if err != nil {
					return err
				}
				remove(results, picks[i])
			}
			return nil
		}, err
	})
}
