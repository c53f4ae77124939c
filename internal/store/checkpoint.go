package store

import (
	"errors"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"time"

	"millrace/internal/store/content"
	"millrace/internal/store/frame"
	"millrace/internal/store/layout"
)

const (
	checkpointKind = "checkpoint"

	// Besides the journal's growth, these call for a checkpoint, since only one can turn content into history.
	checkpointAfterContent = 256 << 20
	checkpointAfterTime    = 10 * time.Minute
)

// needs is what the last durable checkpoint, with the frames after it, needs of the files on disk. All else is history.
// It comes from looking at every queued FlowFile, so there is no reference count to get wrong.
type needs struct {
	journalFrom uint64
	contentFrom uint64
	busy        []uint64
	extents     map[uint64][]content.Extent // merged, by segment

	taken   time.Time
	written int64 // content.Store.Written at the time
	swept   time.Time
}

func needsOf(c *frame.Checkpoint, now time.Time) needs {
	var extents []content.Extent
	for _, r := range c.Records {
		extents = appendExtent(extents, r.Content)
	}
	for _, p := range c.Pages {
		extents = append(extents, p.Extents...)
	}
	n := needs{journalFrom: c.Segment, contentFrom: c.NextContent, busy: c.BusyContent, extents: map[uint64][]content.Extent{}, taken: now}
	for _, e := range content.Merge(extents) {
		n.extents[e.Segment] = append(n.extents[e.Segment], e)
	}
	return n
}

// settled reports whether the extents say all that is needed of a content segment.
func (n *needs) settled(segment uint64) bool {
	return segment < n.contentFrom && !slices.Contains(n.busy, segment)
}

func (s *Store) checkpointPath() string { return filepath.Join(s.opt.Dir, "checkpoint") }

// Checkpoint saves what is queued, so that recovery need not read the journal up to here, and applies retention.
func (s *Store) Checkpoint() error {
	s.upkeepMu.Lock()
	defer s.upkeepMu.Unlock()
	if err := s.checkpoint(); err != nil {
		return err
	}
	return errors.Join(s.saveIndexes(), s.reclaim(s.shortfall()))
}

// Upkeep does whichever housekeeping is due: a checkpoint, indexes, retention, and watching the free space.
func (s *Store) Upkeep() (err error) {
	s.upkeepMu.Lock()
	defer s.upkeepMu.Unlock()
	defer s.watchSpace()
	now, short := s.opt.Now(), s.shortfall()
	if short.any() {
		err = s.reclaim(short) // first, since a checkpoint takes room itself
		short = s.shortfall()
	}
	if s.checkpointDue(now, short.any()) {
		err = errors.Join(err, s.checkpoint())
	}
	if now.Sub(s.needs.swept) >= whileIdle {
		err = errors.Join(err, s.reclaim(s.shortfall()))
	}
	return errors.Join(err, s.saveIndexes())
}

func (s *Store) checkpointDue(now time.Time, short bool) bool {
	s.mu.Lock()
	logged := s.logged
	s.mu.Unlock()
	written := s.content.Written() - s.needs.written
	if logged == 0 && written == 0 && len(s.needs.busy) == 0 {
		return false
	}
	return short || logged >= s.opt.Sizes.CheckpointEvery || written >= checkpointAfterContent || now.Sub(s.needs.taken) >= checkpointAfterTime
}

func (s *Store) checkpoint() error {
	// Content is sealed first: a segment that is settled by then has all its claims among the records seen below.
	written := s.content.Written()
	c := &frame.Checkpoint{Tables: map[string]map[string]string{}}
	c.NextContent, c.BusyContent = s.content.Seal()

	s.mu.Lock()
	at, logged := s.roll(), s.logged
	c.Segment, c.After, c.Next = at.Segment, at.After, s.state.next
	c.Records, c.Pages = s.state.records(), s.state.sortedPages()
	for name, table := range s.state.tables {
		c.Tables[name] = maps.Clone(table)
	}
	s.mu.Unlock()

	if err := s.flush(math.MaxUint64); err != nil {
		return err
	}
	if err := layout.WriteTwice(s.opt.FS, s.checkpointPath(), checkpointKind, new(frame.Encoder).Checkpoint(c)); err != nil {
		return err
	}
	s.needs = needsOf(c, s.opt.Now())
	s.needs.written = written
	s.content.Uncache(func(segment uint64) bool { return s.needs.settled(segment) && len(s.needs.extents[segment]) == 0 })
	s.mu.Lock()
	s.logged -= logged
	s.mu.Unlock()
	return nil
}

// saveIndexes writes the indexes of the sealed segments that are wholly flushed.
func (s *Store) saveIndexes() error {
	s.mu.Lock()
	sealed := maps.Clone(s.sealed)
	s.mu.Unlock()
	for _, segment := range slices.Sorted(maps.Keys(sealed)) {
		if sealed[segment].NextSeq > s.durable.Load() {
			break
		}
		s.mu.Lock()
		delete(s.sealed, segment)
		s.mu.Unlock()
		if err := sealed[segment].Save(s.opt.FS, s.journalDir(), segment); err != nil {
			return err
		}
	}
	return nil
}
