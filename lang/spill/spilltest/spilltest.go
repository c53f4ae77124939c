// Package spilltest has a store of scratch files in memory, for tests.
package spilltest

import (
	"bytes"
	"io"

	"millrace/lang/spill"
)

// A Disk counts the files that it has made, and those not yet discarded.
type Disk struct {
	Made, Open int
	Fault      error // if set, every write returns it
}

// Create is a [spill.Store].
func (d *Disk) Create() spill.File {
	d.Made++
	d.Open++
	return &file{disk: d}
}

type file struct {
	disk *Disk
	data []byte
}

func (f *file) Write(p []byte) (int, error) {
	if f.disk.Fault != nil {
		return 0, f.disk.Fault
	}
	f.data = append(f.data, p...)
	return len(p), nil
}

func (f *file) Finish() (io.ReaderAt, error) { return bytes.NewReader(f.data), nil }

// Discard wipes the file, so that a later read shows.
func (f *file) Discard() {
	clear(f.data)
	f.disk.Open--
}
