// Package store keeps queued FlowFiles, their content, components' state and all history durable. It knows no flow:
// a queue is a name on a record. docs/storage-format.md describes its files, and docs/architecture.md its reasons.
package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"millrace/flowfile"
	"millrace/internal/store/content"
	"millrace/internal/store/frame"
	"millrace/internal/store/journal"
	"millrace/internal/store/provenance"
	"millrace/vfs"
)

// Options configure a Store. Only Dir is needed.
type Options struct {
	FS         vfs.FS
	Dir        string
	ContentDir string // for content on a disk of its own. It is remembered, so give it again only if it has moved
	Retention  Retention
	Now        func() time.Time

	// Notice is told of trouble that no caller is: damage that was survived, failed housekeeping.
	Notice func(error)
	// Changed is called when [Store.Err] or [Store.LowOnSpace] has a new answer. It must not use the store otherwise.
	Changed func()

	Sizes  Sizes
	Manual bool // no flushing or housekeeping in the background, so that a test decides on every operation
}

// Retention says how much history is kept: events, and content that no queued FlowFile needs.
// History goes when it passes either limit. A zero field means the default, 30 days or 10 GB.
type Retention struct {
	Age   time.Duration
	Bytes int64
}

// Sizes are for tests, which make them small. A zero field means the default.
type Sizes struct {
	JournalSegment, ContentSegment int64
	Inline                         int
	CheckpointEvery                int64 // bytes of journal
}

func (o Options) withDefaults() Options {
	if o.FS == nil {
		o.FS = vfs.OS
	}
	if o.Now == nil {
		o.Now = time.Now
	}
	if o.Notice == nil {
		o.Notice = func(error) {}
	}
	if o.Changed == nil {
		o.Changed = func() {}
	}
	o.Retention = Retention{cmp.Or(o.Retention.Age, 30*24*time.Hour), cmp.Or(o.Retention.Bytes, 10<<30)}
	o.Sizes = Sizes{
		cmp.Or(o.Sizes.JournalSegment, 8<<20), cmp.Or(o.Sizes.ContentSegment, 16<<20),
		cmp.Or(o.Sizes.Inline, 1<<10), cmp.Or(o.Sizes.CheckpointEvery, 32<<20),
	}
	return o
}

// ErrClosed is the error of a store that has been closed.
var ErrClosed = errors.New("the store is closed")

// A Store is an open data folder.
//
// Invariants:
//  1. The state in memory is the last checkpoint with every later frame applied, flushed or not.
//  2. Content is flushed before any frame or checkpoint that names it is written.
//  3. Nothing is deleted that the last durable checkpoint, or a frame after it, needs.
//  4. After a failed flush nothing more is committed or promised.
//
// Locks are taken in the order upkeepMu, flushMu, mu.
type Store struct {
	opt     Options
	locks   []io.Closer
	journal *journal.Journal
	content *content.Store

	mu        sync.Mutex
	state     state
	encoder   frame.Encoder
	index     *provenance.Index            // of the current segment
	sealed    map[uint64]*provenance.Index // not yet saved, by segment
	unflushed int64                        // bytes of frames
	logged    int64                        // bytes of frames since the last checkpoint
	err       error

	flushTimes FlushTimes // also under mu

	flushMu sync.Mutex
	durable atomic.Uint64 // every Seq below it is flushed

	upkeepMu sync.Mutex
	needs    needs
	pins     pins
	low      atomic.Bool

	background background
}

// Open opens a data folder, creating it if need be, and recovers what was committed.
// It refuses a folder that another process has open, and one with damage that would cost data.
func Open(opt Options) (*Store, error) {
	s := newStore(opt)
	if err := s.recover(nil); err != nil {
		s.release()
		return nil, err
	}
	if !s.opt.Manual {
		s.startBackground()
	}
	return s, nil
}

func newStore(opt Options) *Store {
	return &Store{opt: opt.withDefaults(), state: newState(), index: provenance.NewIndex(), sealed: map[uint64]*provenance.Index{}}
}

func (s *Store) journalDir() string { return filepath.Join(s.opt.Dir, "journal") }

// Dirs returns the data folder and the content folder.
func (s *Store) Dirs() []string { return []string{s.opt.Dir, s.opt.ContentDir} }

// Queued returns every FlowFile that is in memory, in order of arrival, and every page.
func (s *Store) Queued() ([]*flowfile.Record, []*frame.Page) {
	s.mu.Lock()
	records, pages := s.state.records(), s.state.sortedPages()
	s.mu.Unlock()
	slices.SortFunc(records, func(a, b *flowfile.Record) int { return cmp.Compare(a.Seq, b.Seq) })
	return records, pages
}

// Get returns one entry of a table.
func (s *Store) Get(table, key string) (string, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	value, ok := s.state.tables[table][key]
	return value, ok
}

// Table returns a copy of a table.
func (s *Store) Table(table string) map[string]string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.state.tables[table])
}

// Tables returns the names of the tables that have entries.
func (s *Store) Tables() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.state.tables))
}

// NewReader returns a reader of content.
func (s *Store) NewReader() *content.Reader { return s.content.NewReader() }

// Search returns the newest events that match, newest first.
func (s *Store) Search(ctx context.Context, q provenance.Query) ([]provenance.Event, error) {
	return s.history().Search(ctx, q)
}

// Lineage is [provenance.History.Lineage].
func (s *Store) Lineage(ctx context.Context, id flowfile.UUID, limit int) ([]provenance.Event, bool, error) {
	return s.history().Lineage(ctx, id, limit)
}

// maxSearchBytes bounds the attributes of the events that any one search holds.
const maxSearchBytes = 64 << 20

func (s *Store) history() provenance.History {
	h := provenance.History{
		FS: s.opt.FS, Dir: s.journalDir(), Notice: s.opt.Notice, Unsaved: map[uint64]*provenance.Index{}, MaxBytes: maxSearchBytes,
	}
	s.mu.Lock()
	current, _ := s.journal.Current()
	h.Unsaved[current.Segment] = s.index.Snapshot()
	for segment, index := range s.sealed {
		h.Unsaved[segment] = index.Snapshot()
	}
	s.mu.Unlock()
	if s.Flush() != nil { // what is on disk is still worth reading, and most of all then
		h.Unsaved = nil
	}
	return h
}

// Err returns why the store has stopped, or nil.
func (s *Store) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}

// stop gives up after a failed flush. The system may have dropped what it could not write, and would
// call the next flush a success, so only recovery from what is on disk can be trusted.
func (s *Store) stop(cause error) error {
	s.mu.Lock()
	if s.err == nil {
		s.err = fmt.Errorf("the store has stopped, because a flush failed: %w. "+
			"All that was acknowledged is on disk. Check the disk, then start Millrace again", cause)
	}
	err := s.err
	s.mu.Unlock()
	s.opt.Changed()
	return err
}

// Close flushes, writes a checkpoint and applies retention. No transaction may be at work.
func (s *Store) Close() error {
	s.stopBackground()
	err := s.Flush()
	if err == nil {
		if upkeepErr := s.Checkpoint(); upkeepErr != nil {
			s.opt.Notice(upkeepErr) // the journal has it all, so the next start is only slower
		}
		err = s.flushMark()
	}
	s.mu.Lock()
	if s.err == nil {
		s.err = ErrClosed
	}
	s.mu.Unlock()
	s.release()
	return err
}

func (s *Store) release() {
	if s.journal != nil {
		_ = s.journal.Close() // what counts has been flushed
	}
	if s.content != nil {
		s.content.Close()
	}
	for _, lock := range s.locks {
		_ = lock.Close()
	}
	s.locks = nil
}
