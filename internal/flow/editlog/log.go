package editlog

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"

	"millrace/internal/flow"
	"millrace/internal/refusal"
	"millrace/internal/secret"
	"millrace/internal/store/layout"
	"millrace/vfs"
)

const (
	snapshotName = "snapshot"
	snapshotKind = "flow"
	// A snapshot is due once the edits since the last are larger than this and than it, so a start replays little.
	snapshotEvery = 256 << 10
)

// A Snapshot is the flow after some edit.
type Snapshot struct {
	Number    uint64              `json:"number"`
	Fields    uint64              `json:"fields"` // in all edits so far
	RootID    string              `json:"root"`
	Parts     []flow.Change       `json:"parts"` // each adds one
	Revisions map[string]Revision `json:"revisions"`
	Stacks    map[string]Stacks   `json:"stacks"`              // by user
	Exposures []Exposure          `json:"exposures,omitempty"` // those that are still to be concealed
}

// A Revision says how often a part has been written, and by whom last.
type Revision struct {
	Version  int64  `json:"version"`
	ClientID string `json:"client,omitzero"`
	User     string `json:"user,omitzero"`
}

// Stacks are what one user can undo and redo, the next of each last.
type Stacks struct {
	Undo []Step `json:"undo"`
	Redo []Step `json:"redo"`
}

// A Step names the edit to invert, and what its user did in the first place.
type Step struct {
	Number uint64 `json:"number"`
	Label  string `json:"label"`
}

// A Log is an open folder of edits. One goroutine at a time may write to it, while any may read.
//
// Invariants: an edit is durable before Append returns; all edits after the snapshot are in the last segment;
// and a later segment overrides what an earlier one has under the same numbers.
type Log struct {
	fsys vfs.FS
	dir  string
	key  *secret.Key

	file         vfs.File // the last segment; nil until the next edit starts one
	size         int64
	unsnapped    int // bytes of edits since the snapshot
	snapshotSize int
	broken       error

	mu     sync.Mutex
	firsts []uint64 // of the segments, ascending
	last   uint64
}

// Open returns a folder's snapshot, which is nil in a new one, and the edits after it.
// notice is told of damage that was survived.
func Open(fsys vfs.FS, dir string, key *secret.Key, notice func(error)) (*Log, *Snapshot, []*Edit, error) {
	l := &Log{fsys: fsys, dir: dir, key: key}
	if err := vfs.MkdirAll(fsys, dir, layout.DirMode); err != nil {
		return nil, nil, nil, err
	}
	if err := layout.RemoveUnfinished(fsys, dir, segmentSuffix); err != nil {
		return nil, nil, nil, err
	}
	files, err := layout.List(fsys, dir, segmentSuffix)
	if err != nil {
		return nil, nil, nil, err
	}
	for _, f := range files {
		l.firsts = append(l.firsts, f.Number)
	}
	snapshot, err := l.readSnapshot(notice)
	if errors.Is(err, fs.ErrNotExist) && len(files) == 0 {
		return l, nil, nil, nil
	} else if err != nil {
		return nil, nil, nil, fmt.Errorf("the flow cannot be opened: %w", err)
	}
	edits, err := l.readTail(notice)
	return l, snapshot, edits, err
}

func (l *Log) readSnapshot(notice func(error)) (*Snapshot, error) {
	body, err := layout.ReadTwice(l.fsys, filepath.Join(l.dir, snapshotName), snapshotKind, notice)
	if err != nil {
		return nil, err
	}
	s := &Snapshot{}
	if err := json.Unmarshal(body, s); err != nil {
		return nil, err
	}
	l.last, l.snapshotSize = s.Number, len(body)
	s.Parts, err = unseal(l.key, s.Parts)
	return s, err
}

// readTail reads the edits after the snapshot, and opens their segment for more.
func (l *Log) readTail(notice func(error)) (edits []*Edit, err error) {
	if len(l.firsts) == 0 {
		return nil, nil
	}
	s, err := readSegment(l.fsys, l.dir, l.firsts[len(l.firsts)-1])
	if err != nil {
		return nil, err
	}
	saved := int(l.last + 1 - s.first) // of its lines, those that the snapshot has
	if saved < 0 {
		return nil, fmt.Errorf("the flow cannot be opened: its snapshot ends at edit %d, and %s does not follow on from that", l.last, s.path)
	}
	if saved > 0 && len(s.lines) <= saved {
		return nil, nil
	}
	l.size = int64(len(segmentHeader))
	for i, line := range s.lines {
		if i < saved {
			l.size += int64(len(line))
			continue
		}
		e, err := s.edit(i)
		if err != nil && !slices.ContainsFunc(s.lines[i+1:], isWhole) {
			notice(fmt.Errorf("the last edit of the flow was not written whole, and is left out: %w", err))
			break
		} else if err != nil {
			return nil, fmt.Errorf("the flow cannot be opened: %w. Restore the file, or to go on with the flow as it was "+
				"before that edit, delete that line and those after it", err)
		}
		if e.Number <= l.last { // damage has made two of an earlier line
			l.size += int64(len(line))
			continue
		}
		if e.Changes, err = unseal(l.key, e.Changes); err != nil {
			return nil, fmt.Errorf("the flow cannot be opened: %w", err)
		}
		edits, l.last, l.size, l.unsnapped = append(edits, e), e.Number, l.size+int64(len(line)), l.unsnapped+len(line)
	}
	if l.file, err = l.fsys.OpenFile(s.path, os.O_RDWR, 0); err != nil {
		return nil, err
	}
	// The last edit may have been written and not yet flushed when the process ended.
	if err := errors.Join(l.file.Truncate(l.size), l.file.Sync()); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return edits, nil
}

func isWhole(line []byte) bool {
	_, ok := bodyOf(line)
	return ok
}

// Append writes the next edit and flushes it. After an error the edit has not happened.
func (l *Log) Append(e *Edit) error {
	if l.broken != nil {
		return l.broken
	}
	sealed := *e
	var err error
	if sealed.Changes, err = seal(l.key, e.Changes); err != nil {
		return err
	}
	line, err := encodeLine(&sealed)
	if err == nil && l.file == nil {
		err = l.startSegment(e.Number)
	}
	if err != nil {
		return err
	}
	if _, err = l.file.WriteAt(line, l.size); err == nil {
		err = l.file.Sync()
	}
	if err != nil {
		if errors.Join(l.file.Truncate(l.size), l.file.Sync()) != nil {
			l.broken = fmt.Errorf("the flow cannot be edited, since its log could not be written: %w. Check the disk, then start Millrace again", err)
		}
		return err
	}
	l.size, l.unsnapped = l.size+int64(len(line)), l.unsnapped+len(line)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.last = e.Number
	return nil
}

func (l *Log) startSegment(first uint64) (err error) {
	if err := writeSegment(l.fsys, l.dir, first, nil); err != nil {
		return err
	}
	l.addSegment(first)
	l.file, err = l.fsys.OpenFile(layout.Path(l.dir, first, segmentSuffix), os.O_RDWR, 0)
	l.size = int64(len(segmentHeader))
	return err
}

func (l *Log) addSegment(first uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if i, found := slices.BinarySearch(l.firsts, first); !found {
		l.firsts = slices.Insert(slices.Clone(l.firsts), i, first)
	}
}

// Unsaved reports whether there are edits after the snapshot, and whether they are enough to call for another.
func (l *Log) Unsaved() (some, due bool) {
	return l.unsnapped > 0, l.unsnapped > max(snapshotEvery, l.snapshotSize)
}

// Save writes the snapshot of the last edit.
func (l *Log) Save(s Snapshot) (err error) {
	if s.Parts, err = seal(l.key, s.Parts); err != nil {
		return err
	}
	body, err := json.Marshal(s, json.Deterministic(true))
	if err != nil {
		return err
	}
	// If this fails, either snapshot may be in place. Edits go on in the same segment, which follows on from both.
	if err := layout.WriteTwice(l.fsys, filepath.Join(l.dir, snapshotName), snapshotKind, body); err != nil {
		return err
	}
	l.unsnapped, l.snapshotSize = 0, len(body)
	return l.Close()
}

// Close lets go of the last segment.
func (l *Log) Close() error {
	file := l.file
	if l.file = nil; file == nil {
		return nil
	}
	return file.Close()
}

// First returns the number of the oldest edit that is kept, or of the next one if none is.
func (l *Log) First() uint64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.firsts) == 0 {
		return l.last + 1
	}
	return l.firsts[0]
}

// Backward yields the edits that are kept, from a number down, and ends after an error.
func (l *Log) Backward(from uint64) iter.Seq2[*Edit, error] {
	return func(yield func(*Edit, error) bool) {
		l.mu.Lock()
		firsts, next := l.firsts, min(from, l.last)
		l.mu.Unlock()
		for _, first := range slices.Backward(firsts) {
			if first > next {
				continue
			}
			s, err := readSegment(l.fsys, l.dir, first)
			if errors.Is(err, fs.ErrNotExist) {
				return // it has just been trimmed
			}
			for ; next >= first; next-- {
				var e *Edit
				if err == nil {
					e, err = l.open(s, next)
				}
				if !yield(e, err) || err != nil {
					return
				}
			}
		}
	}
}

func (l *Log) open(s *segment, number uint64) (e *Edit, err error) {
	i := int(number - s.first)
	if i < len(s.lines) {
		e, err = s.edit(i)
	}
	if err != nil || e == nil || e.Number != number {
		return nil, refusal.Conflict("The flow's history ends early: %w", &Damage{s.path, i + 2})
	}
	e.Changes, err = unseal(l.key, e.Changes)
	return e, err
}

// Get returns one edit.
func (l *Log) Get(number uint64) (*Edit, error) {
	for e, err := range l.Backward(number) {
		if err != nil || e.Number == number {
			return e, err
		}
		break
	}
	return nil, refusal.Missing("The flow's history has no edit %d", number)
}

// Trim forgets the edits before a number. There must be none after the snapshot.
func (l *Log) Trim(keepFrom uint64) error {
	l.mu.Lock()
	firsts, last := l.firsts, l.last
	l.mu.Unlock()
	gone, found := slices.BinarySearch(firsts, keepFrom)
	if gone > 0 && !found && keepFrom <= last {
		s, err := readSegment(l.fsys, l.dir, firsts[gone-1])
		if err == nil {
			err = writeSegment(l.fsys, l.dir, keepFrom, s.lines[min(int(keepFrom-s.first), len(s.lines)):])
		}
		if err != nil {
			return err
		}
		l.addSegment(keepFrom)
	}
	for _, first := range firsts[:gone] {
		if err := l.fsys.Remove(layout.Path(l.dir, first, segmentSuffix)); err != nil {
			return err
		}
		l.mu.Lock()
		l.firsts = l.firsts[1:]
		l.mu.Unlock()
		if err := l.fsys.SyncDir(l.dir); err != nil { // one at a time, so that a crash leaves no gap
			return err
		}
	}
	return nil
}
