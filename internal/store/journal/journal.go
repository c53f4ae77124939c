// Package journal is an append-only log of checksummed frames, in numbered segments.
//
// Frames wait in memory until Flush writes and flushes them as a group, and then records a mark after them.
// A bad frame with a mark after it is damage. One without is a torn tail, which nobody was ever promised.
package journal

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"slices"
	"sync"

	"millrace/internal/store/layout"
	"millrace/vfs"
)

const (
	// Suffix ends a segment's name.
	Suffix = ".log"
	// MaxPayload is the most that one frame holds.
	MaxPayload = 1 << 30
	// EmptySize is the size of a segment without frames.
	EmptySize = layout.HeaderSize + markSize

	kind       = "journal"
	lengthAt   = 16
	witnessAt  = 20
	headerSize = 24 // of a frame: salt, sequence number, length, and the witness that mend asks
	markSize   = headerSize + layout.SumSize

	// Flushing into blocks that already exist needs no file system commit, which makes it several times quicker.
	// So after a small group, zeros are written ahead.
	runway     = 256 << 10
	smallGroup = runway / 8
)

// ErrFull wraps the error of a Flush that found no room. Nothing is lost, and Flush may be called again.
var ErrFull = errors.New("no room for the journal")

// A Position is the start of a segment.
type Position struct {
	Segment uint64
	After   uint64 // the sequence number of the last frame before it
}

// A Journal is open for appending.
//
// Invariants:
//  1. Frames are numbered from 1 without gaps, across segments.
//  2. A mark is written only after everything before it has been flushed.
//  3. A segment is created only after the one before it has been flushed, and starts with a mark.
type Journal struct {
	fs  vfs.FS
	dir string

	mu      sync.Mutex
	waiting []chunk // the last one is appended to
	spare   []byte
	last    uint64 // sequence number
	size    int64  // of the current segment, with what is waiting

	// Owned by whoever flushes.
	unwritten   []chunk
	file        vfs.File
	segment     uint64
	end, zeroed int64
	markDirty   bool
}

// A chunk is frames on their way into one segment.
type chunk struct {
	start  Position
	salt   uint64
	last   uint64
	frames []byte
}

// Create starts a journal's next segment, replacing any of that number.
func Create(fsys vfs.FS, dir string, at Position) (*Journal, error) {
	j := &Journal{fs: fsys, dir: dir, last: at.After}
	j.waiting = []chunk{{start: at, salt: rand.Uint64(), last: at.After}}
	return j, j.startSegment(j.waiting[0])
}

func appendFrame(to []byte, salt, seq uint64, payload []byte) []byte {
	from := len(to)
	to = binary.LittleEndian.AppendUint64(to, salt)
	to = binary.LittleEndian.AppendUint64(to, seq)
	to = binary.LittleEndian.AppendUint32(to, uint32(len(payload)))
	to = binary.LittleEndian.AppendUint32(to, crc32.ChecksumIEEE(payload))
	return layout.AppendSum(append(to, payload...), from)
}

// Append adds a frame, whose payload is neither empty nor over MaxPayload. It does no I/O.
func (j *Journal) Append(payload []byte) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.last++
	c := &j.waiting[len(j.waiting)-1]
	if need := 2*markSize + len(payload); cap(c.frames)-len(c.frames) < need {
		c.frames = slices.Grow(c.frames, max(need, len(c.frames))) // append alone would copy a large group five times over
	}
	c.frames, c.last = appendFrame(c.frames, c.salt, j.last, payload), j.last
	j.size += int64(markSize + len(payload))
}

// Current returns the segment that the next frame goes to, and how many bytes of frames it has.
func (j *Journal) Current() (Position, int64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.waiting[len(j.waiting)-1].start, j.size
}

// Roll ends the current segment, unless it is empty, and returns the start of the next. It does no I/O.
func (j *Journal) Roll() Position {
	j.mu.Lock()
	defer j.mu.Unlock()
	at := j.waiting[len(j.waiting)-1].start
	if j.size > 0 {
		at, j.size = Position{at.Segment + 1, j.last}, 0
		j.waiting = append(j.waiting, chunk{start: at, salt: rand.Uint64(), last: j.last})
	}
	return at
}

// Flush makes every frame appended so far durable. It calls before first, which makes durable what they refer to.
// Calls must not overlap. After any error but ErrFull, nothing is known of what reached the disk.
func (j *Journal) Flush(before func() error) error {
	j.mu.Lock()
	current := j.waiting[len(j.waiting)-1]
	j.unwritten = append(j.unwritten, j.waiting...)
	current.frames, j.spare = j.spare, nil
	j.waiting = append(j.waiting[:0], current)
	j.mu.Unlock()

	if err := before(); err != nil {
		return err
	}
	for len(j.unwritten) > 0 {
		c := j.unwritten[0]
		if err := j.write(c); err != nil {
			return err
		}
		j.unwritten = slices.Delete(j.unwritten, 0, 1)
		if cap(c.frames) <= 4<<20 {
			j.spare = c.frames[:0]
		}
	}
	return nil
}

func (j *Journal) write(c chunk) error {
	if c.start.Segment != j.segment {
		if err := j.startSegment(c); err != nil {
			return orFull(err)
		}
	}
	if len(c.frames) == 0 {
		return nil
	}
	// The mark's room is taken along with the frames, so that writing it cannot find the disk full.
	end := j.end + int64(len(c.frames))
	ahead := int64(markSize)
	if end+ahead > j.zeroed && len(c.frames) < smallGroup {
		ahead = min(runway, max(ahead, end))
	}
	if _, err := j.file.WriteAt(append(c.frames, make([]byte, ahead)...), j.end); err != nil {
		return orFull(err)
	}
	if err := j.file.Sync(); err != nil {
		return err
	}
	if _, err := j.file.WriteAt(appendFrame(nil, c.salt, c.last, nil), end); err != nil {
		return err
	}
	j.end, j.zeroed, j.markDirty = end+markSize, max(j.zeroed, end+ahead), true
	return nil
}

func orFull(err error) error {
	if vfs.IsNoSpace(err) {
		return fmt.Errorf("%w: %w", ErrFull, err)
	}
	return err
}

func (j *Journal) startSegment(c chunk) error {
	if err := j.Close(); err != nil {
		return err
	}
	path := layout.Path(j.dir, c.start.Segment, Suffix)
	start := appendFrame(layout.Header(kind), c.salt, c.start.After, nil)
	if err := vfs.WriteFile(j.fs, path, start, layout.FileMode); err != nil {
		return err
	}
	file, err := j.fs.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	j.file, j.segment, j.end, j.zeroed = file, c.start.Segment, int64(len(start)), 0
	return nil
}

// FlushMark makes the last mark durable, which the next Flush would do too. It must not overlap with Flush.
func (j *Journal) FlushMark() error {
	if !j.markDirty {
		return nil
	}
	j.markDirty = false
	return j.file.Sync()
}

// Close closes the current segment's file, and gives back its zeros. Frames that were not flushed are forgotten.
func (j *Journal) Close() (err error) {
	if j.file == nil {
		return nil
	}
	if j.zeroed > j.end {
		err = j.file.Truncate(j.end)
	}
	err = errors.Join(err, j.file.Close())
	j.file, j.markDirty = nil, false
	return err
}
