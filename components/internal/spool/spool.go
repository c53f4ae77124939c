// Package spool lets a processor sort the parts of one FlowFile into any number of others, in bounded memory.
package spool

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"millrace/proc"
)

const (
	runBytes    = 8 << 20
	bufferBytes = 16 << 10
	headBytes   = 8 // before each row: its partition's number, and its length
)

// A Spool takes rows in any order and gives them back by partition, as an external sort does. Rows gather in memory,
// and go in sorted runs into the content of a scratch FlowFile, so the store counts, checks and reclaims them.
type Spool struct {
	pending []byte
	starts  []int // of the rows in pending

	scratch *proc.File
	content *proc.Writer
	lengths []int64 // of the runs in content

	runs []*bufio.Reader
}

func partitionOf(head []byte) int { return int(binary.BigEndian.Uint32(head)) }
func lengthOf(head []byte) int    { return headBytes + int(binary.BigEndian.Uint32(head[4:])) }

// Add keeps a copy of a row, which must be smaller than 4 GB.
func (s *Spool) Add(input *proc.File, partition int, row []byte) error {
	s.starts = append(s.starts, len(s.pending))
	s.pending = append(binary.BigEndian.AppendUint64(s.pending, uint64(partition)<<32|uint64(len(row))), row...)
	if len(s.pending) < runBytes {
		return nil
	}
	if s.scratch == nil {
		s.scratch = input.Child(proc.Content{})
		s.content = s.scratch.Create()
	}
	s.lengths = append(s.lengths, int64(len(s.pending)))
	return s.writeRun(s.content)
}

func (s *Spool) writeRun(w io.Writer) error {
	slices.SortFunc(s.starts, func(a, b int) int {
		return cmp.Or(partitionOf(s.pending[a:])-partitionOf(s.pending[b:]), a-b)
	})
	for _, start := range s.starts {
		if _, err := w.Write(s.pending[start : start+lengthOf(s.pending[start:])]); err != nil {
			return err
		}
	}
	s.pending, s.starts = s.pending[:0], s.starts[:0]
	return nil
}

// Rewind ends the adding. The last run stays in memory.
func (s *Spool) Rewind() error {
	if s.scratch != nil {
		if err := s.content.Close(); err != nil {
			return err
		}
	}
	var offset int64
	for _, length := range s.lengths {
		s.runs = append(s.runs, bufio.NewReaderSize(s.scratch.Content().Slice(offset, length).Open(), bufferBytes))
		offset += length
	}
	if len(s.pending) == 0 {
		return nil
	}
	last := bytes.NewBuffer(make([]byte, 0, len(s.pending)))
	s.runs = append(s.runs, bufio.NewReaderSize(last, min(len(s.pending), bufferBytes)))
	return s.writeRun(last)
}

// Drain yields one partition's rows. Partitions must be drained in ascending order, with none left out.
func (s *Spool) Drain(ctx context.Context, partition int, yield func(row []byte) error) error {
	for _, run := range s.runs {
		for {
			head, err := run.Peek(headBytes)
			if errors.Is(err, io.EOF) || err == nil && partitionOf(head) != partition {
				break
			} else if err != nil {
				return err
			}
			length := lengthOf(head)
			s.pending = slices.Grow(s.pending[:0], length)[:length]
			if _, err := io.ReadFull(run, s.pending); err != nil {
				return err
			}
			if err := yield(s.pending[headBytes:]); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

// Discard drops the scratch FlowFile, once all is drained.
func (s *Spool) Discard() {
	if s.scratch != nil {
		s.scratch.Drop()
	}
}
