package spill

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
	"slices"
	"sort"
)

// A Table is sorted entries, in memory or in a file. Any number of cursors can read it.
type Table struct {
	count int64

	data  []byte
	spans []span

	file  io.ReaderAt // nil if the table is in memory
	size  int64
	index index
}

// Len returns the number of entries.
func (t *Table) Len() int64 { return t.count }

// Cursor returns a cursor that stands before the first entry.
func (t *Table) Cursor() *Cursor { return &Cursor{t: t} }

// An index has the key of an entry for every stride bytes of a file. The stride doubles when it outgrows its limit.
type index struct {
	fences       []fence
	stride       int64
	bytes, limit int
}

type fence struct {
	key    string
	offset int64
}

const fenceBytes = 24

func (x *index) note(key []byte, offset int64) {
	if x == nil || offset < x.stride*int64(len(x.fences)+1) {
		return
	}
	x.fences = append(x.fences, fence{string(key), offset})
	if x.bytes += len(key) + fenceBytes; x.bytes <= x.limit {
		return
	}
	var half []fence
	x.bytes, x.stride = 0, 2*x.stride
	for i := 1; i < len(x.fences); i += 2 {
		half, x.bytes = append(half, x.fences[i]), x.bytes+len(x.fences[i].key)+fenceBytes
	}
	x.fences = half
}

// before returns the offset of an entry that is no later than the first one with at least this key.
func (x *index) before(key []byte) int64 {
	if i := sort.Search(len(x.fences), func(i int) bool { return x.fences[i].key >= string(key) }); i > 0 {
		return x.fences[i-1].offset
	}
	return 0
}

// A Mark is the place of an entry in its table.
type Mark int64

// A Cursor reads a table. What Key and Value return is valid until it moves.
type Cursor struct {
	t                 *Table
	at, next          int64 // in the table's spans, or in its file
	entry, key, value []byte
	err               error

	buffer []byte
	offset int64 // of buffer in the file
}

// Next moves to the next entry, and reports whether there is one.
func (c *Cursor) Next() bool {
	t := c.t
	c.at = c.next
	if t.file == nil {
		if c.at == int64(len(t.spans)) {
			return false
		}
		c.entry, c.key, c.value = split(t.data[t.spans[c.at].start:])
		c.next++
		return true
	}
	if c.at == t.size || !c.load(min(2*binary.MaxVarintLen32, t.size-c.at)) {
		return false
	}
	size, k, v := head(c.buffer[c.at-c.offset:])
	if !c.load(int64(size + k + v)) {
		return false
	}
	c.entry, c.key, c.value = split(c.buffer[c.at-c.offset:])
	c.next += int64(len(c.entry))
	return true
}

// load makes the buffer hold n bytes from the cursor's place on.
func (c *Cursor) load(n int64) bool {
	if c.err == nil && (c.at < c.offset || c.at+n > c.offset+int64(len(c.buffer))) {
		c.offset = c.at - c.at%blockBytes
		length := min(c.t.size, (c.at+n+blockBytes-1)/blockBytes*blockBytes) - c.offset
		c.buffer = slices.Grow(c.buffer[:0], int(length))[:length]
		if read, err := c.t.file.ReadAt(c.buffer, c.offset); read < len(c.buffer) {
			c.err = cmp.Or(err, io.ErrUnexpectedEOF)
		}
	}
	return c.err == nil
}

// Find moves to the first entry whose key is at least key, and reports whether there is one.
func (c *Cursor) Find(key []byte) bool {
	t := c.t
	if t.file == nil {
		prefix := prefixOf(key)
		c.next = int64(sort.Search(len(t.spans), func(i int) bool {
			if t.spans[i].prefix != prefix {
				return t.spans[i].prefix > prefix
			}
			_, other, _ := split(t.data[t.spans[i].start:])
			return bytes.Compare(other, key) >= 0
		}))
		return c.Next()
	}
	for c.next = t.index.before(key); c.Next(); {
		if bytes.Compare(c.key, key) >= 0 {
			return true
		}
	}
	return false
}

// Mark returns the cursor's place.
func (c *Cursor) Mark() Mark { return Mark(c.at) }

// Return moves to a place that a cursor of this table has marked, and reports whether there is an entry.
// The zero Mark is the first.
func (c *Cursor) Return(m Mark) bool { c.next = int64(m); return c.Next() }

// Key returns the entry's key.
func (c *Cursor) Key() []byte { return c.key }

// Value returns the entry's value.
func (c *Cursor) Value() []byte { return c.value }

// Err returns the error that made the cursor stop early, if any.
func (c *Cursor) Err() error { return c.err }
