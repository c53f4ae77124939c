package records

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
	"millrace/record"
)

const (
	spoolRunBytes    = 8 << 20
	spoolBufferBytes = 16 << 10
	spoolHeadBytes   = 8 // before each row: its partition's number, and its length
)

// A spool takes rows in any order and gives them back by partition, as an external sort does. Rows gather in memory,
// and go in sorted runs into the content of a scratch FlowFile, so the store counts, checks and reclaims them.
type spool struct {
	packer  record.Packer
	pending []byte
	starts  []int // of the rows in pending

	scratch *proc.File
	content *proc.Writer
	lengths []int64 // of the runs in content

	runs  []*bufio.Reader
	arena record.Arena
}

func spooledPartition(head []byte) int { return int(binary.BigEndian.Uint32(head)) }
func spooledLength(head []byte) int    { return spoolHeadBytes + int(binary.BigEndian.Uint32(head[4:])) }

func (s *spool) add(input *proc.File, partition int, row *record.Record) error {
	start := len(s.pending)
	s.starts = append(s.starts, start)
	s.pending = s.packer.Append(binary.BigEndian.AppendUint64(s.pending, uint64(partition)<<32), row)
	binary.BigEndian.PutUint32(s.pending[start+4:], uint32(len(s.pending)-start-spoolHeadBytes))
	if len(s.pending) < spoolRunBytes {
		return nil
	}
	if s.scratch == nil {
		s.scratch = input.Child(proc.Content{})
		s.content = s.scratch.Create()
	}
	s.lengths = append(s.lengths, int64(len(s.pending)))
	return s.writeRun(s.content)
}

func (s *spool) writeRun(w io.Writer) error {
	slices.SortFunc(s.starts, func(a, b int) int {
		return cmp.Or(spooledPartition(s.pending[a:])-spooledPartition(s.pending[b:]), a-b)
	})
	for _, start := range s.starts {
		if _, err := w.Write(s.pending[start : start+spooledLength(s.pending[start:])]); err != nil {
			return err
		}
	}
	s.pending, s.starts = s.pending[:0], s.starts[:0]
	return nil
}

// rewind ends the adding. The last run stays in memory.
func (s *spool) rewind() error {
	if s.scratch != nil {
		if err := s.content.Close(); err != nil {
			return err
		}
	}
	var offset int64
	for _, length := range s.lengths {
		s.runs = append(s.runs, bufio.NewReaderSize(s.scratch.Content().Slice(offset, length).Open(), spoolBufferBytes))
		offset += length
	}
	if len(s.pending) == 0 {
		return nil
	}
	last := bytes.NewBuffer(make([]byte, 0, len(s.pending)))
	s.runs = append(s.runs, bufio.NewReader(last))
	return s.writeRun(last)
}

// drain writes one partition's rows. Partitions must be drained in ascending order, with none left out.
func (s *spool) drain(ctx context.Context, partition int, to *proc.RecordSet) error {
	var row [1]record.Record
	for _, run := range s.runs {
		for {
			head, err := run.Peek(spoolHeadBytes)
			if errors.Is(err, io.EOF) || err == nil && spooledPartition(head) != partition {
				break
			} else if err != nil {
				return err
			}
			length := spooledLength(head)
			s.pending = slices.Grow(s.pending[:0], length)[:length]
			if _, err := io.ReadFull(run, s.pending); err != nil {
				return err
			}
			s.arena.Reset()
			row[0] = *s.packer.Unpack(&s.arena, s.pending[spoolHeadBytes:])
			if err := to.Write(row[:]); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

func (s *spool) discard() {
	if s.scratch != nil {
		s.scratch.Drop()
	}
}
