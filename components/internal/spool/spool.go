// Package spool lets a processor set the parts of a FlowFile aside, in bounded memory.
package spool

import (
	"context"
	"encoding/binary"
	"io"

	"millrace/lang/spill"
	"millrace/proc"
)

// Scratch returns a store whose files are the content of scratch children of a FlowFile, so that the engine counts,
// checks and reclaims them. Each must be discarded, unless the FlowFile fails.
func Scratch(parent *proc.File) spill.Store {
	return func() spill.File {
		child := parent.Child(proc.Content{})
		return scratchFile{child.Create(), child}
	}
}

type scratchFile struct {
	*proc.Writer
	file *proc.File
}

func (s scratchFile) Finish() (io.ReaderAt, error) {
	err := s.Close()
	return s.file.Content(), err
}

func (s scratchFile) Discard() { s.file.Drop() }

// A Spool takes rows in any order and gives them back by partition. The zero value is ready.
type Spool struct {
	sorter spill.Sorter
	rows   *spill.Cursor
	more   bool
}

// Add keeps a copy of a row.
func (s *Spool) Add(input *proc.File, partition int, row []byte) error {
	if s.sorter.Store == nil {
		s.sorter = spill.Sorter{Store: Scratch(input), Memory: 8 << 20}
	}
	var key [4]byte
	binary.BigEndian.PutUint32(key[:], uint32(partition))
	return s.sorter.Add(key[:], row)
}

// Drain yields one partition's rows, and ends the adding. Partitions must be drained in ascending order, with none left out.
func (s *Spool) Drain(ctx context.Context, partition int, yield func(row []byte) error) error {
	if s.rows == nil {
		table, err := s.sorter.Sort(ctx)
		if err != nil {
			return err
		}
		s.rows = table.Cursor()
		s.more = s.rows.Next()
	}
	for ; s.more && binary.BigEndian.Uint32(s.rows.Key()) == uint32(partition); s.more = s.rows.Next() {
		if err := yield(s.rows.Value()); err != nil {
			return err
		}
	}
	if err := s.rows.Err(); err != nil {
		return err
	}
	return ctx.Err()
}

// Discard drops the scratch FlowFiles, once all is drained.
func (s *Spool) Discard() { s.sorter.Discard() }
