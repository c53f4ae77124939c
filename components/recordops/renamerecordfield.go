package recordops

import (
	"millrace/lang/recordpath"
	"millrace/proc"
)

func init() { proc.Register(standard+"RenameRecordField", renameRecordField) }

func renameRecordField(s *proc.Spec) proc.Run {
	s.Doc("Renames fields in each record.\n\nA field keeps its place. The FlowFile fails if a new name is another field's.").Stable().Pure()
	s.Tags("column", "header", "name", "recordpath")
	with := declareServices(s)
	targets := declareTargets(s, "A RecordPath to fields, and their new name. "+variablesDoc,
		`there is nothing to rename. Add a property whose name is a RecordPath, such as /nm, and whose value is the new name`)
	return editInPlace(s, with, func(r *rewriting) (step, error) {
		return eachTarget(r, *targets, func(field *recordpath.Result, name string) error {
			for isItem(field) {
				field = field.Parent
			}
			if field.Parent == nil || field.Parent.Value.Record() == nil {
				return nil
			}
			owner := field.Parent.Value.Record()
			if i := owner.Schema().Index(field.Name); i >= 0 && !owner.Values()[i].IsRemoved() {
				return r.rename(owner, i, name)
			}
			return nil
		}), nil
	})
}
