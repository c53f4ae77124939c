package recordops

import (
	"slices"
	"strings"

	"millrace/lang/recordpath"
	"millrace/proc"
	"millrace/record"
)

func init() { proc.Register(standard+"ForkRecord", forkRecord) }

func forkRecord(s *proc.Spec) proc.Run {
	const extract, split = "extract", "split"
	s.Doc("Makes a record of each element of an array in the records.\n\nA record without such elements gives nothing.").Stable().Pure()
	s.Tags("explode", "unnest", "flatten", "array", "recordpath")
	rw := &rewriter{services: declareServices(s)}
	mode := s.Enum("Mode", extract, split).Was("fork-mode").Default(split).
		Doc("`extract` writes the elements that are records. `split` writes the whole record for each element, with only that one in the array.")
	parents := s.Bool("Include Parent Fields").Was("include-parent-fields").Default("false").
		Doc("Under `extract`, give each element the fields of the records round it, where it has no value of that name.")
	added := proc.DynamicOf(s.Dynamic("Any name, and a RecordPath to an array. One that comes out blank is passed over.").InNiFiOrder(), func(text string) (*recordpath.Path, error) {
		if strings.TrimSpace(text) == "" {
			return nil, nil //nolint:nilnil // no path
		}
		return recordpath.Compile(text)
	}).PerFile()
	requireAdded(s, added.Len, "there is nothing to fork. Add a property whose value is a RecordPath to an array, such as /orders")
	rw.always = s.Rel("fork", "The new records, in one FlowFile.")
	rw.original = s.Rel("original", "The input, once it is forked.")
	s.Failure("failure", "The input, unchanged.")

	rw.start = func(r *rewriting) (step, error) {
		paths, err := pathsFor(added, r.f)
		paths = slices.DeleteFunc(paths, func(p namedPath) bool { return p.Path == nil })
		return func(row *record.Record) error {
			for _, path := range paths {
				arrays, err := path.eval(&r.paths, row)
				for i := 0; i < len(arrays) && err == nil; i++ {
					if mode.Get() == split {
						err = splitArray(r, row, arrays[i])
					} else {
						err = extractArray(r, row.Line, arrays[i], parents.Get())
					}
				}
				if err != nil {
					return err
				}
			}
			return nil
		}, err
	}
	return rw.shape(s)
}

// splitArray writes each version of the row at once, since the next one changes it. As in NiFi, the last one stays.
func splitArray(r *rewriting, row *record.Record, array *recordpath.Result) error {
	elems := array.Value.Elems()
	for i := range elems {
		store(array, record.ArrayValue(elems[i:i+1]))
		if r.schema == nil {
			r.schema, r.inherits = r.in.Schema(), false // nothing changes it, so there is nothing to survey
		}
		set, err := r.setFor(r.always)
		if err == nil {
			err = set.Write([]record.Record{*row})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func extractArray(r *rewriting, line int, array *recordpath.Result, withParents bool) error {
	for _, elem := range array.Value.Elems() {
		if elem.Record() == nil {
			continue
		}
		out := *elem.Record()
		if withParents {
			out = *record.NewRecord(out.Schema(), slices.Clone(out.Values())...)
			addParentFields(r, &out, array)
		}
		out.Line = line
		if r.emit(r.always, &out); r.arena.Size() > record.MaxRecordBytes {
			return record.ErrTooLarge
		}
	}
	return nil
}

// addParentFields leaves out the fields that lead to the array, unless the writer has a schema that can ask for them.
func addParentFields(r *rewriting, out *record.Record, array *recordpath.Result) {
	for child := array; child.Parent != nil; child = child.Parent {
		parent, except := child.Parent.Value.Record(), child.Name
		if parent == nil {
			continue
		}
		if !r.inherits {
			except = ""
		}
		r.extend(out, parent.Schema(), except)
		for i, f := range parent.Schema().Fields() {
			if v := parent.Get(i); f.Name != except && !v.IsNull() && out.Lookup(f.Name).IsNull() {
				r.setField(out, f.Name, v, f.Type)
			}
		}
	}
}
