// Package content keeps FlowFiles' bytes in append-only segments.
//
// What one writer writes is a blob: blocks of 16 KB, each followed by its checksum. A claim is a range of a blob,
// so a split or a clone copies nothing. The package does not know which claims are alive; its owner tells it what to drop.
package content

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"millrace/internal/store/layout"
	"millrace/vfs"
)

const (
	// Suffix ends a segment's name.
	Suffix = ".blob"

	plainKind = "content"
	thinKind  = "content-thin"

	maxIdle   = 16 // segments that wait for another writer
	maxCached = 64 // files kept open for reading
)

// Options configure a Store.
type Options struct {
	FS          vfs.FS
	Dir         string
	SegmentSize int64 // a segment is sealed once it is this large
	InlineSize  int   // content up to this size stays in its claim
	First       uint64
	// Room is asked now and then before writing, and may free space. An error refuses the write.
	Room func() error
}

// A Store is a folder of segments.
//
// Invariants:
//  1. A segment has one writer at a time, and a byte that a claim names is never written again.
//  2. A segment's number is never used twice, and one from an earlier run is never appended to.
//  3. After Sync, every blob finished before it is durable.
type Store struct {
	opt     Options
	unasked atomic.Int64 // bytes written since Room last agreed

	mu      sync.Mutex
	next    uint64
	files   map[uint64]*file // those that are open
	cached  []*file          // oldest first
	idle    []*file
	dirty   []*file
	pins    map[uint64]int
	newName bool
	written int64
	failed  error // a flush failed, so nothing can be promised any more
}

// A file is an open segment. It is closed when its last user lets go: a reader, a writer, or one of the Store's lists.
type file struct {
	vfs.File
	number  uint64
	path    string
	kept    []keptRange // nil unless it is thinned
	users   int
	end     int64
	isDirty bool
	spent   bool       // see Uncache
	syncMu  sync.Mutex // the system reports a failed flush only once, so it must be noted before another is tried
}

// Open opens a folder of segments. New ones are numbered after all that are there, and from opt.First at the least.
func Open(opt Options) (*Store, error) {
	if err := layout.RemoveUnfinished(opt.FS, opt.Dir, Suffix); err != nil {
		return nil, err
	}
	s := &Store{opt: opt, next: max(1, opt.First), files: map[uint64]*file{}, pins: map[uint64]int{}}
	segments, err := s.Segments()
	if n := len(segments); n > 0 {
		s.next = max(s.next, segments[n-1].Number+1)
	}
	return s, err
}

// Reserve has new segments numbered after one that a claim names.
func (s *Store) Reserve(segment uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.next = max(s.next, segment+1)
}

// Segments lists the segments on disk, oldest first.
func (s *Store) Segments() ([]layout.Numbered, error) {
	return layout.List(s.opt.FS, s.opt.Dir, Suffix)
}

// Written returns how many bytes have gone into segments since Open.
func (s *Store) Written() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.written
}

func (s *Store) path(number uint64) string { return layout.Path(s.opt.Dir, number, Suffix) }

// lease gives a writer a segment to itself, pinned.
func (s *Store) lease() (*file, error) {
	s.mu.Lock()
	if n := len(s.idle); n > 0 {
		defer s.mu.Unlock()
		f := s.idle[n-1]
		s.idle = s.idle[:n-1]
		s.pins[f.number]++
		return f, nil
	}
	number := s.next
	s.next++
	s.pins[number]++
	s.mu.Unlock()

	f, err := s.create(number)
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		s.unpin(number)
		return nil, err
	}
	s.files[number], s.newName = f, true
	return f, nil
}

func (s *Store) create(number uint64) (*file, error) {
	path := s.path(number)
	handle, err := s.opt.FS.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, layout.FileMode)
	if err != nil {
		return nil, err
	}
	if _, err := handle.WriteAt(layout.Header(plainKind), 0); err != nil {
		return nil, errors.Join(err, handle.Close(), s.opt.FS.Remove(path))
	}
	return &file{File: handle, number: number, path: path, users: 1, end: layout.HeaderSize}, nil
}

// giveBack ends a lease, with the segment grown by a finished blob of some size, or by nothing.
func (s *Store) giveBack(f *file, grown int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f.end += grown
	s.written += grown
	if grown == 0 {
		s.unpin(f.number)
	} else if !f.isDirty {
		f.isDirty = true
		f.users++
		s.dirty = append(s.dirty, f)
	}
	if f.end < s.opt.SegmentSize && len(s.idle) < maxIdle {
		s.idle = append(s.idle, f)
	} else {
		s.cache(f)
	}
}

// cache turns a use of f into a place among the files kept open.
func (s *Store) cache(f *file) {
	if s.cached = append(s.cached, f); len(s.cached) > maxCached {
		s.letGo(s.cached[0])
		s.cached = slices.Delete(s.cached, 0, 1)
	}
}

func (s *Store) letGo(f *file) {
	if f.users--; f.users == 0 {
		if s.files[f.number] == f {
			delete(s.files, f.number)
		}
		_ = f.Close() // what was written has been flushed, or is of no use
	}
}

// Unpin says that a blob finished in this segment is now either committed or given up.
func (s *Store) Unpin(segment uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unpin(segment)
}

func (s *Store) unpin(segment uint64) {
	if s.pins[segment]--; s.pins[segment] == 0 {
		delete(s.pins, segment)
	}
}

// Seal stops appending to the idle segments. A segment below next that is not busy will never get another claim,
// other than a part of one that is committed already.
func (s *Store) Seal() (next uint64, busy []uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range s.idle {
		s.cache(f)
	}
	s.idle = nil
	return s.next, slices.Sorted(maps.Keys(s.pins))
}

// Sync makes every finished blob durable. Calls must not overlap. After an error, all later calls fail.
func (s *Store) Sync() error {
	s.mu.Lock()
	dirty, newName := s.dirty, s.newName
	for _, f := range dirty {
		f.isDirty = false
	}
	s.dirty, s.newName = nil, false
	s.mu.Unlock()

	for _, f := range dirty {
		s.sync(f)
	}
	if newName {
		s.note(s.opt.FS.SyncDir(s.opt.Dir))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range dirty {
		s.letGo(f)
	}
	return s.failed
}

func (s *Store) sync(f *file) {
	f.syncMu.Lock()
	defer f.syncMu.Unlock()
	s.note(f.Sync())
}

func (s *Store) note(flushErr error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failed == nil {
		s.failed = flushErr
	}
}

// Uncache takes the open segments that have become history out of the system's cache. Few are ever read again,
// and memory that was just in use is cheaper to write to than memory that must first be reclaimed.
func (s *Store) Uncache(isHistory func(segment uint64) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var spent []*file
	for _, f := range s.cached {
		if !f.spent && isHistory(f.number) {
			f.spent, f.users, spent = true, f.users+1, append(spent, f)
		}
	}
	for _, f := range spent {
		s.mu.Unlock()
		vfs.Uncache(f.File)
		s.mu.Lock()
		s.letGo(f)
	}
}

// Remove deletes a sealed segment.
func (s *Store) Remove(number uint64) error {
	s.forget(number)
	if err := s.opt.FS.Remove(s.path(number)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// forget makes the next reader open a sealed segment anew.
func (s *Store) forget(number uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f := s.files[number]
	delete(s.files, number)
	if i := slices.Index(s.cached, f); i >= 0 {
		s.cached = slices.Delete(s.cached, i, i+1)
		s.letGo(f)
	}
}

// Close closes the files. No reader or writer may be at work.
func (s *Store) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range slices.Concat(s.cached, s.idle, s.dirty) {
		s.letGo(f)
	}
	s.cached, s.idle, s.dirty = nil, nil, nil
}
