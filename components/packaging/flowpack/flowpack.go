// Package flowpack reads and writes NiFi's FlowFile packages, which carry FlowFiles with their attributes.
//
// Version 1 is a tar of two entries: the attributes as Java's XML properties, and the content.
// Version 2 is a run of FlowFiles, each a count of attributes, their names and values, a length and the content.
// Version 3 puts "NiFiFF3" before each of them.
package flowpack

import (
	"fmt"
	"io"
	"iter"
	"strconv"
)

// A Version is one of the three formats.
type Version int

// The versions.
const (
	V1 Version = iota + 1
	V2
	V3
)

// MaxAttributeBytes is how much the attributes of one FlowFile may take up in a package that is read.
const MaxAttributeBytes = 16 << 20

// MaxAttributes is how many attributes one FlowFile may have in a package that is read.
const MaxAttributes = 100_000

var errTooLarge = fmt.Errorf("its attributes are past the limit of %d, or of %d MB", MaxAttributes, MaxAttributeBytes>>20)

// MediaType returns the mime.type of the version's packages.
func (v Version) MediaType() string { return "application/flowfile-v" + strconv.Itoa(int(v)) }

// An Entry is one FlowFile of a package.
type Entry struct {
	Attributes   map[string]string
	Offset, Size int64 // of its content, within the package
}

// Read yields the FlowFiles of a package without reading their content. An error is the last thing yielded.
func (v Version) Read(r io.ReaderAt, size int64) iter.Seq2[Entry, error] {
	read := v.readStreamEntry
	if v == V1 {
		read = readTarEntry
	}
	return func(yield func(Entry, error) bool) {
		in := io.NewSectionReader(r, 0, size)
		for n := 1; position(in) < size; n++ {
			start := position(in)
			e, err := read(in)
			if err == io.EOF || err == io.ErrUnexpectedEOF || err == nil && (e.Size < 0 || e.Size > size-e.Offset) { //nolint:errorlint // readers return these bare
				err = io.ErrUnexpectedEOF
			}
			if err != nil {
				yield(Entry{}, fmt.Errorf("FlowFile %d of the package, from byte %d: %w", n, start, err))
				return
			}
			if !yield(e, nil) {
				return
			}
		}
	}
}

// Write adds a FlowFile to a package. A package of version 1 can hold only one.
func (v Version) Write(w io.Writer, attributes map[string]string, content io.Reader, size int64) error {
	if v == V1 {
		return writeTarEntry(w, attributes, content, size)
	}
	return v.writeStreamEntry(w, attributes, content, size)
}

func position(r *io.SectionReader) int64 {
	at, _ := r.Seek(0, io.SeekCurrent) // cannot fail
	return at
}
