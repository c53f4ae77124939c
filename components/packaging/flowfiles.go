package packaging

import (
	"cmp"

	"millrace/components/packaging/flowpack"
	"millrace/proc"
)

func unpackFlowFiles(version flowpack.Version) func(*unpacking) error {
	return func(u *unpacking) error {
		entries := version.Read(u.reader(), u.archive.Size())
		// FlowFiles that are pieces of an earlier split keep its labels, so that it can still be merged.
		id, labelled := u.archive.Lookup(proc.FragmentID)
		for e, err := range entries {
			if err == nil {
				err = u.tally.add(e.Size)
			}
			if err != nil {
				return err
			}
			if own, ok := e.Attributes[proc.FragmentID]; ok && (!labelled || u.tally.count == 1) {
				id, labelled = own, true
			}
		}
		for e, err := range entries {
			if err != nil {
				return err
			}
			f := u.archive.Child(u.archive.Content().Slice(e.Offset, e.Size)).Set(mimeTypeAttribute, octetStream)
			if !labelled {
				u.fragments.Add(f)
			}
			u.restore(f, e.Attributes)
			f.To(u.success)
		}
		if labelled {
			u.archive.Set(proc.FragmentID, id).SetInt(proc.FragmentCount, u.tally.count)
		}
		return nil
	}
}

func (u *unpacking) restore(f *proc.File, attributes map[string]string) {
	for name, value := range attributes {
		if (name == "filename" || name == "path") && climbs(value) {
			u.noteRenamed(value)
			value = cmp.Or(withoutClimbing(value), ".")
		}
		f.Set(name, value)
	}
}
