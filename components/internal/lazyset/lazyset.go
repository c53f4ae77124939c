// Package lazyset writes records to a FlowFile that is made only if it is written to.
package lazyset

import (
	"millrace/proc"
	"millrace/record"
)

// A Set becomes a child of Parent at its first Write.
type Set struct {
	Parent *proc.File
	To     *proc.Rel
	Writer *proc.Service[record.Writing]
	Schema *record.Schema

	set *proc.RecordSet
}

// Write adds rows. It starts the set even if there are none.
func (s *Set) Write(rows []record.Record) (err error) {
	if s.set == nil {
		if s.set, err = proc.NewRecordSet(s.Parent.Child(proc.Content{}), s.To, s.Writer, s.Schema, s.Parent); err != nil {
			return err
		}
	}
	return s.set.Write(rows)
}

// File returns the child, or nil if there is none yet.
func (s *Set) File() *proc.File {
	if s.set == nil {
		return nil
	}
	return s.set.File()
}

// Count returns how many records were written.
func (s *Set) Count() int64 {
	if s.set == nil {
		return 0
	}
	return s.set.Count()
}

// Close routes the child, if there is one.
func (s *Set) Close() error {
	if s.set == nil {
		return nil
	}
	return s.set.Close()
}
