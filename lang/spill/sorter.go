// Package spill sorts any number of entries by key in bounded memory, and lets them be read in order or looked up.
package spill

import (
	"bufio"
	"bytes"
	"cmp"
	"container/heap"
	"context"
	"encoding/binary"
	"io"
	"slices"
)

// A Store makes the scratch files that hold what outgrows memory.
type Store func() File

// A File is written once, and then read.
type File interface {
	io.Writer
	// Finish ends the writing.
	Finish() (io.ReaderAt, error)
	// Discard gives the file up, finished or not.
	Discard()
}

// DefaultMemory is what a Sorter holds before it spills, unless it is told otherwise.
const DefaultMemory = 16 << 20

const (
	blockBytes = 16 << 10 // read from a file at once
	fanIn      = 128      // runs merged at once
	spanBytes  = 16
)

// A Sorter orders entries by the bytes of their keys. Those with equal keys stay in the order of their adding.
// Set its fields before the first Add. After an error, only Discard may be called.
type Sorter struct {
	Store  Store
	Memory int   // 0 means DefaultMemory
	Keep   int64 // if not 0, only so many of the first entries are wanted, and any later one may be left out

	data  []byte // entries, each the lengths of its key and value, and then those
	spans []span
	added int64
	worst []byte // with Keep, a key from which on entries are not wanted

	runs runFile
}

// A span is an entry in memory. Most comparisons end at the key's first bytes, without a visit to the entry.
type span struct {
	prefix uint64
	start  int
}

func prefixOf(key []byte) uint64 {
	var padded [8]byte
	copy(padded[:], key)
	return binary.BigEndian.Uint64(padded[:])
}

// head reads the lengths with which an entry starts.
func head(data []byte) (size, keyLength, valueLength int) {
	k, a := binary.Uvarint(data)
	v, b := binary.Uvarint(data[a:])
	return a + b, int(k), int(v)
}

// split returns the entry at the start of data, and its parts.
func split(data []byte) (entry, key, value []byte) {
	size, k, v := head(data)
	return data[:size+k+v], data[size : size+k], data[size+k : size+k+v]
}

func (s *Sorter) memory() int { return cmp.Or(s.Memory, DefaultMemory) }

// Add keeps a copy of an entry.
func (s *Sorter) Add(key, value []byte) error {
	if s.worst != nil && bytes.Compare(key, s.worst) >= 0 {
		return nil
	}
	s.added++
	s.spans = append(s.spans, span{prefixOf(key), len(s.data)})
	s.data = binary.AppendUvarint(binary.AppendUvarint(s.data, uint64(len(key))), uint64(len(value)))
	s.data = append(append(s.data, key...), value...)
	if s.Keep > 0 && int64(len(s.spans)/2) > max(s.Keep, 256) {
		s.prune()
	}
	if len(s.data)+spanBytes*len(s.spans) < s.memory() {
		return nil
	}
	return s.writeRun()
}

func (s *Sorter) sort() {
	slices.SortFunc(s.spans, func(a, b span) int {
		if a.prefix != b.prefix {
			return cmp.Compare(a.prefix, b.prefix)
		}
		_, x, _ := split(s.data[a.start:])
		_, y, _ := split(s.data[b.start:])
		return cmp.Or(bytes.Compare(x, y), a.start-b.start)
	})
}

// prune forgets all but the first Keep of the entries in memory.
func (s *Sorter) prune() {
	s.sort()
	s.added -= int64(len(s.spans)) - s.Keep
	s.spans = s.spans[:s.Keep]
	kept := make([]byte, 0, len(s.data))
	for i, sp := range s.spans {
		entry, key, _ := split(s.data[sp.start:])
		s.spans[i].start, kept, s.worst = len(kept), append(kept, entry...), key
	}
	s.data, s.worst = kept, append([]byte{}, s.worst...)
}

func (s *Sorter) writeRun() error {
	s.sort()
	for _, sp := range s.spans {
		entry, _, _ := split(s.data[sp.start:])
		if err := s.runs.write(s.Store, entry); err != nil {
			return err
		}
	}
	s.runs.endRun()
	s.data, s.spans = s.data[:0], s.spans[:0]
	return nil
}

// Sort ends the adding. The table is valid until Discard.
func (s *Sorter) Sort(ctx context.Context) (*Table, error) {
	if s.runs.file == nil {
		s.sort()
		return &Table{count: s.added, data: s.data, spans: s.spans}, nil
	}
	if err := s.writeRun(); err != nil {
		return nil, err
	}
	s.data, s.spans = nil, nil
	for len(s.runs.ends) > fanIn {
		if err := s.mergePass(ctx, nil); err != nil {
			return nil, err
		}
	}
	t := &Table{count: s.added, index: index{stride: blockBytes, limit: s.memory() / 4}}
	err := s.mergePass(ctx, &t.index)
	if err == nil {
		t.file, err = s.runs.finish()
		t.size = s.runs.size
	}
	return t, err
}

// mergePass replaces the runs with fewer and longer ones, and notes their keys in an index if there is one.
func (s *Sorter) mergePass(ctx context.Context, into *index) error {
	from := s.runs
	s.runs = runFile{}
	defer from.file.Discard()
	file, err := from.finish()
	if err != nil {
		return err
	}
	var start int64
	for ends := range slices.Chunk(from.ends, fanIn) {
		var m merge
		for i, end := range ends {
			c := &Cursor{t: &Table{file: file, size: end}, next: start}
			if start = end; c.Next() {
				m = append(m, mergedRun{c, i})
			} else if c.err != nil {
				return c.err
			}
		}
		heap.Init(&m)
		for n := 0; len(m) > 0; n++ {
			if n%1024 == 0 && ctx.Err() != nil {
				return ctx.Err()
			}
			first := m[0]
			into.note(first.key, s.runs.size)
			if err := s.runs.write(s.Store, first.entry); err != nil {
				return err
			}
			if first.Next() {
				heap.Fix(&m, 0)
			} else if heap.Pop(&m); first.err != nil {
				return first.err
			}
		}
		s.runs.endRun()
	}
	return nil
}

// Discard gives up the entries, and the files that hold them. The Sorter can then be used again.
func (s *Sorter) Discard() {
	if s.runs.file != nil {
		s.runs.file.Discard()
	}
	*s = Sorter{Store: s.Store, Memory: s.Memory, Keep: s.Keep}
}

// A runFile holds sorted runs, one after another.
type runFile struct {
	file File
	out  *bufio.Writer
	size int64
	ends []int64
}

func (r *runFile) write(store Store, entry []byte) error {
	if r.file == nil {
		r.file = store()
		r.out = bufio.NewWriterSize(r.file, blockBytes)
	}
	r.size += int64(len(entry))
	_, err := r.out.Write(entry)
	return err
}

func (r *runFile) endRun() { r.ends = append(r.ends, r.size) }

func (r *runFile) finish() (io.ReaderAt, error) {
	if err := r.out.Flush(); err != nil {
		return nil, err
	}
	return r.file.Finish()
}

// A merge is a heap of runs, by their next keys and then by their age.
type merge []mergedRun

type mergedRun struct {
	*Cursor
	age int
}

func (m merge) Len() int      { return len(m) }
func (m merge) Swap(i, j int) { m[i], m[j] = m[j], m[i] }
func (m merge) Less(i, j int) bool {
	return cmp.Or(bytes.Compare(m[i].key, m[j].key), m[i].age-m[j].age) < 0
}
func (m *merge) Push(run any) { *m = append(*m, run.(mergedRun)) }
func (m *merge) Pop() any     { *m = (*m)[:len(*m)-1]; return nil }
