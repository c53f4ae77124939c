package proc

import (
	"strconv"

	"millrace/flowfile"
)

// The attributes by which the pieces of a split can be merged again.
const (
	FragmentID       = "fragment.identifier"
	FragmentIndex    = "fragment.index"
	FragmentCount    = "fragment.count"
	OriginalFilename = "segment.original.filename"
)

// A Numbering labels the pieces into which a processor splits a FlowFile.
type Numbering struct{ first int64 }

// Fragments documents the fragment attributes. first is the index of the first piece: 0 or 1, as the type has it in NiFi.
func (s *Spec) Fragments(first int64) Numbering {
	s.Writes(FragmentID, "A random id that all the pieces of one FlowFile share.")
	s.Writes(FragmentIndex, "The piece's place among them, counted from "+strconv.FormatInt(first, 10)+".")
	s.Writes(FragmentCount, "How many pieces there are.")
	s.Writes(OriginalFilename, "The filename of the FlowFile that was split.")
	return Numbering{first}
}

// Fragments is one split in progress.
type Fragments struct {
	Filename string // for segment.original.filename; it starts as the parent's

	parent       *File
	id           string
	first, count int64
}

// Of starts the split of a FlowFile that came from a queue.
func (n Numbering) Of(parent *File) *Fragments {
	return &Fragments{Filename: parent.Get("filename"), parent: parent, id: flowfile.NewUUID().String(), first: n.first}
}

// Add labels a child of the parent as the next piece, and returns it.
func (fr *Fragments) Add(child *File) *File {
	fr.count++
	return child.Set(FragmentID, fr.id).SetInt(FragmentIndex, fr.first+fr.count-1).Set(OriginalFilename, fr.Filename)
}

// Count returns how many pieces were added.
func (fr *Fragments) Count() int64 { return fr.count }

// Finish gives the count to all the parent's children, and the id and the count to the parent, which it returns.
func (fr *Fragments) Finish() *File {
	count := strconv.FormatInt(fr.count, 10)
	fr.parent.SetOnChildren(FragmentCount, count)
	return fr.parent.Set(FragmentID, fr.id).Set(FragmentCount, count)
}
